"""Async handlers, as tasks on the caller's loop or, for a blocking run, on a loop in the background."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import TYPE_CHECKING

from ._calls import answer, fail
from ._native import Call, invoke
from ._workers import spawn

if TYPE_CHECKING:
    from ._tools import Tool

STUCK_SECONDS = 1.0

# A loop holds its tasks weakly, and a cancelled task may outlast its run.
_running: dict[Call, asyncio.Task[None]] = {}
_background: dict[int, asyncio.AbstractEventLoop] = {}
# When a background loop was asked to cancel a task, for as long as it has not done so.
_asked_at: dict[asyncio.AbstractEventLoop, float] = {}
_inherited: list[object] = []


def post(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with contextlib.suppress(RuntimeError):  # The loop is closed, and its runs with it.
        loop.call_soon_threadsafe(callback, context=Context())


def background_loop(depth: int) -> asyncio.AbstractEventLoop:
    """Blocking runs share a loop, so that handlers can share clients and locks from run to run.

    A run inside a handler gets the loop for its depth, as it may be blocking the one above. A loop that a handler has
    blocked is replaced.
    """
    loop = _background.get(depth)
    if loop and time.monotonic() - _asked_at.get(loop, float("inf")) > STUCK_SECONDS:
        _background.pop(depth, None)
    elif loop:
        return loop
    new = asyncio.new_event_loop()
    loop = _background.setdefault(depth, new)
    if loop is new:
        spawn(loop.run_forever)
    else:
        new.close()
    return loop


class Tasks:
    """The async calls of one run. Any thread may start one; only the run's caller cancels them."""

    def __init__(self, loop: asyncio.AbstractEventLoop, on_answer: Callable[[], None] | None) -> None:
        self._loop = loop
        self._on_answer = on_answer
        self.started: deque[Call] = deque()
        self.has_cancelled = False

    def start(self, tool: Tool, call: Call, context: Context, awaitable: Awaitable[object] | None) -> None:
        def create() -> None:
            task = _running[call] = self._loop.create_task(self._serve(tool, call, awaitable), context=context)
            task.add_done_callback(lambda _: _running.pop(call, None))

        self.started.append(call)
        if asyncio._get_running_loop() is self._loop:
            create()
        else:
            post(self._loop, create)

    async def _serve(self, tool: Tool, call: Call, awaitable: Awaitable[object] | None) -> None:
        if call.cancelled:
            if asyncio.iscoroutine(awaitable):
                awaitable.close()
            return
        try:
            if awaitable is None:
                awaitable = invoke(tool, call)
            if awaitable is not None:
                answer(call, await awaitable)
        except BaseException as problem:
            fail(call, problem)
            # A SystemExit would stop the loop, and so would a KeyboardInterrupt, which only the caller's can get.
            if isinstance(problem, asyncio.CancelledError | GeneratorExit) or (
                self._on_answer and isinstance(problem, KeyboardInterrupt)
            ):
                raise
        finally:
            if self._on_answer:
                self._on_answer()

    def cancel_abandoned(self, is_over: bool) -> None:
        """Calls time out in the order that they were made, so only the oldest need be looked at."""
        while self.started and (is_over or self.started[0].answered or self.started[0].cancelled):
            call = self.started.popleft()
            if not call.answered:
                self.has_cancelled = True
                self._cancel(call)

    def _cancel(self, call: Call) -> None:
        def cancel() -> None:
            _asked_at.pop(self._loop, None)
            if task := _running.get(call):
                task.cancel()

        if asyncio._get_running_loop() is self._loop:
            cancel()
            return
        if self._on_answer is None:
            _asked_at.setdefault(self._loop, time.monotonic())
        post(self._loop, cancel)


def _forget_loops() -> None:
    # Closing the parent's loops would take their descriptors out of an epoll set that the two processes share.
    _inherited.extend([*_background.values(), *_running.values()])
    for table in (_running, _background, _asked_at):
        table.clear()


os.register_at_fork(after_in_child=_forget_loops)
