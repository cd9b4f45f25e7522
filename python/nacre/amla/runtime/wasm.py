"""Amla's Runtime, over a Nacre sandbox."""

from __future__ import annotations

import json
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

from ... import _native
from ..._output import Output
from ..._result import Result
from .. import auth
from ..audit import AuditCollector, AuditEntry
from ..capabilities import METHOD_CAPABILITY_TYPE, TOOL_CALL_CAP_TYPE, ToolCallCap
from ..tools.definition import ToolDefinition
from ._files import furnish
from ._gate import Command, Gate, current_command

SyncToolHandler = Callable[[str, dict[str, Any]], Any]
AsyncToolHandler = Callable[[str, dict[str, Any]], Awaitable[Any]]
ToolHandler = SyncToolHandler | AsyncToolHandler
OnOutput = Callable[[str], None]

OUTPUT_BUFFER_SIZE = 8192
TOOL_RESULT_CHUNK_SIZE = 2048
MAX_TOOL_RESULT_SIZE = 10 << 20


class RuntimeError(Exception):
    """A runtime cannot be made, or had to stop a command. As in Amla, it is unrelated to the built-in one."""


class RuntimeStatus(Enum):
    RUNNING = "running"
    ALL_BLOCKED = "all_blocked"
    ALL_DONE = "all_done"
    ERROR = "error"
    PANIC = "panic"


class AuditCollectorProtocol(Protocol):
    def drain_from_runtime(self, runtime: Runtime) -> list[AuditEntry]: ...


@dataclass
class RuntimeConfig:
    """What a Runtime is made from.

    Attributes:
        wasm_path: Must exist if it is given, but is not used.
        pca_bytes: A token signed by one of `trusted_authorities`. A call needs both it and a capability.
        tools_json: A list of what ToolDefinition.to_dict() gives.
        max_steps: The most tool calls of one command. A refusal counts as two.
        output_buffer_size, tool_result_chunk_size: Not used, as nothing is sent in chunks.
        limits: Nacre's own, such as {"cpu_ms": 2000}.
    """

    wasm_path: Path | None = None
    pca_bytes: bytes = b""
    trusted_authorities: list[str] = field(default_factory=list)
    capabilities: list[ToolCallCap] = field(default_factory=list)
    tool_handler: ToolHandler | None = None
    tools_json: str = "[]"
    max_steps: int = 10000
    output_buffer_size: int = OUTPUT_BUFFER_SIZE
    tool_result_chunk_size: int = TOOL_RESULT_CHUNK_SIZE
    max_tool_result_size: int = MAX_TOOL_RESULT_SIZE
    limits: Mapping[str, int | None] | None = field(default=None, kw_only=True, repr=False)


