"""What a run gives back."""

from __future__ import annotations

from ._native import Error, decode

TYPE_CHECKING = False  # Importing typing would take longer than importing this whole package.
if TYPE_CHECKING:
    from typing import Any, Literal

    from ._decisions import ApprovalRequest
    from ._native import Done

    Status = Literal["ok", "error", "limit", "cancelled", "suspended"]
    Outcome = Literal["ok", "failed", "denied", "unknown"]

_STATUSES: tuple[Status, ...] = ("ok", "error", "limit", "cancelled", "suspended")
_OUTCOMES: tuple[Outcome, ...] = ("ok", "failed", "denied", "unknown")
_UNREAD = object()


class _Record:
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))


class Failure(_Record):
    """Why a run failed. `kind` is the exception's name or the limit's, and `line` is in the run's own source."""

    def __init__(self, kind: str, message: str, line: int | None) -> None:
        self.kind = kind
        self.message = message
        self.line = line


class CallRecord(_Record):
    """A call that the script made. The outcome is "unknown" if the run stopped waiting for the handler."""

    def __init__(self, tool: str, outcome: Outcome) -> None:
        self.tool = tool
        self.outcome = outcome


class Usage(_Record):
    """What a run used. `memory_bytes` is the peak."""

    def __init__(self, cpu_ms: float, wall_ms: float, memory_bytes: int, steps: int) -> None:
        self.cpu_ms = cpu_ms
        self.wall_ms = wall_ms
        self.memory_bytes = memory_bytes
        self.steps = steps


class Result:
    """How a run ended. It outlives its sandbox, and can be pickled."""

    __slots__ = ("_done", "_value")

    def __init__(self, done: Done) -> None:
        self._done = done
        self._value: Any = _UNREAD

    @property
    def ok(self) -> bool:
        return self._done.status == 0

    @property
    def status(self) -> Status:
        return _STATUSES[self._done.status]

    @property
    def exit_code(self) -> int:
        """The script's own; 124 after a limit; 130 after a cancel; 75 if suspended."""
        return self._done.exit_code

    @property
    def stdout(self) -> str:
        """With U+FFFD for what is not UTF-8."""
        return self._done.out.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._done.err.decode(errors="replace")

    @property
    def stdout_bytes(self) -> bytes:
        return self._done.out

    @property
    def stderr_bytes(self) -> bytes:
        return self._done.err

    @property
    def has_value(self) -> bool:
        """Tells a value of null from none at all."""
        return self._done.has_value

    @property
    def value(self) -> Any:
        """What the script returned, or else its last expression."""
        if self._value is _UNREAD:
            try:
                self._value = decode(self._done.json or b"null")
            except ValueError as problem:
                raise Error(f"the script's value cannot be read: {problem}") from None
        return self._value

    @property
    def truncated(self) -> bool:
        """Whether the middle of the output was cut, to fit the limit output_bytes."""
        return self._done.truncated

    @property
    def state_lost(self) -> bool:
        """Whether variables from earlier runs are gone. Files never are."""
        return self._done.state_lost

    @property
    def error(self) -> Failure | None:
        error = self._done.error
        return None if error is None else Failure(error[0], error[1], error[2] or None)

    @property
    def calls(self) -> list[CallRecord]:
        return [CallRecord(tool, _OUTCOMES[outcome]) for tool, outcome in self._done.calls]

    @property
    def pending(self) -> list[ApprovalRequest]:
        """The calls that a suspended run waits to have approved."""
        from ._decisions import ApprovalRequest

        return [ApprovalRequest(**call) for call in decode(self._done.pending)]

    @property
    def usage(self) -> Usage:
        return Usage(*self._done.usage)

    def text(self) -> str:
        """What to show the model: output, value, error and, after a failure, the calls that had effects."""
        return self._done.text

    def __repr__(self) -> str:
        text = self.text()
        return f"<nacre.Result {self.status}: {text[:200]!r}{'...' if len(text) > 200 else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from types import SimpleNamespace

        fields = {name: getattr(self._done, name) for name in dir(self._done) if not name.startswith("_")}
        return Result, (SimpleNamespace(**fields),)
