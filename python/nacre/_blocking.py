"""A run that blocks its caller.

The caller's thread drives the run, and must stay free to enforce limits and take signals, so it never calls a
handler. But a hand-off to another thread costs ten times as much as a call. So at a lone call the caller lends the
driving to a worker, which serves that call and those after it by itself. The worker gives the driving back at any
other event, and the caller takes it back if a handler is slow.
"""

from __future__ import annotations

from types import CoroutineType

from ._native import Approval, Call, ConfigError, Done
from ._output import OutputDecoder
from ._result import Result
from ._run import TICK_NS, Run, enclosing
from ._workers import Signal, spawn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from ._native import Event
    from ._output import Output
    from ._tasks import Tasks
    from ._values import Data

# A handler that holds up the driving for this long, or at most twice this, is left to finish alone.
PATIENCE_SECONDS = 0.002


class BlockingRun(Run):
    blocks_thread = True
    _turn: Signal | None = None

    def wake(self) -> None:
        if self._turn:
            self._turn.set()

    def open_tasks(self) -> Tasks:
        from ._tasks import Tasks, background_loop

        return Tasks(background_loop(len(enclosing.get())), None)

    def loop(self) -> AbstractEventLoop:
        from ._tasks import background_loop

        return background_loop(len(enclosing.get()))

    def execute(self, language: int, code: str, stdin: Data, fresh: bool) -> Result:
        try:
            self.queue.append(self)
            if self.queue[0] is not self:
                self._wait_for_turn()
            self.start(language, code, stdin, fresh)
            done = self._drive()
            if self.publishes:
                self.publish(done)
            return Result(done)
        finally:
            self.finish()
            if self.events:
                delivered = Signal()
                delivered.wait(self.end_audit(delivered.set))

    def _wait_for_turn(self) -> None:
        self._turn = Signal()
        self.check_can_wait()
        while self.queue[0] is not self:
            self._turn.wait()

    def _drive(self) -> Done:
        decoder = OutputDecoder() if self.on_output is not None else None
        while True:
            event = self.box.advance(self.number, TICK_NS, True)
            if isinstance(event, Call) and self.is_lone(event):
                event = _Loan(self).supervise(event)
            if isinstance(event, Done):
                if decoder:
                    self._emit(decoder.finish())
                return event
            if isinstance(event, Call):
                self.dispatch(event)
            elif isinstance(event, Approval):
                self.ask(event)
            elif decoder and isinstance(event, tuple):
                self._emit(decoder.feed(*event))
            self.review()

    def is_lone(self, call: Call) -> bool:
        """Whether this is a call to a plain handler, with no other in flight that it would hold up."""
        if call.has_followers or self.inline or self.tools[call.tool].is_async:
            return False
        return not (self.lane and self.lane.active) and not (self.tasks and self.tasks.started)

    def _emit(self, pieces: list[Output]) -> None:
        for piece in pieces:
            assert self.on_output is not None
            outcome = self.on_output(piece)
            if isinstance(outcome, CoroutineType):
                outcome.close()
                raise ConfigError("on_output is async, so it needs an async run, such as js_async()")


class _Loan:
    """One spell of a worker's driving."""

    def __init__(self, run: BlockingRun) -> None:
        self._run = run
        self._ended = Signal()
        self._last: Event | BaseException = 0
        # The call being served. Whoever removes it drives next; that step is atomic.
        self._serving: set[Call] = set()

    def supervise(self, call: Call) -> Event:
        self._run.new_context()
        spawn(lambda: self._work(call))
        seen: set[Call] = set()
        while not self._ended.wait(PATIENCE_SECONDS):
            if seen and self._claim(seen.pop()):
                return 0
            seen = self._serving.copy()
        if isinstance(self._last, BaseException):
            raise self._last
        return self._last

    def _claim(self, call: Call) -> bool:
        try:
            self._serving.remove(call)
        except KeyError:
            return False
        return True

    def _work(self, call: Call) -> None:
        run = self._run
        try:
            context = run.new_context()
            self._last = run.box.serve(run.number, TICK_NS, call, run.tools, context, self._serving, run.start_task)
        except BaseException as problem:
            self._last = problem
        self._ended.set()
