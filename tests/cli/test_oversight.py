"""Approvals at a terminal, their store, and the audit file."""

import hashlib
import json
import os
import re
import resource
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import NACRE, nacre

SAMPLES = Path(__file__).parent / "samples"
CALL = "await tools.t({n: 1}).then(() => 'made', (e) => e.code)"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("NACRE_HOME", str(tmp_path / "home"))
    guards = [{"tool": "t", "where": {"n": {"gt": 0}}, "then": "ask"}]
    (tmp_path / "c.json").write_text(
        json.dumps({"tools": {"t": {"command": ["cat"]}}, "grants": [{"tool": "t"}], "guards": guards})
    )
    return "--config", tmp_path / "c.json"


class Terminal:
    def __init__(self, *args, typed_ahead=b""):
        self.keyboard, terminal = os.openpty()
        os.write(self.keyboard, typed_ahead)
        self.process = subprocess.Popen([NACRE, "js", *args], stdin=terminal, stderr=terminal, stdout=subprocess.PIPE)
        os.close(terminal)

    def prompt(self):
        shown = b""
        while not shown.endswith(b"? for more: "):
            assert select.select([self.keyboard], [], [], 30)[0], shown
            shown += os.read(self.keyboard, 4096)
        return shown.decode()

    def answer(self, *lines):
        for line in lines:
            self.prompt()
            os.write(self.keyboard, line.encode())
        return self.finish()

    def finish(self):
        output = self.process.communicate(timeout=30)[0]
        os.close(self.keyboard)
        return output.decode().strip()


@pytest.mark.parametrize(
    ("lines", "outcome"),
    [
        (["y\n"], "made"),
        (["\n"], "rejected"),
        (["\x04"], "rejected"),
        (["yo\n", "y 1h\n", 'r {"n": {"eq": 2}}\n', "No\n"], "rejected"),
    ],
)
def test_answers(config, lines, outcome):
    assert Terminal(*config, "-e", CALL, typed_ahead=b"y\n").answer(*lines) == outcome


def test_the_prompt_shows_the_whole_call_as_text(config):
    terminal = Terminal(
        *config, "-e", r"await tools.t({n: 1, s: 'x'.repeat(5000) + '?q=\x1b[2J\r\x9b\u202e\u200b\u{e0041}'})"
    )
    shown = terminal.prompt().partition("needs approval")[2]
    assert "x" * 5000 + r"?q=\u001b[2J\r\u009b\u202e\u200b\u{e0041}" in shown
    terminal.process.send_signal(signal.SIGINT)
    terminal.finish()
    assert terminal.process.returncode == 130


def test_without_a_terminal_standard_input_approves_nothing(config):
    assert nacre("js", *config, "-e", CALL, stdin=b"y\n").stdout == b"rejected\n"
    done = nacre("check", *config, "t", '{"n": 1}')
    assert (done.returncode, done.stdout) == (1, b"held for approval by guards[0]: a guard asks for approval\n")


def test_always_is_stored_for_one_configuration_until_revoked(config, tmp_path):
    assert Terminal(*config, "-e", CALL).answer('a 7d {"n": {"le": 5}}\n') == "made"
    assert [nacre("js", *config, "-e", CALL.replace("1", n)).stdout for n in "56"] == [b"made\n", b"rejected\n"]
    other = shutil.copy(config[1], tmp_path / "other.json")
    assert nacre("js", "--config", other, "-e", CALL).stdout == b"rejected\n"
    assert nacre("approvals", "revoke", "all", "--config", other).returncode == 0
    id, listed = nacre("approvals").stdout.decode().split(maxsplit=1)
    assert listed.startswith('approve t where {"n":{"le":5}} until 20')
    assert [nacre("approvals", "revoke", id).returncode for _ in range(2)] == [0, 1]
    assert nacre("js", *config, "-e", CALL).stdout == b"rejected\n"


def test_a_store_of_version_1_is_read(config, tmp_path):
    (tmp_path / "home").mkdir()
    sample = (SAMPLES / "approvals-1.json").read_text().replace("/etc/nacre.json", str(config[1].resolve()))
    (tmp_path / "home/approvals.json").write_text(sample)
    assert [nacre("js", *config, "-e", CALL.replace("1", n)).stdout.strip() for n in "1789"] == [
        b"made",
        b"made",
        b"rejected",
        b"rejected",
    ]
    assert len(json.loads(nacre("approvals", "--json").stdout)) == 3


def test_processes_share_one_chain(config, tmp_path):
    log, script = tmp_path / "log", "for (let i = 0; i < 100; i++) await tools.t({n: 1}).catch(() => {})"
    (tmp_path / "c.json").write_text(json.dumps({"tools": {"t": {"command": ["cat"]}}}))
    runs = [subprocess.Popen([NACRE, "js", *config, "--audit", log, "--trace-id", "T", "-e", script]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    last = "0" * 64
    for line in log.read_bytes().splitlines():
        event = json.loads(line)
        assert (event["prev"], event["trace"]) == (last, "T")
        last = hashlib.sha256(line.rpartition(b',"hash"')[0]).hexdigest()
        assert event["hash"] == last
    assert json.loads(nacre("check", "--json", "--audit", log).stdout) == {"events": 306, "hash": last}
    assert log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda lines: lines, None),
        (lambda lines: [lines[0], lines[1].replace(b"allow", b"deny"), *lines[2:]], ":2: .*changed"),
        (lambda lines: lines[1:], ":1: .*removed"),
        (lambda lines: [lines[0], lines[2], lines[1], lines[3]], ":2: .*moved"),
        (lambda lines: [*lines, b"{}\n"], ":5: .*not an audit event"),
        (lambda lines: [*lines[:3], lines[3][:-9]], ":4: .*cut short"),
    ],
)
def test_a_broken_chain_is_found(tmp_path, tamper, message):
    (tmp_path / "log").write_bytes(b"".join(tamper((SAMPLES / "audit-1.jsonl").read_bytes().splitlines(keepends=True))))
    done = nacre("check", "--audit", tmp_path / "log")
    assert done.returncode == (1 if message else 0)
    assert re.search(message or "^$", done.stderr.decode())


def test_another_kind_of_file_is_left_alone(config):
    before = config[1].read_bytes()
    assert nacre("js", "--audit", config[1], "-e", "1").returncode == 125
    assert config[1].read_bytes() == before


def test_a_full_audit_file_stops_calls_and_stays_whole(config, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    script = "let n = 0; try { for (;; n++) await tools.t({n: 0}) } catch (e) { return [n, e.code] }"
    done = nacre("js", *config, "--audit", tmp_path / "log", "-e", script, preexec_fn=limit_file_size)
    made, code = json.loads(done.stdout)
    assert (done.returncode, code) == (125, "denied")
    assert made == (tmp_path / "log").read_text().count('"allow"') > 0
    assert nacre("check", "--audit", tmp_path / "log").returncode == 0
