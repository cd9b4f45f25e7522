"""Audit events, handed to `on_event` in order by another thread, so that no run waits for it or fails with it."""

from __future__ import annotations

import atexit
import inspect
import logging
import os
import threading
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from . import _workers
from ._native import Error, Sink, decode

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

POLL_SECONDS = 0.02
# How long the end of a run, and of the process, waits for a sink that has been keeping up.
GRACE_SECONDS = 0.05
EXIT_SECONDS = 1.0
# A sink that takes this long over one event is reported, once.
SLOW_SECONDS = 1.0

_log = logging.getLogger("nacre")
_pumping: set[Events] = set()


class Events:
    def __init__(
        self,
        sink: Sink,
        on_event: Callable[[dict[str, Any]], object] | None,
        on_error: Callable[[BaseException], object] | None,
    ) -> None:
        self._sink = sink
        self._on_event = on_event
        self._on_error = on_error
        self._has_reported_file = self._has_reported_delay = self._has_warned = False
        self.loop: AbstractEventLoop | None = None  # of the latest async run
        self._reset()

    def _reset(self) -> None:
        self._forks = _workers.forks
        self._lock = threading.RLock()
        self._nudge = _workers.Signal()
        self._runs = self._unserved = 0
        self._delivering_since: float | None = None
        self._waiters: list[Callable[[], object]] = []

    def begin_run(self) -> None:
        if self._forks != _workers.forks:
            self._reset()
        with self._lock:
            self._runs += 1
            if self._on_event is not None and self not in _pumping:
                _pumping.add(self)
                _workers.spawn(self._pump)

    def end_run(self, on_delivered: Callable[[], object]) -> bool:
        """Returns whether `on_delivered` is worth waiting for."""
        self._check_file()
        self._check_delay()
        with self._lock:
            self._runs -= 1
            if self._on_event is None:
                return False
            self._waiters.append(on_delivered)
            self._unserved += 1
            is_keeping_up = self._unserved == 1
        self._nudge.set()
        return is_keeping_up

    def _check_file(self) -> None:
        try:
            self._sink.check()
        except Error as problem:
            if not self._has_reported_file:
                self._has_reported_file = True
                self._report_aside(problem)

    def _check_delay(self) -> None:
        since = self._delivering_since
        if since is not None and time.monotonic() - since >= SLOW_SECONDS and not self._has_reported_delay:
            self._has_reported_delay = True
            self._report_aside(
                Error(f"on_event has taken over {SLOW_SECONDS:g} s with one event; later ones are queued")
            )

    def _report_aside(self, problem: BaseException) -> None:
        """The run's thread must not wait for on_event_error either."""
        _workers.spawn(lambda: self._report(problem))

    def _pump(self) -> None:
        while True:
            with self._lock:
                waiters, self._waiters = self._waiters, []
            lines, dropped = self._sink.take()
            for line in lines.splitlines():
                self._deliver(line)
            if dropped:
                self._report(Error(f"{dropped} audit events were dropped, because on_event is too slow"))
            with self._lock:
                self._unserved -= len(waiters)
                is_done = not self._runs and not self._waiters
                if is_done:
                    _pumping.discard(self)
            for waiter in waiters:
                waiter()
            if is_done:
                return
            self._nudge.wait(POLL_SECONDS)

    def _deliver(self, line: bytes) -> None:
        assert self._on_event is not None
        self._delivering_since = time.monotonic()
        try:
            if inspect.isawaitable(outcome := self._on_event(decode(line))):
                self._wait_for(outcome)
        except BaseException as problem:
            self._report(problem)
        self._check_delay()
        self._delivering_since = None

    def _wait_for(self, outcome: Awaitable[object]) -> None:
        import asyncio
        from concurrent.futures import wait

        from ._tasks import background_loop

        async def finish() -> None:
            await outcome

        loop = self.loop if self.loop and self.loop.is_running() else background_loop(0)
        task = asyncio.run_coroutine_threadsafe(finish(), loop)
        while not wait([task], POLL_SECONDS).done and not task.cancelled():
            if loop.is_closed():
                raise Error("the event loop closed before on_event had finished")
        task.result()

    def _report(self, problem: BaseException) -> None:
        if self._on_error is not None:
            try:
                self._on_error(problem)
                return
            except BaseException as another:
                problem = another
        level = logging.DEBUG if self._has_warned and not isinstance(problem, Error) else logging.WARNING
        self._has_warned = True
        _log.log(level, "audit events are not being recorded as they come", exc_info=problem)


@atexit.register
def _finish() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    while any(not events._runs for events in tuple(_pumping)) and time.monotonic() < deadline:
        time.sleep(0.002)


os.register_at_fork(after_in_child=_pumping.clear)
