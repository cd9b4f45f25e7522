"""Threads for handlers. They are daemons, so one that hangs does not hold up the interpreter's exit."""

from __future__ import annotations

import _thread
import os
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    Job = Callable[[], object]

    class Owner(Protocol):
        @property
        def cancelled(self) -> bool: ...


IDLE_SECONDS = 5.0

forks = 0
_idle: list[_Worker] = []


class Signal:
    """Wakes one thread. Cheaper than threading.Event, and safe to set from a signal handler."""

    __slots__ = ("_lock",)

    def __init__(self) -> None:
        self._lock = _thread.allocate_lock()
        self._lock.acquire()

    def set(self) -> None:
        try:
            self._lock.release()
        except RuntimeError:
            return  # It was set already.

    def wait(self, seconds: float = -1) -> bool:
        return self._lock.acquire(True, seconds)


class _Worker:
    def __init__(self, job: Job) -> None:
        self.jobs = [job]
        self.signal = Signal()

    def serve(self) -> None:
        while True:
            self.jobs.pop()()  # An idle worker must hold on to nothing.
            _idle.append(self)
            if not self.signal.wait(IDLE_SECONDS) and self._retire():
                return

    def _retire(self) -> bool:
        try:
            _idle.remove(self)
        except ValueError:  # It has just been picked.
            return not self.signal.wait()
        return True


def spawn(job: Job) -> None:
    """Starts the job at once, on an idle thread or a new one."""
    try:
        worker = _idle.pop()
    except IndexError:
        worker = None
    if worker is None:
        _thread.start_new_thread(_Worker(job).serve, ())
    else:
        worker.jobs.append(job)
        worker.signal.set()


class Lane:
    """Runs a bounded number of jobs at once, in order, each also within the bound of a wider lane if there is one.

    A job whose owner is cancelled is not started, and no longer counts if it was: it may never return.
    """

    def __init__(self, width: int, wider: Lane | None = None) -> None:
        self._width = width
        self._wider = wider
        self._reset()

    def _reset(self) -> None:
        self._lock = _thread.RLock()  # The collector may end a dropped run while it is held.
        self._waiting: deque[tuple[Owner, Job]] = deque()
        self.active: set[Owner] = set()

    @classmethod
    def for_process(cls, width: int) -> Lane:
        lane = cls(width)
        os.register_at_fork(after_in_child=lane._reset)
        return lane

    def submit(self, owner: Owner, job: Job) -> None:
        self._waiting.append((owner, job))
        self._admit()

    def review(self) -> None:
        """Call this when owners may have been cancelled."""
        self._admit()
        if self._wider:
            self._wider.review()

    def _admit(self) -> None:
        while self._waiting and (admitted := self._take()):
            self._start(*admitted)

    def _take(self) -> tuple[Owner, Job] | None:
        with self._lock:
            if len(self.active) >= self._width:
                self.active -= {owner for owner in tuple(self.active) if owner.cancelled}
            while self._waiting and len(self.active) < self._width:
                owner, job = self._waiting.popleft()
                if not owner.cancelled:
                    self.active.add(owner)
                    return owner, job
        return None

    def _start(self, owner: Owner, job: Job) -> None:
        def work() -> None:
            try:
                job()
            finally:
                self.active.discard(owner)
                self._admit()

        if self._wider:
            self._wider.submit(owner, work)
        else:
            spawn(work)


def _forget_threads() -> None:
    global forks  # noqa: PLW0603 - it is a fact about the process
    forks += 1
    _idle.clear()


os.register_at_fork(after_in_child=_forget_threads)
