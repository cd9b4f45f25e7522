"""What blocking and asyncio runs share: their turn in the sandbox, and where their calls go."""

from __future__ import annotations

from _thread import get_ident
from contextvars import ContextVar, copy_context
from itertools import count

from . import _workers
from ._native import ConfigError, Error, invoke
from ._values import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Awaitable, Callable
    from contextvars import Context

    from ._approver import Asking
    from ._native import Approval, Call, Done
    from ._output import Output
    from ._resume import Resumption
    from ._sandbox import Sandbox
    from ._tasks import Tasks
    from ._values import Data

HANDLERS_PER_RUN = 64
# The longest that a driver stays in C, away from signals and from the calls whose time is up.
TICK_NS = 20_000_000

_numbers = count(1)
# The runs whose handlers led to this code, outermost first.
enclosing: ContextVar[tuple[int, ...]] = ContextVar("nacre.runs", default=())


class Run:
    blocks_thread: bool
    lane: _workers.Lane | None = None
    tasks: Tasks | None = None
    _context: Context | None = None
    _asking: Asking | None = None
    _is_audited = False
    resumption: Resumption | None = None

    def __init__(self, sandbox: Sandbox, on_output: Callable[[Output], object] | None, trace_id: str | None) -> None:
        if on_output is not None and not callable(on_output):
            raise ConfigError("on_output must be a function of one argument")
        self.box = sandbox._box
        self.tools = sandbox._tools
        self.inline = sandbox._inline
        self.queue = sandbox._queue
        self.approve = sandbox._approve
        self.store = sandbox._store
        self.publishes, self.may_fetch = sandbox._publishes, sandbox._may_fetch
        self.events = sandbox._events
        self.trace = sandbox._trace if trace_id is None else to_bytes(trace_id, "trace_id")
        self.on_output = on_output
        self.number = next(_numbers)
        self.thread = get_ident()
        self.forks = _workers.forks

    def wake(self) -> None:
        """Has the run look again at its turn and its events. Any thread may call it."""
        raise NotImplementedError

    def open_tasks(self) -> Tasks:
        raise NotImplementedError

    def loop(self) -> AbstractEventLoop:
        """Where async handlers and approvers run."""
        raise NotImplementedError

    def open_lane(self) -> _workers.Lane:
        return _workers.Lane(HANDLERS_PER_RUN)

    def check_can_wait(self) -> None:
        """Refuses to queue behind a run that could not end meanwhile."""
        for other in tuple(self.queue):
            if other is self:
                return
            if other.forks != self.forks:
                raise Error("this sandbox was in use when the process forked; make a new one")
            if other.number in enclosing.get():
                raise Error("a handler cannot start a run in the sandbox that is waiting for it; use another sandbox")
            if other.thread == self.thread and (self.blocks_thread or other.blocks_thread):
                raise Error("this thread has a run under way in the sandbox, so it cannot wait for that run to end")

    def start(self, language: int, code: str, stdin: Data, fresh: bool) -> None:
        if not isinstance(code, str):
            raise ConfigError(f"the code must be a str, not {type(code).__name__}")
        source, data = _encode_source(code), to_bytes(stdin, "stdin")
        can_suspend = self.approve is not None
        can_ask = can_suspend or bool(self.store) or self.resumption is not None
        if self.resumption:
            self.resumption.check_current()
        if self.events:
            self.events.begin_run()
            self._is_audited = True
        streams = self.on_output is not None
        self.box.start(self.number, language, source, data, fresh, streams, can_ask, can_suspend, self.trace)

    def publish(self, done: Done) -> None:
        """Comes before finish(), so that no other run has begun."""
        from ._workspace import publish_run

        publish_run(self.box, done)

    def end_audit(self, on_delivered: Callable[[], object]) -> float:
        """Follows finish(). Gives how many seconds to wait for `on_delivered`."""
        from ._events import GRACE_SECONDS

        assert self.events is not None
        return GRACE_SECONDS if self._is_audited and self.events.end_run(on_delivered) else 0

    def finish(self) -> None:
        try:
            self.box.abort(self.number)
        finally:
            if self in self.queue:
                self.queue.remove(self)
            for successor in self.queue[:1]:
                successor.wake()
            self.review(is_over=True)

    def review(self, is_over: bool = False) -> None:
        """Lets go of the calls that are no longer awaited."""
        if self.tasks:
            self.tasks.cancel_abandoned(is_over)
        if self.lane:
            self.lane.review()
        if is_over and self._asking:
            self._asking.cancel()
            self._asking = None

    def ask(self, approval: Approval) -> None:
        from ._approver import Asking

        self._asking = Asking(self, approval)
        self._asking.start()

    def new_context(self) -> Context:
        """Each call gets a copy of the caller's context. The first is made on the caller's thread."""
        if self._context is None:
            self._context = copy_context()
            self._context.run(enclosing.set, (*enclosing.get(), self.number))
        return self._context.copy()

    def dispatch(self, call: Call) -> None:
        """Sends a call to its handler. Unless `inline` is set, that never waits."""
        context = self.new_context()
        if self.tools[call.tool].is_async:
            self.start_task(call, context, None)
        elif self.inline:
            self.serve(call, context, Exception)  # A KeyboardInterrupt here is meant for the caller.
        else:
            self.lane = self.lane or self.open_lane()
            self.lane.submit(call, lambda: self.serve_and_wake(call, context))

    def serve(self, call: Call, context: Context, caught: type[BaseException] = BaseException) -> None:
        awaitable = context.run(invoke, self.tools[call.tool], call, caught)
        if awaitable is not None:
            self.start_task(call, context, awaitable)

    def serve_and_wake(self, call: Call, context: Context) -> None:
        self.serve(call, context)

    def start_task(self, call: Call, context: Context, awaitable: Awaitable[object] | None) -> None:
        if self.tasks is None:
            # Two workers may be here at once, and must agree.
            vars(self).setdefault("tasks", context.run(self.open_tasks))
        assert self.tasks is not None
        self.tasks.start(self.tools[call.tool], call, context, awaitable)


def _encode_source(code: str) -> bytes:
    """A model's text can hold half of a surrogate pair. That is for the script to get wrong, not for us to raise."""
    try:
        return code.encode()
    except UnicodeEncodeError:
        return code.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
