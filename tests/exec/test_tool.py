"""The tool and its configuration, whichever the provider."""

import asyncio
import json
import os
import random
import subprocess
import threading

import nacre
import pytest
from support import NACRE
from support import nacre as run_nacre

LOCAL = {"provider": "local", "unsafe": True}
on_local = pytest.mark.parametrize("provider", ["local"], indirect=True)


def test_it_is_off_until_granted():
    script = "await tools.exec.run({argv: ['true']}).catch(e => e.code)"
    with nacre.Sandbox(exec=LOCAL) as box:
        assert not box.can_call("exec.run", {"argv": ["true"]})
    with nacre.Sandbox(grants=[{"tool": "exec.run"}]) as box:
        assert box.can_call("exec.run", {"argv": ["true"]})
    with nacre.Sandbox(exec=False, grants=[{"tool": "**"}]) as box:
        assert not box.can_call("exec.run", {"argv": ["true"]})
    with nacre.Sandbox({"exec.run": lambda argv: "mine"}, grants=[{"tool": "**"}]) as box:
        assert box.js(script).value == "mine"
        assert box.can_call("web.fetch", {"url": "https://example.com"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "local"}, '"unsafe": true'),
        ({"provider": "local", "unsafe": "yes"}, '"unsafe": true'),
        ({"unsafe": True}, "only for"),
        ({"provider": "buble-wrap"}, "bubblewrap"),
        ({"provider": "docker"}, 'needs "image"'),
        ({"image": "debian"}, "cannot honour"),
        ({"cpus": 2}, "cannot honour"),
        ({**LOCAL, "network": False}, "cannot honour"),
        ({**LOCAL, "memory_mb": 100}, "cannot honour"),
        ({"provider": "modal", "image": "debian", "processes": 5}, "cannot honour"),
        ({"provider": "podman", "image": "debian", "paths": ["/usr"]}, "cannot honour"),
        ({"memory_mb": 0}, "at least 1"),
        ({"network": "no"}, "network"),
        ({"netwrk": True}, "network"),
        ({"paths": ["relative"]}, "absolute"),
        ({"env": {"A B": ""}}, "a variable needs"),
        ({"env": {"A": 1}}, "a variable needs"),
        (True, "exec"),
    ],
)
def test_a_wrong_setting_is_an_error(settings, message):
    with pytest.raises(nacre.ConfigError, match=message):
        nacre.Sandbox(exec=settings)


@on_local
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"argv": []}, "argv"),
        ({"argv": [""]}, "name cannot be empty"),
        ({"argv": ["-a", "x", "true"]}, "name cannot be empty"),
        ({"argv": ["echo", "a\0b"]}, "NUL"),
        ({"env": {"A;B": ""}}, "needs a name"),
        ({"env": {"1A": ""}}, "needs a name"),
        ({"env": {"A": "\0"}}, "NUL"),
        ({"stdin": 5}, "text or bytes"),
        ({"timeout_ms": 0}, "timeout_ms"),
        *(({"cwd": cwd}, "cwd") for cwd in ("..", "d/../..", "/", "/tmp", "/d", "/workspaced", "d/f", "link", "d\0")),
    ],
)
def test_wrong_arguments_run_nothing(provider, arguments, message):
    box = provider.sandbox(files={"d/f": ""})
    assert box.js("await fs.symlink('/tmp', 'link')").ok
    assert message in provider.run(box, **{"argv": ["true"], **arguments})["error"]


@on_local
def test_a_script_cannot_lengthen_the_timeout(provider):
    error = provider.run(provider.sandbox({"timeout_ms": 100}), "echo slow >&2; sleep 60", timeout_ms=1e30)["error"]
    assert "within 100 ms" in error


@on_local
def test_a_result_that_is_too_large_changes_nothing(provider):
    box = provider.sandbox(limits={"tool_result_bytes": 2000})
    assert "tool_result_bytes" in provider.run(box, "touch new; head -c 1000 /dev/zero")["error"]
    assert dict(box.files) == {}


@on_local
def test_calls_side_by_side_merge_their_changes(provider):
    box = provider.sandbox()
    script = (
        "await Promise.all([...Array(40).keys()].map(n => exec.run({argv: ['sh', '-c', `mkdir -p d; echo >d/${n}`]})))"
    )
    assert asyncio.run(box.js_async(script)).ok
    assert set(box.files) == {f"d/{n}" for n in range(40)}


