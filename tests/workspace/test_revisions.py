"""Loading, publishing and the nacre workspace command, on both kinds of store."""

import asyncio
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import nacre
import pytest
from support import nacre as run_nacre
from support import write_files

LISTING = (
    "find . -mindepth 1 -printf '%p %y %m %T@ %l\\n' | sort; find . -type f -print0 | sort -z | xargs -0 sha256sum"
)


def test_a_tree_comes_back_whole(place, tmp_path):
    before = place.sh(
        "mkdir -p a/empty 'b c'; echo one > a/x; cp a/x a.x; : > a/zero; seq 300000 > big; ln -s a/x link; ln a/x hard;"
        "printf q > $'odd\\n\\xff'; chmod 751 a/x; chmod 700 a/empty; touch -d '1960-01-02 03:04:05.5' a/zero a;"
        "echo no > /tmp/x;" + LISTING
    )
    assert place.sh(LISTING + "; test ! -e /tmp/x") == before
    assert len(place.ask("log")) == 1, "a run that changes nothing publishes nothing"
    place.ask("export", tmp_path / "out")
    place.sh("rm -r *")
    assert place.sh("ls -A") == ""
    assert (tmp_path / "out/link").read_text() == "one\n"
    assert (tmp_path / "out/a/zero").stat().st_mtime == -315521754.5
    os.utime(tmp_path / "out/big", (1, 1))
    place.ask("import", tmp_path / "out")
    assert place.ask("diff", place.ask("log")[-1]["id"]) == []
    assert place.sh("stat -c %Y big; date -r a +%F.%N") == "1\n1960-01-02.500000000\n"


@pytest.mark.parametrize(
    ("when", "script", "is_published"),
    [
        ("success", "exit 3", False),
        ("always", "exit 3", True),
        ("always", "while :; do :; done", True),
        ("never", "true", False),
    ],
)
def test_when_a_run_is_published(folder, when, script, is_published):
    folder.run(f"echo x > x; {script}", "--publish", when, "--limit", "cpu_ms=200")
    assert folder.sh("ls") == "x\n" * is_published


def test_log_diff_and_restore(place):
    place.sh("echo 1 > a; echo 1 > b; mkdir d; echo 1 > same")
    place.sh("echo 2 > a; rm b; touch same $'c\\033[0m'")
    second, first = place.ask("log")
    assert (second["current"], first["current"], first["entries"], first["bytes"]) == (True, False, 4, 6)
    assert place.act("diff").stdout == b"M a\nD b\nA c\\x1b[0m\n"
    assert place.sh("cat a", "--revision", first["id"][:6]) == "1\n"
    restored = place.ask("restore", first["id"], "--name", "good")["id"]
    assert place.sh("cat a b") == "1\n1\n"
    assert place.act("log").stdout.decode().splitlines()[0].split()[::6] == [restored[:12], "current"]
    assert [each["change"] for each in place.ask("diff")] == ["modified", "added", "deleted"]
    assert place.ask("diff", "good", first["id"]) == []
    assert b'no revision "nope"' in place.run("true", "--revision", "nope").stderr


def test_a_stale_writer_keeps_its_work(place):
    with nacre.Sandbox(workspace=place.url) as first, nacre.Sandbox(workspace=place.url) as second:
        first.files["a"] = "first"
        second.js("fs.writeFileSync('b', 'second')")
        winner = first.commit()
        for _ in range(2):
            with pytest.raises(nacre.StaleRevision, match="unmerged-") as stale:
                second.commit()
    kept, current = place.ask("log")
    assert (kept["id"], current["id"], current["current"]) == (stale.value.revision, winner, True)
    assert place.sh("cat *") == "first"
    assert place.sh("cat *", "--revision", kept["name"]) == "second"
    place.ask("gc", "--drop", kept["name"])
    assert place.ask("log") == [current]


def test_a_lease_turns_writers_away_but_not_readers(place):
    with (
        nacre.Sandbox(workspace=place.url, files={"a": "early"}) as early,
        nacre.Sandbox(workspace={"url": place.url, "lease": True}, files={"a": "held"}) as holder,
    ):
        for settings in ({"lease": True}, {}):
            with pytest.raises(nacre.WorkspaceLocked):
                nacre.Sandbox(workspace={"url": place.url, **settings})
        with pytest.raises(nacre.WorkspaceLocked) as locked:
            early.commit()
        holder.commit()
        assert place.sh("cat a", "--publish", "never") == "held"
    assert place.sh("cat a", "--lease", "--revision", locked.value.revision) == "early"


