"""A run on an asyncio loop. It computes on the loop only for a moment, and holds no thread while it waits."""

from __future__ import annotations

import asyncio
import inspect
import os
import time
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING

from ._native import Approval, Call, Done
from ._output import Output, OutputDecoder
from ._result import Result
from ._run import HANDLERS_PER_RUN, TICK_NS, Run, enclosing
from ._tasks import Tasks, post
from ._workers import Lane, spawn

if TYPE_CHECKING:
    from ._native import Event
    from ._sandbox import Sandbox
    from ._values import Data

ON_LOOP_NS = 100_000
OFF_LOOP_NS = 5_000_000
YIELD_SECONDS = 0.0005
LONGEST_SLEEP_SECONDS = 3600

_handlers = Lane.for_process(256)
_computing = Lane.for_process(len(os.sched_getaffinity(0)) + 1)


class _Slice:
    """Work on another thread, whose outcome is a future."""

    def __init__(self, work: Callable[[], Event]) -> None:
        self._work = work
        self.future: asyncio.Future[Event] = asyncio.get_running_loop().create_future()

    @property
    def cancelled(self) -> bool:
        return self.future.cancelled()

    def __call__(self) -> None:
        try:
            settle = partial(self.future.set_result, self._work())
        except Exception as problem:
            settle = partial(self.future.set_exception, problem)
        post(self.future.get_loop(), lambda: self.future.done() or settle())


class AsyncRun(Run):
    blocks_thread = False

    def __init__(self, sandbox: Sandbox, on_output: Callable[[Output], object] | None, trace_id: str | None) -> None:
        super().__init__(sandbox, on_output, trace_id)
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._yielded_at = time.monotonic()
        if self.events:
            self.events.loop = self._loop

    def wake(self) -> None:
        post(self._loop, self._woken.set)

    def open_tasks(self) -> Tasks:
        return Tasks(self._loop, self._woken.set)

    def loop(self) -> asyncio.AbstractEventLoop:
        return self._loop

    def open_lane(self) -> Lane:
        # A run inside a handler must not wait for the places that such handlers hold.
        return Lane(HANDLERS_PER_RUN, None if enclosing.get() else _handlers)

    def serve_and_wake(self, call: Call, context: Context) -> None:
        self.serve(call, context)
        self.wake()

    async def execute(self, language: int, code: str, stdin: Data, fresh: bool) -> Result:
        try:
            self.queue.append(self)
            self.check_can_wait()
            while self.queue[0] is not self:
                await self._sleep(LONGEST_SLEEP_SECONDS)
            self.start(language, code, stdin, fresh)
            done = await self._drive()
            if self.publishes:
                await self._on_thread(partial(self.publish, done))
        except asyncio.CancelledError:
            await self._abort()
            raise
        finally:
            self.finish()
            delivered = self._loop.create_future()
            grace = self.end_audit(partial(post, self._loop, partial(delivered.set_result, None))) if self.events else 0
        if grace:
            await asyncio.wait([delivered], timeout=grace)
        if self.tasks and self.tasks.has_cancelled:
            await asyncio.sleep(0)  # Handlers see their cancellation before the caller sees the result.
        return Result(done)

    async def _abort(self) -> None:
        """A script has a few milliseconds to stop, which the loop should not wait for."""
        await self._on_thread(partial(self.box.abort, self.number))
        self.review(is_over=True)
        await asyncio.sleep(0)

    async def _drive(self) -> Done:
        decoder = OutputDecoder()
        while True:
            event = await self._next_event()
            self.review()
            if isinstance(event, Done):
                await self._emit(decoder.finish())
                return event
            if isinstance(event, Call):
                self.dispatch(event)
            elif isinstance(event, Approval):
                self.ask(event)
            elif isinstance(event, tuple):
                await self._emit(decoder.feed(*event))
            elif event:
                await self._sleep(event / 1e9)

    async def _next_event(self) -> Event:
        if time.monotonic() - self._yielded_at > YIELD_SECONDS:
            await asyncio.sleep(0)
            self._yielded_at = time.monotonic()
        self._woken.clear()
        # A read of a workspace's file waits for the store, which neither the loop nor the computing threads should.
        event = 0 if self.may_fetch else self.box.advance(self.number, ON_LOOP_NS, False)
        while event == 0:
            piece = _Slice(partial(self.box.advance, self.number, OFF_LOOP_NS, False))
            if self.may_fetch:
                spawn(piece)
            else:
                _computing.submit(piece, piece)
            event = await piece.future
            self.review()
        if isinstance(event, int) and self.box.has_dispatched():
            # A command tool's answer wakes only a thread that waits in the library.
            return await self._on_thread(partial(self.box.advance, self.number, TICK_NS, True))
        return event

    def _on_thread(self, work: Callable[[], Event]) -> asyncio.Future[Event]:
        piece = _Slice(work)
        spawn(piece)
        return piece.future

    async def _sleep(self, seconds: float) -> None:
        timer = self._loop.call_later(min(seconds, LONGEST_SLEEP_SECONDS), self._woken.set)
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
        self._woken.clear()

    async def _emit(self, pieces: list[Output]) -> None:
        for piece in pieces:
            assert self.on_output is not None
            # A run that on_output started in this sandbox would wait for ever, so it counts as a handler.
            token = enclosing.set((*enclosing.get(), self.number))
            try:
                if inspect.isawaitable(outcome := self.on_output(piece)):
                    await outcome
            finally:
                enclosing.reset(token)
