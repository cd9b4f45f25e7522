"""Sessions on a pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest
from support import NACRE

# Opening the terminal, as the leader of a session, is what makes Ctrl-C a signal.
ON_TERMINAL = "import os, sys; os.login_tty(os.open(sys.argv[1], os.O_RDWR)); os.execv(sys.argv[2], sys.argv[2:])"


class Session:
    def __init__(self, language):
        self.language, self.unread = language, b""
        self.keyboard, self.terminal = os.openpty()
        command = [sys.executable, "-c", ON_TERMINAL, os.ttyname(self.terminal), NACRE, language]
        self.process = subprocess.Popen(command, env={"TERM": "xterm"})

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], 30)[0], self.unread
            self.unread += os.read(self.keyboard, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, shown):
        """Waits for a prompt, types, and waits for a line of output."""
        self.expect(f"{self.language}> ")
        os.write(self.keyboard, keys.encode())
        self.expect(f"\n{shown}\r\n")


@pytest.fixture
def session(request):
    started = Session(getattr(request, "param", "js"))
    yield started
    started.process.kill()
    started.process.wait()
    os.close(started.keyboard)
    os.close(started.terminal)


def test_editing_and_history(session):
    session.type("globalThis.n = 20\r", "20")
    session.type("++n\r", "21")
    session.type("\x1b[A\r", "22")
    session.type("é漢x\x7f\x1b[Dü\x01'\x05'\r", "éü漢")
    session.type("junk\x03n + wrong\x173\r", "25")
    session.expect("js> ")
    os.write(session.keyboard, b"\x04")
    assert session.process.wait(30) == 0


def test_continuation(session):
    session.type("[1,\r2].length +\r1\r", "3")
    session.type("`a\rb`.length /* c\r*/\r", "3")
    session.type("1 +* (\r7\r", "7")


def test_interrupt_keeps_the_session(session):
    session.type("var kept = 5; console.log('up'); await new Promise((r) => setTimeout(r, 1e5))\r", "up")
    os.write(session.keyboard, b"\x03")
    session.expect("cancelled")
    session.type("kept\r", "5")