def test_retention_spares_readers_forks_and_names(place):
    place.sh("seq 20000 > a", "--keep", "1")
    with nacre.Sandbox(workspace={"url": place.url, "lease": True}) as reader:
        fork = reader.fork()
    with nacre.Sandbox(workspace=place.url) as writer:
        for number in range(4):
            writer.files["a"] = str(number) * 70000
            writer.commit("named" if number == 1 else None)
    assert place.ask("gc")["deleted"] > 0
    assert fork.sh("wc -l < a").stdout == "20000\n"
    fork.close()
    assert place.ask("gc")["deleted"] == 2
    assert [each["name"] for each in place.ask("log")] == [None, "named"]
    assert place.ask("verify") == {"whole": 2, "damaged": 0}


def test_old_objects_go_without_gc(folder):
    with nacre.Sandbox(workspace={"url": folder.url, "keep": 2}) as box:
        for number in range(100):
            box.files["a"] = str(number)
            box.commit()
    assert len(os.listdir(f"{folder.url}/data")) < 80
    assert folder.sh("cat a") == "99"


def test_a_filtered_publish_keeps_what_was_not_loaded(place):
    place.sh("mkdir -p src/deep docs only; touch src/a.c src/deep/b.c src/deep/b.o docs/x only/y.c")
    script = "find . -type f; rm -r src only; touch new.c; mkdir docs; echo overwritten > docs/x"
    assert place.sh(script, "--include", "*.c", "--exclude", "a.*") == "./only/y.c\n./src/deep/b.c\n"
    assert place.sh("find * | xargs; cat docs/x") == "docs docs/x new.c src src/a.c src/deep src/deep/b.o\n"
    refused = place.run("rm -r src; touch src", "--exclude", "*.o")
    assert (refused.returncode, b"would replace files" in refused.stderr) == (125, True)


def test_gitignore_leaves_out_only_new_files(folder):
    folder.sh("echo 1 > old.log")
    folder.sh("echo '*.log' > .gitignore; echo 2 > old.log; touch new.log")
    assert folder.sh("cat *.log; ls; touch forced.log", "--no-gitignore") == "2\nold.log\n"
    assert folder.sh("ls") == "forced.log\nold.log\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("seed", range(12))
def test_gitignore_agrees_with_git(folder, tmp_path, seed):
    pick = random.Random(seed)
    folders, names = ["a", "b", "ab"], ["c", "a.c", "b.o", "#x", "!y", "z ", "[a]", "A1"]
    parts = [*folders, "c", "*", "**", "**", "*.c", "?", "a*", "[a-b]*", "[!a]", "\\#x", "\\!y", "z\\ ", "[[:upper:]]?"]
    files = {"/".join([*pick.choices(folders, k=pick.randrange(4)), pick.choice(names)]): "" for _ in range(150)}
    for where in ("", "a/", "a/b/", "b/"):
        files[f"{where}.gitignore"] = "".join(
            pick.choice(["", "", "!", "/", "!/"]) + "/".join(pick.choices(parts, k=pick.choice([1, 1, 2, 3])))
            + pick.choice(["\n", "\n", "/\n", " \n", "\r\n"])
            for _ in range(4)
        )  # fmt: skip
    write_files(tmp_path / "tree", files)
    folder.ask("import", tmp_path / "tree")
    git = {"cwd": tmp_path / "tree", "env": {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}, "text": True}
    listed = subprocess.check_output("git init -q && git ls-files -oz --exclude-standard", shell=True, **git)
    with nacre.Sandbox(workspace=folder.url) as box:
        assert set(box.files) == set(listed.split("\0")[:-1])


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        ("touch b c", ["--max-entries", "2"], "max_entries is 2"),
        ("seq 100 > b", ["--max-bytes", "100"], "max_bytes is 100"),
        ("truncate -s 1T b", [], "files_mb"),
        ("true", ["--max-entries", "0"], "max_entries"),
        ("true", ["--limit", "file_count=0"], "file_count"),
        ("n=$(printf %0200d 0); for i in {1..21}; do mkdir $n; cd $n; done", [], "too long"),
    ],
)
def test_limits_are_checked_before_anything_is_written(folder, script, options, message):
    folder.sh("echo a > a")
    before = sorted(os.listdir(f"{folder.url}/data"))
    done = folder.run(script, *options)
    assert (done.returncode, message in done.stderr.decode()) == (125, True), done.stderr
    assert sorted(os.listdir(f"{folder.url}/data")) == before


