"""Runs on an asyncio loop."""

import _thread
import asyncio
import functools
import threading
import time

import nacre
import pytest

WAIT = 30  # Seconds. Only a failing test waits this long.


def on_a_loop(test):
    @functools.wraps(test)
    def run(*args, **keywords):
        asyncio.run(asyncio.wait_for(test(*args, **keywords), WAIT))

    return run


class Hang:
    def __init__(self):
        self.entered, self.cancelled = asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self.entered.set()
        try:
            await asyncio.sleep(3600)
        except asyncio.CancelledError:
            self.cancelled.set()
            raise


@on_a_loop
async def test_handlers_overlap_and_async_ones_run_on_the_callers_loop():
    loop, tasks, threads = asyncio.get_running_loop(), asyncio.Barrier(3), threading.Barrier(3, timeout=WAIT)

    async def meet():
        await tasks.wait()
        return asyncio.get_running_loop() is loop

    def plain():
        threads.wait()
        return asyncio._get_running_loop() is None

    async with nacre.Sandbox({"meet": meet, "plain": plain, "wrapped": lambda n=0: meet()}) as box:
        result = await box.js_async("await Promise.all([meet(), meet(), wrapped(), plain(), plain(), plain()])")
    assert result.value == [True] * 6


@pytest.mark.parametrize(
    "script", ["for (;;) {}", "for (;;) console.log(1)", "for (;;) await tools.missing().catch(() => 0)"]
)
@on_a_loop
async def test_the_loop_goes_on_during_a_run(script):
    box = nacre.Sandbox(limits={"cpu_ms": None, "tool_calls": None})
    running = asyncio.create_task(box.js_async(script, on_output=lambda _: None))
    for _ in range(5):
        await asyncio.sleep(0.002)
    box.cancel()
    assert (await running).status == "cancelled"


@pytest.mark.parametrize("rest", ["", "await new Promise(r => setTimeout(r, 1)); for (;;) {}"])
@on_a_loop
async def test_cancelling_the_task(rest):
    hang = Hang()
    box = nacre.Sandbox({"hang": hang}, files={"kept": "1"})
    running = asyncio.create_task(box.js_async(f"hang(); {rest}"))
    await hang.entered.wait()
    await asyncio.sleep(0.01)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert hang.cancelled.is_set()
    assert (await box.js_async("await fs.readFile('kept', 'utf8')")).value == "1"


@on_a_loop
async def test_cancel_wakes_a_waiting_run():
    hang = Hang()
    box = nacre.Sandbox({"hang": hang})

    async def run():
        return (await box.js_async("await hang()")).status, hang.cancelled.is_set()

    running = asyncio.create_task(run())
    await hang.entered.wait()
    await asyncio.to_thread(box.cancel)
    assert await running == ("cancelled", True)


@on_a_loop
async def test_tool_ms_cancels_a_handler_while_the_run_goes_on():
    hang = Hang()

    async def noticed():
        return await hang.cancelled.wait()

    box = nacre.Sandbox({"hang": hang, "noticed": noticed}, limits={"tool_ms": 300})
    assert (await box.js_async("await hang().catch(() => noticed())")).value is True


@on_a_loop
async def test_a_thousand_waiting_runs_need_few_threads():
    everyone, before, most = asyncio.Barrier(1000), _thread._count(), []

    async def meet():
        await everyone.wait()
        most.append(_thread._count())

    results = await asyncio.gather(*(nacre.Sandbox([meet]).js_async("await meet()") for _ in range(1000)))
    assert all(result.ok for result in results)
    assert max(most) - before < 500


@on_a_loop
async def test_runs_take_turns_in_order():
    box = nacre.Sandbox({"pause": lambda: time.sleep(0.001)})
    box.js("var order = []")
    runs = [asyncio.create_task(box.js_async(f"await pause(); order.push({n})")) for n in range(5)]
    await asyncio.sleep(0)
    with pytest.raises(nacre.Error, match="this thread has a run"):
        box.js("1")
    runs[2].cancel()
    await asyncio.wait(runs)
    assert box.js("order").value == [0, 1, 3, 4]


@on_a_loop
async def test_a_handler_cannot_re_enter():
    async def again(_=None):
        await box.js_async("1")

    box = nacre.Sandbox([again])
    assert "cannot start a run" in (await box.js_async("await again()")).error.message
    with pytest.raises(nacre.Error, match="cannot start a run"):
        await box.js_async("console.log(1)", on_output=again)


@on_a_loop
async def test_async_on_output():
    pieces, box = asyncio.Queue(), nacre.Sandbox()
    await box.js_async("console.log('é')", on_output=pieces.put)
    assert pieces.get_nowait() == "é\n"
    with pytest.raises(nacre.ConfigError, match="js_async"):
        box.js("console.log(1)", on_output=pieces.put)


@on_a_loop
async def test_command_tools():
    box = nacre.Sandbox({"echo": {"command": ["cat"]}}, grants=[{"tool": "echo"}])
    assert (await box.js_async("await tools.echo({a: 1})")).value == {"a": 1}
