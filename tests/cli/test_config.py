"""Configurations, command tools, nacre tools and nacre check."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import NACRE, nacre

CALL = "try { return await t({}) } catch (e) { return `${e.code}: ${e.message}` }"
LINGER = "sleep 60 & echo $! > pid.tmp; mv pid.tmp pid"


def configure(folder, script, **more):
    config = {"tools": {"t": {"command": ["sh", "-c", script], "description": "Tries.\nMore."}}}
    (folder / "nacre.json").write_text(json.dumps(config | {"grants": [{"tool": "t"}]} | more))
    return ["--config", folder / "nacre.json"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid_file):
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("script", "code", "expected"),
    [
        ("cat", "(await t({a: 'x'.repeat(3e5)})).a.length", "300000"),
        ("echo 1", "await t({a: 'x'.repeat(3e5)})", "1"),
        ("echo why >&2; exit 3", CALL, "failed: t exited with status 3: why"),
        ("seq 99999 >&2; exit 1", CALL, "99998\n99999"),
        ("kill -9 $$", CALL, "failed: t was killed by signal 9"),
        ("echo hello", CALL, "failed: the result of t is not JSON"),
        ("true", CALL, "wrote nothing"),
        ("yes", CALL, "too_large: "),
        ('echo "[${SECRET:-0}, ${PATH:+1}]"', CALL, "[0,1]"),
        ("test -e nacre.json && echo true", CALL, "true"),
        ("exec grep -cE '^Sig(Blk|Ign):.0+$' /proc/self/status", CALL, "2"),
        (
            "touch up.$$; until set -- up.*; [ $# = 4 ]; do sleep 0.02; done; echo 1",
            "await Promise.all([t(), t(), t(), t()])",
            "[1,1,1,1]",
        ),
        ("cat", "(await Promise.all(Array.from({length: 100}, (_, i) => t({i})))).every((r, i) => r.i == i)", "true"),
    ],
)
def test_command_tools(tmp_path, script, code, expected):
    config = configure(tmp_path, script, limits={"tool_result_bytes": 1000000})
    done = nacre("js", *config, "-e", code, env=os.environ | {"SECRET": "5"})
    assert expected in done.stdout.decode(), done.stderr


def test_no_descriptor_is_inherited(tmp_path):
    with open(os.devnull) as extra:
        config = configure(tmp_path, f"test -e /proc/self/fd/{extra.fileno()}; echo $?")
        assert nacre("js", *config, "-e", CALL, pass_fds=[extra.fileno()]).stdout == b"1\n"


@pytest.mark.parametrize(("rest", "number"), [("echo 1", 0), ("wait", signal.SIGINT), ("wait", signal.SIGTERM)])
def test_nothing_is_left_running(tmp_path, rest, number):
    with subprocess.Popen([NACRE, "js", *configure(tmp_path, f"{LINGER}; {rest}"), "-e", CALL]) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(number)
        assert process.wait(30) == (number and 128 + number)
    wait_until(lambda: has_ended(tmp_path / "pid"))


def test_tools(tmp_path):
    config = configure(tmp_path, "cat")
    assert nacre("tools", *config).stdout == b"t  Tries.\n"
    (tool,) = json.loads(nacre("tools", "--json", *config).stdout)
    assert (tool["name"], tool["description"]) == ("t", "Tries.\nMore.")
    assert nacre("tools", "t", *config).stdout.decode().strip() == tool["declaration"].strip()
    assert nacre("tools", "u", *config).returncode == 125
    assert nacre("tools", *configure(tmp_path, "cat", grants=[])).stdout == b""


@pytest.mark.parametrize(
    ("args", "status", "expected"),
    [
        ([], 0, 'grants[0].tool: "other" matches no tool'),
        (["--json"], 0, '{"tools":1,"granted":1,"warnings":["'),
        (["t", "{}"], 0, 'allowed by grants[1], "t"'),
        (["t", "[1]"], 1, "refused (invalid_arguments)"),
        (["u", "--json"], 1, '"code":"unknown_tool"'),
    ],
)
def test_check(tmp_path, args, status, expected):
    done = nacre("check", *configure(tmp_path, "cat", grants=[{"tool": "other"}, {"tool": "t"}]), *args)
    assert done.returncode == status
    assert expected in (done.stdout + done.stderr).decode()


def test_check_reports_a_missing_program(tmp_path):
    done = nacre("check", *configure(tmp_path, "", tools={"t": {"command": ["./gone"]}}))
    assert done.returncode == 125
    assert b'tools.t.command: cannot run "./gone"' in done.stderr
