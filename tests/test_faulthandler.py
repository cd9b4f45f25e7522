"""A guest's trap must not kill a Python process, whatever faulthandler does, and a real crash must still reach it."""

import signal
import subprocess
import sys

import pytest
from support import BUILD

PRELUDE = f"""
import ctypes, faulthandler, resource, threading, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
rogue = ctypes.CDLL({str(BUILD / "tests/librogue.so")!r})
def trap(act=b"load_past_end"):
    assert rogue.rogue_exit_code(act) == 139
"""


def run(program):
    return subprocess.run([sys.executable, "-c", PRELUDE + program], capture_output=True, timeout=60, check=False)


@pytest.mark.parametrize(
    "program",
    [
        "faulthandler.enable(); trap(); faulthandler.disable(); trap()",
        "for _ in range(30): trap(); faulthandler.enable(); trap(); faulthandler.disable()",
        "t = threading.Thread(target=trap, args=[b'fault_after_ms 400']); t.start(); time.sleep(0.05)\n"
        "faulthandler.enable(); t.join()",
    ],
)
def test_a_trap_is_survived(program):
    done = run(program)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_real_crash_is_reported_once():
    done = run("trap(); faulthandler.enable(); trap(); ctypes.string_at(0)")
    assert done.returncode == -signal.SIGSEGV
    assert done.stderr.count(b"Fatal Python error") == 1