@on_local
def test_calls_take_turns_beyond_the_concurrency(provider):
    box = provider.sandbox({"concurrency": 1})
    assert box.js("await Promise.all([1, 2, 3].map(n => exec.run({argv: ['sh', '-c', 'echo x >> log']})))").ok
    assert box.files["log"] == b"x\nx\nx\n"


@on_local
@pytest.mark.parametrize(
    ("program", "is_kept"), [("echo >> shared", False), ("rm shared", False), ("rm -r d", False), ("", True)]
)
def test_a_change_made_meanwhile_is_never_lost(provider, tmp_path, program, is_kept):
    box = provider.sandbox(files={"shared": "old", "d/a": ""})
    gate = tmp_path / "gate"
    os.mkfifo(gate)

    def meddle():
        with gate.open("w"):
            box.files.update({"shared": "new", "d/b": ""})

    meddler = threading.Thread(target=meddle)
    meddler.start()
    result = provider.run(box, f"cat '{gate}'; touch made; {program}")
    meddler.join()
    assert ("error" not in result) == is_kept
    assert dict(box.files) == {"shared": b"new", "d/a": b"", "d/b": b"", **({"made": b""} if is_kept else {})}


@on_local
def test_mounts_keep_their_modes(provider, tmp_path):
    for name in "overlay", "rw", "ro":
        (tmp_path / name).mkdir()
        (tmp_path / name / "f").write_text(name)
    mounts = [
        {"host": str(tmp_path / mode), "path": f"/workspace/{mode}", "mode": mode} for mode in ("overlay", "rw", "ro")
    ]
    box = provider.sandbox(mounts=mounts)
    assert "read-only" in provider.run(box, "echo 1 >> overlay/f; echo 1 >> rw/f; echo 1 >> ro/f")["error"]
    assert provider.run(box, "cat */f; echo 2 >> overlay/f; echo 2 >> rw/f")["stdout"] == "overlayrorw"
    assert [(tmp_path / name / "f").read_text() for name in ("overlay", "rw", "ro")] == ["overlay", "rw2\n", "ro"]
    assert box.files["overlay/f"] == b"overlay2\n"


@on_local
@pytest.mark.parametrize(("link", "inside"), [("link", ""), ("old/link", "../"), ("new/er/link", "../../")])
def test_a_link_out_of_an_rw_mount_changes_nothing(provider, tmp_path, link, inside):
    (tmp_path / "old").mkdir()
    (tmp_path / "f").touch()
    box = provider.sandbox(mounts=[{"host": str(tmp_path), "path": "/workspace/rw", "mode": "rw"}])
    script = f"cd rw; rm f; mkdir -p new/er; ln -s {inside}%s {link}"
    assert "No file was changed" in provider.run(box, script % "../x")["error"]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["f", "old"]
    assert provider.run(box, script % "x")["exit_code"] == 0
    assert str((tmp_path / link).readlink()) == f"{inside}x"


@on_local
def test_a_change_to_one_name_of_a_file_leaves_the_others(provider):
    box = provider.sandbox(files={"a": "old"})
    assert box.sh("ln a b; ln a c; ln a d").ok
    assert provider.run(box, "rm a; printf 1 > a; printf 2 > b")["exit_code"] == 0
    assert dict(box.files) == {"a": b"1", "b": b"2", "c": b"old", "d": b"old"}


@on_local
def test_a_file_with_many_names_frees_its_room_at_most_once(provider):
    box = provider.sandbox(files={"a": bytes(300_000), "/tmp/other": bytes(600_000)}, limits={"files_mb": 1})
    assert box.sh("ln a b; ln a c").ok
    assert "files_mb" in provider.run(box, ": > a; : > b; : > c; head -c 900000 /dev/zero > z")["error"]


def test_changes_that_the_host_stops_halfway_are_not_denied(tmp_path):
    closed = tmp_path / "files" / "closed"
    closed.mkdir(parents=True)
    closed.chmod(0o555)
    config = tmp_path / "nacre.json"
    mount = {"host": "files", "mode": "rw"}
    config.write_text(json.dumps({"exec": LOCAL, "grants": [{"tool": "exec.run"}], "mounts": [mount]}))
    script = "await exec.run({argv: ['sh', '-c', 'chmod 755 closed; touch a closed/b']}).catch(e => e.message)"
    as_owner = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_owner, NACRE, "js", "--config", config, "-e", script], capture_output=True, check=True)
    assert b"Some of the changes may have been made" in done.stdout
    assert closed.with_name("a").exists()


@on_local
def test_a_mount_larger_than_the_limits_is_not_copied(provider, tmp_path):
    (tmp_path / "large").write_bytes(bytes(2 << 20))
    box = provider.sandbox(mounts=[{"host": str(tmp_path), "mode": "overlay"}], limits={"files_mb": 1})
    assert "files_mb" in provider.run(box, ["true"])["error"]


