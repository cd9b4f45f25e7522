"""Options, streams, signals and exit statuses."""

import json
import os
import signal
import subprocess
from subprocess import PIPE

import pytest
from support import NACRE, nacre

FLOOD = "for (;;) console.log('x'.repeat(1000))"
READ_INPUT = "await fs.readFile('/dev/stdin', 'utf8')"


def start(*args, **options):
    return subprocess.Popen([NACRE, *args], **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | options)


@pytest.mark.parametrize(
    ("args", "stdin", "stdout", "status"),
    [
        (["-e", "1+1"], b"", b"2\n", 0),
        (["-e", "console.log('a'); 5"], b"", b"a\n", 0),
        (["-e", "console.log('a'); return {b: 5}"], b"", b'a\n{"b":5}\n', 0),
        ([], b"'piped'", b"piped\n", 0),
        (["--limit=cpu_ms=none", "-", "--not-ours"], b"7", b"7\n", 0),
        (["-e", "throw new Error('no')"], b"", b"", 1),
        (["--limit", "steps=100000", "-e", "for (;;);"], b"", b"", 124),
    ],
)
def test_scripts(args, stdin, stdout, status):
    done = nacre("js", *args, stdin=stdin)
    assert (done.stdout, done.returncode) == (stdout, status), done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "a command is needed"),
        (["chek"], 'did you mean "check"?'),
        (["js", "--capture-content"], "need --audit FILE"),
        (["js", "--limt", "a=1"], 'did you mean "--limit"?'),
        (["js", "-x"], "see nacre js --help"),
        (["js", "-e"], "-e needs a value"),
        (["js", "--env"], "--env needs a value"),
        (["js", "--env", "A"], "expected NAME=VALUE"),
        (["js", "--json=1"], "takes no value"),
        (["js", "--limit", "cpu_m=1"], 'did you mean "cpu_ms"?'),
        (["js", "--limit", "cpu_ms=2s"], "whole number"),
        (["js", "--limit", "cpu_ms=99999999999999999999"], "whole number"),
        (["js", "--mount", ".:/data:readonly"], 'unknown mode "readonly"'),
        (["js", "--mount", "/no/such/folder:/data:ro"], "/no/such/folder"),
        (["js", "--config", "missing.json"], "cannot read missing.json"),
        (["js", "a\x1b[2J\n.js"], "cannot read a\\x1b[2J\\n.js"),
        (["check"], "--config FILE"),
    ],
)
def test_own_errors(args, message):
    done = nacre(*args)
    assert (done.returncode, done.stdout, done.stderr[:7], done.stderr.count(b"\n")) == (125, b"", b"nacre: ", 1)
    assert message in done.stderr.decode()


@pytest.mark.parametrize("command", [[], ["js"], ["tools"], ["check"]])
def test_help(command):
    done = nacre(*command, "--help")
    assert done.returncode == 0
    assert done.stdout.decode().startswith(" ".join(["Usage: nacre", *command]))


@pytest.mark.parametrize(
    ("suffix", "folder", "status", "after"),
    [
        ("", "/workspace", 0, "old"),
        (":rw", "/workspace", 0, "new"),
        (":/d", "/d", 0, "old"),
        (":/d:ro", "/d", 1, "old"),
    ],
)
def test_mounts(tmp_path, suffix, folder, status, after):
    host = tmp_path / "with:colon"
    host.mkdir()
    (host / "f").write_text("old")
    code = "const [f] = process.argv.slice(-1); console.log(await fs.readFile(f, 'utf8'), process.env.A);"
    code += "await fs.writeFile(f, 'new')"
    done = nacre("js", "--mount", f"{host}{suffix}", "--env", "A=b=c", "-e", code, f"{folder}/f")
    assert (done.stdout, done.returncode, (host / "f").read_text()) == (b"old b=c\n", status, after), done.stderr


def test_an_option_after_the_code_is_the_scripts_with_a_warning():
    code = "process.argv.slice(2).join()"
    late = nacre("js", "-e", code, "--limit", "cpu_ms=0")
    assert (late.stdout, late.returncode) == (b"--limit,cpu_ms=0\n", 0)
    assert late.stderr.startswith(b"nacre: warning: --limit follows the code")
    assert nacre("js", "-e", code, "--", "--limit", "cpu_ms=0").stderr == b""


def test_json():
    done = nacre("js", "--json", "-e", "console.log('a'); return 2")
    result = json.loads(done.stdout)
    assert (result["stdout"], result["value"], done.stderr) == ("a\n", 2, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("rest", ["for (;;);", "await new Promise((r) => setTimeout(r, 1e5))", FLOOD])
def test_signals(number, rest):
    with start("js", "-e", f"console.log('up'); {rest}") as process:
        process.stdout.read(1)
        process.send_signal(number)
        assert process.wait(30) == 128 + number


def test_closed_pipe_is_quiet():
    with start("js", "-e", FLOOD) as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_unwritable_output(redirection):
    done = subprocess.run(["sh", "-c", f'"$0" js -e 1 {redirection}', NACRE], capture_output=True, check=False)
    assert done.returncode == 125
    assert b"cannot write to standard output" in done.stderr


@pytest.mark.parametrize("code", [FLOOD, "'x'.repeat(1e6)"])
def test_wall_limit_holds_when_nothing_reads(code):
    with start("js", "--limit", "wall_ms=300", "-e", code) as process:
        assert process.wait(30) == 124
        assert b"wall_ms" in process.stderr.read()


def test_wall_limit_holds_when_input_is_silent():
    with start("js", "--limit", "wall_ms=300", "-e", READ_INPUT) as process:
        assert process.wait(30) == 124


def test_input_is_read_only_on_demand():
    assert nacre("js", "-e", f"({READ_INPUT}).length", stdin=b"x" * 300000).stdout == b"300000\n"
    reader, writer = os.pipe()
    os.write(writer, b"kept")
    os.close(writer)
    subprocess.run([NACRE, "js", "-e", "1"], stdin=reader, capture_output=True, check=True)
    assert os.read(reader, 9) == b"kept"
    os.close(reader)
