"""What holds on every provider. The fixture also checks that each test leaves no folder and no container."""

import json
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import nacre
import pytest

KEPT = {"kept": b"as it was"}
SPOIL = "echo spoilt > kept; echo new > new; "


def on(*names):
    return pytest.mark.parametrize("provider", names, indirect=True)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Sleepers:
    """Three processes, of which one leaves the session, known by how long they would sleep."""

    def __init__(self):
        self.seconds = f"60.{uuid.uuid4().int % 10**12}"
        self.script = f"sleep {self.seconds} & setsid sleep {self.seconds} & sleep {self.seconds}"

    def count(self):
        found = 0
        for path in Path("/proc").glob("[0-9]*/comm"):
            with suppress(OSError):
                found += path.read_text() == "sleep\n" and self.seconds in path.with_name("cmdline").read_text()
        return found


def test_streams_and_exit_code(provider):
    box = provider.sandbox()
    result = provider.run(box, "tr a-z A-Z; echo é >&2; exit 3", stdin="abc\n" * 100_000)
    assert result == {"exit_code": 3, "stdout": "ABC\n" * 100_000, "stderr": "é\n"}
    assert box.js("(await exec.run({argv: ['cat'], stdin: new Uint8Array([0, 255])})).stdout").value == b"\0\xff"
    assert provider.run(box, "cat; kill -9 $$")["exit_code"] == 137


def test_a_missing_program_is_127(provider):
    result = provider.run(provider.sandbox(), ["no-such-program"])
    assert (result["exit_code"], "no-such-program" in result["stderr"]) == (127, True)


def test_arguments_and_variables_are_literal(provider):
    words = ["", " ", "a'b", "''", '"', "$(touch x)", "`touch x`", "; touch x", "*", "\\", "a\nb\n", "~", "-n", "é"]
    box = provider.sandbox({"env": {"FIXED": "1", "V": "replaced"}})
    script = 'printf "%s\\0" "$FIXED" "$V" "${HOST_ONLY-unset}" "$@"'
    result = provider.run(box, ["/bin/sh", "-c", script, "sh", *words], env={"V": "".join(words)})
    assert result["stdout"].split("\0")[:-1] == ["1", "".join(words), "unset", *words]
    assert dict(box.files) == {}


def test_files_go_out_and_changes_come_back(provider):
    files = {name: name for name in ("same", "edited", "gone", "d/e/gone", "file", "folder/x", "sub/odd 'name\n")}
    box = provider.sandbox(files={**files, "bytes": bytes(range(256))})
    setup = "printf '#!/bin/sh\\necho ran' >x.sh; chmod 750 x.sh; mkdir empty; ln -s same link; ln -s /etc/x out"
    assert box.sh(f"{setup}; touch -d @1000000000 same").ok
    script = """set -e; cd ..; ./x.sh; test -d empty; readlink link out; stat -c %Y same
        cp bytes copy; echo more >> edited; rm -r gone d file folder link; mkdir -p file/new; echo was > folder
        ln -s ../copy sub/up; ln -s copy link; ln copy hard; chmod 4700 copy; chmod 700 sub; rmdir empty"""
    result = provider.run(box, script, cwd="/workspace/./sub/")
    assert result == {"exit_code": 0, "stdout": "ran\nsame\n/etc/x\n1000000000\n", "stderr": ""}
    assert box.sh("find . -mindepth 1 -not -name 'odd*' -printf '%P %y %m %l\\n' | sort").stdout.splitlines() == [
        *("bytes f 644 ", "copy f 700 ", "edited f 644 ", "file d 755 ", "file/new d 755 ", "folder f 644 "),
        *("hard f 700 ", "link l 777 copy", "out l 777 /etc/x", "same f 644 ", "sub d 700 ", "sub/up l 777 ../copy"),
        "x.sh f 750 ",
    ]
    assert (box.files["edited"], box.files["copy"]) == (b"editedmore\n", bytes(range(256)))
    assert box.files["sub/odd 'name\n"] == b"sub/odd 'name\n"
    assert {"edited", "copy"} <= set(box.changes()["written"])
    assert {"gone", "d/e/gone"} <= set(box.changes()["removed"])