@on_local
def test_folders_of_any_depth_or_mode_are_cleaned_up(provider):
    box = provider.sandbox()
    script = """mkdir -p a/b; touch a/b/c; chmod 500 a/b a
        for i in 1 2 3; do p=$(printf 'd/%.0s' $(seq 999)); mkdir -p $p; cd -P $p; done"""
    assert "folders deep" in provider.run(box, script)["error"]


@on_local
def test_the_clean_up_outlasts_writers_that_are_dying(provider):
    box = provider.sandbox(limits={"file_count": 20})
    for _ in range(10):
        error = provider.run(box, "for i in 1 2 3 4 5 6 7 8; do seq -f $i-%g 2000 | xargs touch & done; wait")["error"]
        assert ("file_count" in error, "clean-up" in error) == (True, False), error


def test_the_command_line_with_a_grant_on_the_program(tmp_path):
    config = tmp_path / "nacre.json"
    grant = {"tool": "exec.run", "where": {"argv.0": {"eq": "sort"}, "env": {"exists": False}}}
    config.write_text(json.dumps({"exec": LOCAL, "grants": [grant]}))
    script = """printf 'b\\na\\n' > in; tool exec.run --json '{"argv": ["sort", "-o", "out", "in"]}' > /dev/null
        cat out; tool exec.run --json '{"argv": ["id"]}'"""
    done = run_nacre("sh", "--config", config, "-c", script)
    assert (done.stdout, done.returncode != 0, b"argv.0" in done.stderr) == (b"a\nb\n", True, True)


def test_check_finds_a_missing_provider(tmp_path):
    config = tmp_path / "nacre.json"
    config.write_text(json.dumps({"exec": {"program": "./bwrap"}}))
    done = run_nacre("check", "--config", config)
    assert (done.returncode, b"the provider bubblewrap cannot work" in done.stderr) == (125, True)


@on_local
def test_a_closed_folder_goes_out_open_and_keeps_its_mode(provider):
    box = provider.sandbox(files={"d/f": "inside"})
    assert box.sh("chmod 0 d").ok
    assert provider.run(box, "sleep 0.05; stat -c %a d; cat d/f")["stdout"] == "500\ninside"
    assert box.sh("stat -c %a d").stdout == "0\n"


def test_paths_cannot_show_a_secret(tmp_path):
    secret = tmp_path / "token"
    secret.write_text("a long value")
    secret.chmod(0o600)
    for path in tmp_path, secret:
        with pytest.raises(nacre.ConfigError, match=r"paths.*secret"):
            nacre.Sandbox(exec={"paths": [str(path)]}, secrets={"a": {"file": str(secret), "hosts": ["example.com"]}})


@on_local
def test_a_secret_is_scrubbed_before_standard_error_is_cut(provider):
    box = provider.sandbox({"output_bytes": 1000}, secrets={"a": {"env": "HOST_ONLY", "hosts": ["example.com"]}})
    error = provider.run(box, "printf 'a credential%0295d' 0 >&2; seq 1000")["error"]
    assert ("ended with" in error, "ntial" in error) == (True, False)


@on_local
def test_a_durable_workspace_goes_out_and_is_published(provider, tmp_path):
    for expected in "", "1\n", "1\n1\n":
        with provider.sandbox(workspace=tmp_path / "kept") as box:
            assert provider.run(box, "cat log; echo 1 >> log")["stdout"] == expected
            box.commit()


@on_local
def test_each_program_finds_the_files_as_the_last_one_left_them(provider):
    rng, box = random.Random(8), provider.sandbox()
    listing = "find . -mindepth 1 -printf '%P %y %m %l\\n' -type f -exec cksum {} + | sort"
    steps = ["mkdir -p {a}", "echo {n} >> {a}", "rm -r {a}", "mv -T {a} {b}", "ln -sfT a {a}", "chmod 7{n}0 {a}"]
    left, most = "", 0
    for _ in range(60):
        paths = ["/".join(rng.choices(["a", "a-", "a.b"], k=rng.randint(1, 3))) for _ in range(24)]
        script = [rng.choice(steps).format(a=paths.pop(), b=paths.pop(), n=rng.randrange(8)) for _ in range(12)]
        found, _, now = provider.run(box, "; ".join([listing, "echo =", *script, listing]))["stdout"].partition("=\n")
        assert found == left
        left, most = now, max(most, now.count("\n"))
    assert most > 15