def test_tenants_are_apart(place):
    tenants = ["a", "A", "../a", "a/", "_41", "é"]
    for tenant in tenants:
        assert place.sh(f"ls; echo '{tenant}' > mine", "--tenant", tenant) == ""
    place.sh("touch top")
    place.ask("gc")
    assert [place.sh("cat *", "--tenant", tenant).strip() for tenant in tenants] == tenants


def test_marks_outlast_the_sandbox(folder):
    tools = {"mail.read": lambda: "private", "post": lambda: "sent"}
    guards = [{"tool": "post", "after": "mail.read", "then": "deny"}]
    with nacre.Sandbox(tools, guards=guards, workspace=folder.url) as box:
        assert box.js("await post(); fs.writeFileSync('note', await mail.read())").ok
        box.commit()
    folder.sh("mv note copy")
    with nacre.Sandbox(tools, guards=guards, workspace=folder.url) as box:
        assert not box.can_call("post")


def test_python_publishes_after_runs_on_request(folder):
    with nacre.Sandbox(workspace={"url": Path(folder.url), "publish": "success"}) as box:
        box.sh("touch a")
        asyncio.run(box.sh_async("touch b"))
        box.sh("touch c; false")
        assert folder.sh("ls; touch other") == "a\nb\n"
        with pytest.raises(nacre.StaleRevision) as stale:
            box.sh("echo said")
        assert stale.value.result.stdout == "said\n"
        with pytest.raises(nacre.Error, match="given workspace="):
            box.fork().commit()


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_suspended_run_goes_on_from_its_revision(folder, tmp_path, is_overtaken):
    config = {"tools": {"echo": {"command": ["cat"]}}, "grants": [{"tool": "echo"}]}
    (tmp_path / "c.json").write_text(json.dumps(config | {"guards": [{"tool": "echo", "then": "ask"}]}))
    options = ["--config", tmp_path / "c.json", "--exclude", "hidden"]
    folder.sh("echo 1 > a; touch hidden")
    assert folder.run("echo 2 > b; tool echo; cat a b > c", *options, "--suspend", tmp_path / "s").returncode == 75
    assert folder.sh("ls" + "; touch d" * is_overtaken) == "a\nhidden\n"
    resume = ["resume", tmp_path / "s", "--approve", "1"]
    assert b"give --workspace again" in run_nacre(*resume, *options[:2]).stderr
    assert b"same include and exclude" in run_nacre(*resume, *options[:2], "--workspace", folder.url).stderr
    done = run_nacre(*resume, *options, "--workspace", folder.url)
    assert done.returncode == 125 * is_overtaken, done.stderr
    assert folder.sh("cat c hidden", "--revision", folder.ask("log")[0]["id"]) == "1\n2\n"
    assert folder.sh("echo *") == ("a d hidden\n" if is_overtaken else "a b c hidden\n")


def test_mounts_are_not_part_of_it(folder, tmp_path):
    write_files(tmp_path / "host", {"x": "host"})
    folder.sh("mkdir d; cp m/x d/y", "--mount", f"{tmp_path}/host:/workspace/m")
    assert folder.sh("find * | xargs") == "d d/y\n"
    assert b"a mount hides /workspace/d" in folder.run("true", "--mount", f"{tmp_path}/host:/workspace/d").stderr
    assert b"both a mount and a workspace" in folder.run("true", "--mount", tmp_path / "host").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sh --workspace ftp://x/y -c true", "a folder's path or s3://"),
        ("sh --workspace s3://tests/x -c true", "needs AWS_ACCESS_KEY_ID"),
        ("sh --workspace s3://tests/../x -c true", "no empty, . or .. part"),
        ("sh --workspace s3://a@b/x -c true", "not the name of a bucket"),
        ("sh --workspace full -c true", "has files but no workspace's index"),
        ("sh --workspace w --publish sucess -c true", 'did you mean "success"'),
        ("sh --workspace w --tenant= -c true", "tenant: it is empty"),
        ("sh --workspace w --exclude ../x -c true", "expected a pattern"),
        ("sh --lease -c true", "--lease needs --workspace"),
        ("workspace log w", "there is no workspace"),
        ("workspace gc w", "there is no workspace"),
        ("workspace restore w current", "there is no workspace"),
        ("workspace log w --keep 1", "no meaning"),
        ("workspace import w", "expected: nacre workspace import URL FOLDER"),
        ("workspace import w missing", "No such file"),
    ],
)
def test_mistakes(tmp_path, words, message):
    write_files(tmp_path, {"full/x": ""})
    done = run_nacre(*words.split(), cwd=tmp_path)
    assert (done.returncode, message in done.stderr.decode()) == (125, True), done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["full", "x"]