class Runtime:
    """Runs shell lines. Files and budgets last from one to the next; variables and the working folder do not."""

    def __init__(self, config: RuntimeConfig) -> None:
        self._open(config, _parse_tools(config.tools_json), verify_token(config))

    @classmethod
    def for_testing(
        cls,
        capabilities: list[str] | None = None,
        tool_handler: ToolHandler | None = None,
        tools_json: str = "[]",
        wasm_path: Path | None = None,
        max_steps: int = 10000,
    ) -> Runtime:
        """Signs its own token, for patterns such as "tool_call:stripe/**". If they are left out, all is allowed."""
        authority = auth.EphemeralAuthority()
        token, trusted = authority.create_pca(capabilities).to_cbor(), [authority.public_key_hex()]
        granted = [ToolCallCap(pattern) for pattern in auth.patterns_of(capabilities)]
        return cls(RuntimeConfig(wasm_path, token, trusted, granted, tool_handler, tools_json, max_steps))

    def _open(self, config: RuntimeConfig, tools: list[ToolDefinition], claims: auth.Claims | None) -> None:
        if config.wasm_path is not None and not Path(config.wasm_path).exists():
            raise RuntimeError(f"WASM file not found: {config.wasm_path}. Nacre needs none, so leave wasm_path out.")
        self._config = config
        self._audit_collector: AuditCollectorProtocol | None = None
        self._last: Result | None = None
        self._last_stderr = ""
        try:
            self._gate = Gate(config, tools, claims)
        except _native.ConfigError as problem:
            raise RuntimeError(f"Failed to create runtime: {problem}") from None
        furnish(self._gate.sandbox, self._gate.catalog)

    def execute(self, command: str, on_output: OnOutput | None = None, stdin: str | bytes | None = None) -> str:
        """Runs a shell line and gives its standard output, which `on_output` also gets as it is written."""
        with self._command(_checked(command), False):
            run = self._gate.sandbox.sh
            return self._finish(run(command, stdin=stdin or b"", fresh=True, on_output=_lines_to(on_output))).stdout

    async def execute_async(
        self, command: str, on_output: OnOutput | None = None, stdin: str | bytes | None = None
    ) -> str:
        """Like execute(), and the handler may be async."""
        with self._command(_checked(command), True):
            run = self._gate.sandbox.sh_async(command, stdin=stdin or b"", fresh=True, on_output=_lines_to(on_output))
            return self._finish(await run).stdout

    def _run_js(self, code: str, on_output: OnOutput | None) -> Result:
        with self._command(f"node -e {code}", False):
            return self._finish(self._gate.sandbox.js(_script(code), fresh=True, on_output=_lines_to(on_output)))

    async def _run_js_async(self, code: str, on_output: OnOutput | None) -> Result:
        with self._command(f"node -e {code}", True):
            run = self._gate.sandbox.js_async(_script(code), fresh=True, on_output=_lines_to(on_output))
            return self._finish(await run)

    @contextmanager
    def _command(self, text: str, is_async: bool) -> Iterator[None]:
        token = current_command.set(Command(self._gate.log.begin(text), is_async))
        try:
            yield
        finally:
            current_command.reset(token)
            if self._audit_collector is not None:
                self._audit_collector.drain_from_runtime(self)

    def _finish(self, result: Result) -> Result:
        self._gate.settle(current_command.get())
        self._gate.log.end(current_command.get().handle, result)
        self._last, self._last_stderr = result, result.stderr
        if result.status != "limit" or result.error is None:
            return result
        if result.error.kind == "tool_calls":
            raise RuntimeError(f"Execution exceeded maximum steps ({self._config.max_steps}): {result.error.message}")
        if result.error.kind in ("cpu_ms", "wall_ms", "steps"):
            raise RuntimeError(f"Execution exceeded its limit: {result.error.message}")
        # For Amla, running out of memory is the script's own error.
        opening = "InternalError: out of memory" if result.error.kind == "memory_mb" else "Error"
        self._last_stderr += f"{opening}: {result.error.message}\n"
        return result

    @property
    def last_stderr(self) -> str:
        return self._last_stderr

    @property
    def last_exit_code(self) -> int:
        return self._last.exit_code if self._last is not None else 0

    @property
    def last_elapsed_ns(self) -> int | None:
        return int(self._last.usage.wall_ms * 1e6) if self._last is not None else None

    @property
    def last_user_time_ns(self) -> int | None:
        """The last command's CPU time."""
        return int(min(self._last.usage.cpu_ms, self._last.usage.wall_ms) * 1e6) if self._last is not None else None

    @property
    def last_sys_time_ns(self) -> int | None:
        """The rest of its elapsed time."""
        elapsed, user = self.last_elapsed_ns, self.last_user_time_ns
        return None if elapsed is None or user is None else elapsed - user

    def can_call(self, method: str, params: dict[str, Any] | None = None) -> bool:
        """Whether a capability with calls left allows this. Nothing is spent, and the tool's schema is not checked."""
        return self._gate.allows(method, params or {})

    def get_capabilities(self) -> list[ToolCallCap]:
        return list(self._config.capabilities)

    def get_call_counts(self) -> dict[str, int]:
        """The calls that are left, by key, for the capabilities that have a limit. Those with one key are summed."""
        counts: dict[str, int] = {}
        for capability, left in self._gate.remaining():
            if left is not None:
                counts[capability.key()] = counts.get(capability.key(), 0) + left
        return counts

    def get_remaining_calls(self, capability_key: str) -> int | None:
        """Takes a key in the spelling of either version. Gives None if it is unknown or has no limit."""
        counts = [left for key, left in self.get_call_counts().items() if _modern(key) == _modern(capability_key)]
        return sum(counts) if counts else None

    def register_tools(self, tools: list[dict[str, Any]]) -> None:
        """Does nothing, as in Amla: tools are given when the runtime is made."""

    def set_audit_collector(self, collector: Any) -> None:
        """Has its drain_from_runtime() called after each command."""
        self._audit_collector = collector
        captures = isinstance(collector, AuditCollector) and collector._config.capture_binary
        self._gate.log.capture = collector if captures else None

    def _drain_audit_buffer(self) -> str:
        return self._gate.log.take()


def verify_token(config: RuntimeConfig) -> auth.Claims:
    if not config.trusted_authorities:
        raise RuntimeError("No trusted authorities configured. Give trusted_authorities, or use Runtime.for_testing().")
    if not config.pca_bytes:
        raise RuntimeError("No PCA provided. Give one from an EphemeralAuthority, or use Runtime.for_testing().")
    try:
        keys = [auth.parse_key(each) for each in config.trusted_authorities]
    except ValueError as problem:
        raise RuntimeError(f"Failed to set trusted authorities. Check public key format: {problem}") from None
    try:
        return auth.verify(bytes(config.pca_bytes), keys)
    except ValueError as problem:
        advice = "Ensure the PCA is signed by a trusted authority."
        raise RuntimeError(f"Failed to create runtime from PCA: {problem}. {advice}") from None


def _parse_tools(text: str) -> list[ToolDefinition]:
    try:
        return [ToolDefinition.from_dict({"description": "", **each}) for each in json.loads(text)]
    except (KeyError, TypeError, ValueError) as problem:
        raise RuntimeError(f"Failed to create runtime: tools_json is not a list of tools: {problem!r}") from None


def _modern(key: str) -> str:
    return key.replace(f"cap:{METHOD_CAPABILITY_TYPE}:", f"cap:{TOOL_CALL_CAP_TYPE}:", 1)


def _checked(command: str) -> str:
    if not command.strip():
        raise RuntimeError("Failed to create command: it is empty")
    return command


def _script(code: str) -> str:
    """The code begins on the first line, so that errors have its own line numbers."""
    return f"return await require('nacre:amla').run(async () => {{ {code}\n}})"


def _lines_to(on_output: OnOutput | None) -> Callable[[Output], None] | None:
    if on_output is None:
        return None

    def forward(piece: Output) -> None:
        for line in piece.splitlines(keepends=True) if piece.stream == "stdout" else ():
            on_output(str(line))

    return forward


def default_wasm_path() -> Path:
    """Nacre's extension module, which has the guests in it as machine code."""
    return Path(_native.__file__)


def get_precompiled_path(wasm_path: Path) -> Path:
    os.stat(wasm_path)
    return default_wasm_path()


def get_cache_dir() -> Path:
    """Where Amla keeps its compiled module. Nacre puts nothing there."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "amla-sandbox"


def precompile_module(wasm_path: Path | None = None) -> Path:
    """Does nothing, as there is nothing to compile. Gives the file that has the compiled code."""
    return get_precompiled_path(wasm_path or default_wasm_path())
