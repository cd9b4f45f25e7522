from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import Any, Literal, TypeAlias, final

from ._result import Result
from ._tools import Tool

VERSION: str
JS: int
SH: int
RESUME: int  # in place of a language

class Error(Exception):
    result: Result | None  # of a run that ended, but could not be published

class ConfigError(Error): ...

class StaleRevision(Error):
    revision: str  # keeps the work

class WorkspaceLocked(Error):
    revision: str | None

@final
class Call:
    id: int
    tool: str
    has_followers: bool
    cancelled: bool
    answered: bool
    def answer(self, value: object, /) -> None: ...
    def fail(self, message: bytes, /) -> None: ...

@final
class Approval:
    id: int
    tool: str
    args: bytes
    fingerprint: str
    is_open: bool
    def answer(self, store: bytes, verdict: int, scope: int, where: bytes, expiry: int, reason: bytes, /) -> None: ...
    def recall(self, store: bytes, /) -> bool: ...

@final
class Sink:
    # Gives the events since the last time, one to a line, and how many did not fit.
    def take(self) -> tuple[bytes, int]: ...
    # Raises if the audit file has failed.
    def check(self) -> None: ...

@final
class Done:
    status: int
    exit_code: int
    out: bytes
    err: bytes
    json: bytes
    has_value: bool
    truncated: bool
    state_lost: bool
    error: tuple[str, str, int] | None
    calls: list[tuple[str, int]]
    pending: bytes
    usage: tuple[float, float, int, int]
    text: str

# An int is the nanoseconds for which the run can do nothing. None means that another thread has ended the run.
Event: TypeAlias = Call | Approval | Done | tuple[Literal["stdout", "stderr"], bytes] | int | None

@final
class Box:
    def start(
        self,
        run: int,
        language: int,
        code: bytes,
        stdin: bytes,
        fresh: bool,
        output: bool,
        can_ask: bool,
        saveable: bool,
        trace: bytes,
        /,
    ) -> None: ...
    def advance(self, run: int, duration_ns: int, may_sleep: bool, /) -> Event: ...
    # Serves calls to plain handlers for as long as they come one at a time, and gives the first other event. Each is in
    # `serving` meanwhile. If another thread takes it out, that thread drives on, and this gives False.
    def serve(
        self,
        run: int,
        duration_ns: int,
        first: Call,
        tools: dict[str, Tool],
        context: Context,
        serving: set[Call],
        start_task: Callable[[Call, Context, Awaitable[object]], object],
        /,
    ) -> Event: ...
    def abort(self, run: int, /) -> None: ...
    def has_dispatched(self) -> bool: ...
    def cancel(self) -> None: ...
    def close(self) -> None: ...
    def fork(self) -> Box: ...
    def child(self, policy: bytes, folder: bytes, read_only: bool, /) -> Box: ...
    def save(self, key: bytes, /) -> bytes: ...
    def load(self, data: bytes, key: bytes, /) -> None: ...
    def suspension(self) -> dict[str, Any] | None: ...
    def open_workspace(self, url: bytes, settings: bytes, /) -> None: ...
    def commit(self, name: bytes, /) -> str | None: ...
    def finish_run(self, status: int, /) -> str | None: ...
    def add_tool(self, name: bytes, description: bytes, takes: bytes, gives: bytes, granted: bool, /) -> None: ...
    def validate(self) -> None: ...
    def audit(self, file: bytes, has_queue: bool, capture_content: bool, /) -> Sink: ...
    def check(self, tool: bytes, args: bytes, /) -> dict[str, Any]: ...
    def tools(self) -> list[dict[str, Any]]: ...
    def describe(self) -> str: ...
    def changes(self) -> dict[str, list[str]]: ...
    def read_file(self, path: bytes, /) -> bytes | None: ...
    def list_files(self, folder: bytes, /) -> bytes | None: ...
    def write_file(self, path: bytes, data: bytes, /) -> None: ...
    def furnish(self, path: bytes, data: bytes, /) -> None: ...
    def remove_file(self, path: bytes, /) -> bool: ...

# With a file's name, even an empty one, the text is a configuration and may define tools.
def open_box(policy: bytes, file: bytes = ..., is_trial: bool = ..., /) -> Box: ...
def encode(value: object, /) -> bytes: ...
def decode(json: bytes, /) -> Any: ...

# Runs the handler, in a context of the call's own. If it gives an awaitable, the call is still unanswered.
def invoke(tool: Tool, call: Call, caught: type[BaseException] = ..., /) -> Awaitable[object] | None: ...
