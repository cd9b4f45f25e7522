"""Blocking runs: handlers that overlap, hang or misbehave, and callers on many threads."""

import asyncio
import contextvars
import queue
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import nacre
import pytest

WAIT = 20  # Seconds. Only a failing test waits this long.


@pytest.fixture
def hang():
    """A handler that returns only when the test is over. Its calls' contexts arrive in `hang.calls`."""
    over = threading.Event()

    def hang():
        hang.calls.put(nacre.current_call())
        over.wait()

    hang.calls = queue.Queue()
    yield hang
    over.set()


def test_calls_are_in_flight_together():
    barrier = threading.Barrier(8, timeout=WAIT)
    box = nacre.Sandbox({"meet": barrier.wait, "one": lambda: 1})
    result = box.js("await one(); await Promise.all(Array.from({length: 8}, () => meet()))")
    assert sorted(result.value) == list(range(8))


def test_a_slow_call_does_not_hold_up_a_later_one():
    barrier = threading.Barrier(2, timeout=WAIT)
    box = nacre.Sandbox({"meet": barrier.wait})
    assert box.js("const first = meet(); await new Promise(r => setTimeout(r, 5)); await meet(); await first").ok


def test_fan_out_is_bounded():
    threads = set()

    def work(n: int):
        threads.add(threading.get_ident())
        time.sleep(0.01)
        return n

    result = nacre.Sandbox([work]).js("await Promise.all(Array.from({length: 500}, (_, n) => work({n})))")
    assert result.value == list(range(500))
    assert len(threads) < 250


def test_many_calls_in_sequence_with_output_between():
    lines = []
    box = nacre.Sandbox({"next": lambda n: n + 1})
    script = "let n = 0; while (n < 900) if ((n = await next({n})) % 100 == 0) console.log(n); n"
    assert box.js(script, on_output=lambda text: lines.append((text, threading.get_ident()))).value == 900
    assert "".join(text for text, _ in lines).split() == [str(n) for n in range(100, 1000, 100)]
    assert {thread for _, thread in lines} == {threading.get_ident()}


@pytest.mark.parametrize("problem", [ValueError("no\ud800"), SystemExit(3), KeyboardInterrupt(), StopIteration()])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_handler_that_raises_fails_that_call_alone(problem, is_async):
    def plain():
        raise problem

    async def coroutine():
        raise problem

    box = nacre.Sandbox({"bad": coroutine if is_async else plain, "good": lambda: 1})
    code, message, good = box.js("[...await bad().catch(e => [e.code, e.message]), await good()]").value
    assert (code, good) == ("failed", 1)
    assert type(problem).__name__ in message


def test_wall_ms_holds_while_a_handler_hangs(hang):
    box = nacre.Sandbox([hang], limits={"wall_ms": 300})
    result = box.js("await hang()")
    assert (result.error.kind, result.calls[0].outcome) == ("wall_ms", "unknown")
    assert hang.calls.get(timeout=WAIT).cancelled


def test_tool_ms_frees_the_places_of_handlers_that_hang(hang):
    box = nacre.Sandbox({"hang": hang, "one": lambda: 1}, limits={"tool_ms": 400})
    script = """await Promise.allSettled(Array.from({length: 70}, () => hang()));
                await Promise.all([one(), one()])"""
    assert box.js(script).value == [1, 1]


@pytest.mark.parametrize("stop", [nacre.Sandbox.cancel, nacre.Sandbox.close])
@pytest.mark.parametrize("script", ["await hang()", "hang(); await new Promise(r => setTimeout(r, 1)); for (;;) {}"])
def test_stopping_from_another_thread(stop, script, hang):
    box = nacre.Sandbox([hang])
    with ThreadPoolExecutor() as pool:
        running = pool.submit(box.js, script)
        call = hang.calls.get(timeout=WAIT)
        assert (call.tool, call.cancelled) == ("hang", False)
        box.files["reachable"] = "during a run"
        stop(box)
        assert (running.result(WAIT).status, call.cancelled) == ("cancelled", True)


def test_context():
    user = contextvars.ContextVar("user")

    def plain():
        seen = user.get()
        user.set("changed")
        return [seen, nacre.current_call().id]

    async def coroutine():
        return plain()

    user.set("ann")
    box = nacre.Sandbox([plain, coroutine])
    seen = box.js("[await plain(), await plain(), ...await Promise.all([plain(), coroutine(), plain()])]").value
    assert [name for name, _ in seen] == ["ann"] * 5
    assert len({number for _, number in seen}) == 5
    with pytest.raises(nacre.Error, match="inside a tool's handler"):
        nacre.current_call()


def test_inline_handlers_run_on_the_callers_thread():
    database = sqlite3.connect(":memory:")
    box = nacre.Sandbox({"query": lambda: database.execute("select 1").fetchone()}, inline=True)
    script = "[await query(), ...await Promise.all([query(), query()])]"
    assert box.js(script).value == asyncio.run(box.js_async(script)).value == [[1]] * 3
    database.close()


def test_a_handler_may_use_files_and_other_sandboxes_but_not_its_own():
    async def inner():
        return 7

    async def other():
        return nacre.Sandbox([inner]).js("await inner()").value

    def shout():
        box.files["out"] = box.files["in"].upper()

    box = nacre.Sandbox({"shout": shout, "other": other, "again": lambda: box.js("1").value})
    assert box.js("await fs.writeFile('in', 'a'); await shout(); await fs.readFile('out', 'utf8')").value == "A"
    assert box.js("await other()").value == 7
    assert "cannot start a run" in box.js("await again()").error.message
    with pytest.raises(nacre.Error, match="this thread has a run"):
        box.js("console.log(1)", on_output=lambda _: box.js("1"))


def test_runs_take_turns():
    box = nacre.Sandbox({"pause": lambda: time.sleep(0.001)})
    box.js("var total = 0")
    with ThreadPoolExecutor(8) as pool:
        values = pool.map(lambda _: box.js("const was = total; await pause(); total = was + 1").value, range(40))
        assert sorted(values) == list(range(1, 41))


def test_sandboxes_on_many_threads():
    def use(n):
        with nacre.Sandbox({"get": lambda: n}) as box:
            return box.js("await get() + (await Promise.all([get(), get()]))[1]").value

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(use, range(100))) == list(range(0, 200, 2))


def test_async_handlers_share_a_loop_and_are_cancelled():
    loops, cancelled = set(), threading.Event()

    async def nap(seconds: float):
        loops.add(asyncio.get_running_loop())
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return seconds

    async def inside_a_loop():
        return box.js("await nap({seconds: 0})").ok

    box = nacre.Sandbox({"nap": nap, "wrapped": lambda: nap(0)}, limits={"tool_ms": 500})
    assert box.js("await wrapped()").value == 0
    assert asyncio.run(inside_a_loop())
    assert "tool_ms" in box.js("await nap({seconds: 60})").error.message
    assert cancelled.wait(WAIT)
    assert len(loops) == 1


def test_a_blocked_background_loop_is_replaced(hang, monkeypatch):
    async def block():
        hang()

    async def fine():
        return 1

    monkeypatch.setattr("nacre._tasks.STUCK_SECONDS", 0)
    assert not nacre.Sandbox([block], limits={"tool_ms": 300}).js("await block()").ok
    assert nacre.Sandbox([fine]).js("await fine()").value == 1