def test_changes_are_kept_whatever_the_exit_code(provider):
    box = provider.sandbox()
    assert provider.run(box, "echo log > log; exit 1")["exit_code"] == 1
    assert dict(box.files) == {"log": b"log\n"}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("mkfifo pipe", "pipe, socket or device"),
        ("ln -s /etc/passwd link", "may lead out"),
        ("mkdir d; ln -s ../../x d/link", "may lead out"),
        ("ln -s . here; ln -s here/.. link", "may lead out"),
        ("truncate -s 1048000 a b", "files_mb"),
        ("head -c 600000 /dev/zero > a; ln a b", "files_mb"),
        ("touch $(seq 300)", "file_count"),
        ("mkdir -p $(printf 'd/%.0s' $(seq 190))", "folders deep"),
        ("head -c 3000 /dev/zero; head -c 3000 /dev/zero >&2", "output_bytes"),
        ("while :; do echo more; sleep 0.001; head -c 999 /dev/zero; done", "output_bytes"),
    ],
)
def test_what_cannot_be_kept_changes_nothing(provider, script, message):
    box = provider.sandbox({"output_bytes": 5000}, files=KEPT, limits={"files_mb": 1, "file_count": 200})
    assert message in provider.run(box, SPOIL + script)["error"]
    assert dict(box.files) == KEPT


def test_the_limits_count_files_outside_the_workspace_too(provider):
    box = provider.sandbox(files={**KEPT, "/tmp/other": bytes(700_000)}, limits={"files_mb": 1})
    assert "files_mb" in provider.run(box, SPOIL + "head -c 700000 /dev/zero > z")["error"]
    assert dict(box.files) == KEPT


def test_a_timeout_ends_every_process(provider):
    box, sleepers = provider.sandbox(files=KEPT), Sleepers()
    assert "within 300 ms" in provider.run(box, SPOIL + sleepers.script, timeout_ms=300)["error"]
    until(lambda: sleepers.count() == 0)
    assert dict(box.files) == KEPT
    assert provider.run(box, ["true"])["exit_code"] == 0


def test_a_cancel_ends_every_process(provider):
    box, sleepers = provider.sandbox(files=KEPT), Sleepers()
    canceller = threading.Thread(target=lambda: (until(lambda: sleepers.count() == 3), box.cancel()))
    canceller.start()
    result = box.js(f"await exec.run({{argv: ['sh', '-c', {json.dumps(SPOIL + sleepers.script)}]}})")
    canceller.join()
    assert (result.status, result.calls[0].outcome) == ("cancelled", "unknown")
    until(lambda: sleepers.count() == 0)
    assert dict(box.files) == KEPT


def test_the_call_ends_with_the_program_and_so_do_its_children(provider):
    sleepers = Sleepers()
    assert provider.run(provider.sandbox(), f"sleep {sleepers.seconds} & echo done")["stdout"] == "done\n"
    until(lambda: sleepers.count() == 0)


def test_a_resumed_run_does_not_run_the_program_again(provider):
    def confirm():
        pass

    options = {"tools": [confirm], "approve": "suspend", "guards": [{"tool": "confirm", "then": "ask"}]}
    box = provider.sandbox(grants=[{"tool": "exec.run"}, {"tool": "confirm"}], files={"old": ""}, **options)
    script = """await exec.run({argv: ['sh', '-c', 'head -c 16 /dev/urandom | od -An -tx1 > noise; rm old']});
        const before = await fs.readFile('noise', 'utf8'); await confirm(); return before"""
    [call] = box.js(script).pending
    with nacre.Sandbox.load(box.save(), exec={"program": "/no/such/bwrap"}, **options) as loaded:
        assert loaded.resume({call.id: True}).value.encode() == box.files["noise"]
        assert dict(loaded.files) == {"noise": box.files["noise"]}


def test_read_only_is_enforced_or_refused(provider):
    parent = provider.sandbox(files=KEPT)
    with parent.child([{"tool": "exec.run"}], read_only=True) as child:
        result = provider.run(child, "cat kept; echo spoilt > kept")
        assert dict(child.files) == KEPT
    if provider.name in ("bubblewrap", "docker"):
        assert (result["stdout"], "Read-only" in result["stderr"]) == ("as it was", True)
        assert "Read-only" in provider.run(provider.sandbox({"read_only": True}), "touch new")["stderr"]
    else:
        assert "cannot enforce" in result["error"]
        with pytest.raises(nacre.ConfigError, match="cannot honour"):
            provider.sandbox({"read_only": True})


@on("bubblewrap", "docker", "daytona", "modal")
def test_there_is_no_network_unless_it_is_given(provider):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = ["bash", "-c", f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"]
        assert provider.run(provider.sandbox(), argv)["exit_code"] == 1
        assert provider.run(provider.sandbox({"network": True}), argv)["exit_code"] == 0


@on("docker", "daytona", "modal")
def test_a_failed_clean_up_is_reported_beside_the_first_failure(provider):
    (provider.state / "removal fails").touch()
    box = provider.sandbox({"output_bytes": 10}, files=KEPT)
    assert "the program ran; and then the clean-up failed" in provider.run(box, SPOIL)["error"]
    error = provider.run(box, "seq 100")["error"]
    assert all(part in error for part in ("output_bytes", "clean-up failed", "nacre-exec-", "has gone away"))
    assert dict(box.files) == KEPT
