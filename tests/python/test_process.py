"""Signals, forks and exit, each in a process of its own."""

import subprocess
import sys

import pytest

PRELUDE = """
import asyncio, faulthandler, multiprocessing, os, signal, threading, time
import nacre

async def later(n):
    await asyncio.sleep(0)
    return n

def use(n):
    box = nacre.Sandbox({"plain": lambda n: n, "later": later})
    script = f"await plain({{n: {n}}}) + (await Promise.all([plain({{n: 0}}), later({{n: 1}})]))[1]"
    return box.js(script).value + asyncio.run(box.js_async(script + "; for (let i = 0; i < 1e5; i++); 0")).value
"""


@pytest.fixture
def run(tmp_path):
    def run(body):
        script = tmp_path / "script.py"
        script.write_text(PRELUDE + body)
        command = [sys.executable, "-W", "ignore::DeprecationWarning", script]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.mark.parametrize("inline", [False, True])
def test_keyboard_interrupt(run, inline):
    body = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
box = nacre.Sandbox({{"hang": lambda: time.sleep(3600), "one": lambda: 1}}, inline={inline},
                    limits={{"cpu_ms": None, "tool_calls": None}})
for script in ["for (;;);", "await hang()", "await one(); for (;;);", "for (;;) await one()",
               "await new Promise(r => setTimeout(r, 1e5))"]:
    try:
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        box.js(script)
    except KeyboardInterrupt:
        print(box.js("await one()").value, end="")
"""
    assert run(body) == "11111"  # And the process has exited, with a handler still asleep.


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(run, method):
    body = f"""
if __name__ == "__main__":
    use(0)
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(pool.map(use, range(4)), use(9))
"""
    assert run(body) == "[1, 2, 3, 4] 10\n"


def test_a_fork_inherits_idle_sandboxes_and_refuses_busy_ones(run):
    body = """
entered = threading.Event()
idle, busy = nacre.Sandbox(), nacre.Sandbox({"hang": lambda: (entered.set(), time.sleep(3600))})
idle.js("var kept = 5")
threading.Thread(target=busy.js, args=["await hang()"], daemon=True).start()
entered.wait()
if os.fork() == 0:
    for attempt in lambda: busy.js("1"), lambda: busy.files["a"]:
        try:
            attempt()
        except nacre.Error as error:
            print(idle.js("kept").value, "forked" in str(error), flush=True)
    busy.close()
    os._exit(0)
os.wait()
"""
    assert run(body) == "5 True\n" * 2


def test_faulthandler_switched_at_any_time(run):
    body = """
box = nacre.Sandbox({"on": lambda: faulthandler.enable(), "off": lambda: faulthandler.disable()})
deep = "try { (function f() { f() })() } catch (e) { e.name }"
for switch in [faulthandler.enable, faulthandler.disable] * 2:
    for tool in "on", "off":
        switch()
        print(box.js(deep).value, box.js(f"await {tool}(); {deep}").value)
"""
    assert run(body) == "RangeError RangeError\n" * 8


def test_nothing_leaks(run):
    body = """
def resident_mb():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20

def echo(data):
    return data

def churn(times):
    for _ in range(times):
        box = nacre.Sandbox([echo], files={"a": "x" * 20_000})
        result = box.js("await echo({data: ['x'.repeat(20000)]})")
        assert result.value and result.text() and result.calls and box.files["a"]

churn(50)
before = resident_mb()
churn(600)
print(resident_mb() - before)
"""
    assert int(run(body)) < 8
