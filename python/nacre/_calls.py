"""Calling a handler, and answering for it. Whatever the handler does fails that call alone."""

from __future__ import annotations

import sys
from contextvars import ContextVar

from ._native import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable

    from ._native import Call
    from ._tools import Tool

# Looking for an attribute that a type lacks is slow.
_JSON_TYPES = frozenset([type(None), bool, int, float, str, list, dict])
_current: ContextVar[Call] = ContextVar("nacre.call")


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


def invoke(tool: Tool, call: Call, caught: type[BaseException] = BaseException) -> Awaitable[object] | None:
    """Runs the handler, in a context of the call's own. If it gives an awaitable, the call is still unanswered."""
    _current.set(call)
    try:
        value = tool.function(**tool.convert(call.arguments()))
    except caught as problem:
        fail(call, problem)
        return None
    if type(value) not in _JSON_TYPES and hasattr(type(value), "__await__"):
        return value  # type: ignore[no-any-return]
    answer(call, value)
    return None


def answer(call: Call, value: object) -> None:
    try:
        call.answer(value)
    except Exception as problem:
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
