"""The rest of python/native/serve.c: answering for a handler. Whatever the handler does fails that call alone."""

from __future__ import annotations

import sys
from contextvars import ContextVar

from ._native import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import Call

_current: ContextVar[Call] = ContextVar("nacre.call")
set_current = _current.set


class CallContext:
    """The call that a handler is serving. Any thread may read it."""

    __slots__ = ("_call",)

    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def id(self) -> int:
        """A number that no other call of the same sandbox has."""
        return self._call.id

    @property
    def tool(self) -> str:
        return self._call.tool

    @property
    def cancelled(self) -> bool:
        """True once nobody waits for the answer, because the run ended or tool_ms passed."""
        return self._call.cancelled


def current_call() -> CallContext:
    """Inside a handler, gives its call. Elsewhere, raises nacre.Error."""
    try:
        return CallContext(_current.get())
    except LookupError:
        raise Error("current_call() works only inside a tool's handler") from None


def settle(call: Call, value: object) -> object:
    """Answers with what a handler returned, unless that is an awaitable, which it gives back."""
    if hasattr(type(value), "__await__"):
        return value
    answer(call, value)
    return None


def answer(call: Call, value: object) -> None:
    try:
        call.answer(value)
    except Exception as problem:
        refuse_result(call, problem)


def refuse_result(call: Call, problem: Exception) -> None:
    call.fail(f"the result of {call.tool} is not JSON: {_explain(problem)}".encode(errors="replace"))


def fail(call: Call, problem: BaseException) -> None:
    """The script sees the exception's type and message. The traceback is for the host's log alone."""
    if logging := sys.modules.get("logging"):
        logging.getLogger("nacre").debug("the handler of %s raised", call.tool, exc_info=problem)
    name, message = type(problem).__name__, _explain(problem)
    call.fail((f"{name}: {message}" if message else name).encode(errors="replace"))


def _explain(problem: BaseException) -> str:
    try:
        return str(problem)
    except Exception:
        return ""
