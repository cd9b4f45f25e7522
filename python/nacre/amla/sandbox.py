"""Amla's Sandbox: JavaScript and shell, with tools under capabilities."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from .audit import AuditCollector, AuditConfig, AuditEntry
from .capabilities import ToolCallCap
from .capabilities._where import PREFIX
from .runtime.wasm import OnOutput, Runtime, RuntimeConfig, ToolHandler, verify_token
from .tools.definition import ToolDefinition

__all__ = ["Sandbox", "ToolDefinition", "ToolHandler"]


class _LeftOut(list[ToolCallCap]):
    """Tells capabilities that were not given from an empty list of them."""


@dataclass
class Sandbox:
    """Runs code that may call tools. Files, budgets and audit entries last from run to run; globals do not.

    Attributes:
        pca: A token signed by one of `trusted_authorities`. If there is one, a call needs both it and a capability.
        capabilities: What may be called. If they and the token are left out, exactly `tools` may be.
        tool_handler: A function of the method, without "mcp:", and the parameters. It gives a JSON value.
        wasm_path: Must exist if it is given, but is not used.
        limits: Nacre's own, such as {"cpu_ms": 2000}.
    """

    pca: bytes = b""
    tools: list[ToolDefinition] = field(default_factory=list)
    capabilities: list[ToolCallCap] = field(default_factory=_LeftOut)
    trusted_authorities: list[str] = field(default_factory=list)
    tool_handler: ToolHandler | None = None
    wasm_path: Path | None = None
    audit_config: AuditConfig | None = None
    limits: Mapping[str, int | None] | None = field(default=None, kw_only=True, repr=False)
    _runtime: Runtime | None = field(default=None, init=False, repr=False)
    _audit_collector: AuditCollector | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.capabilities, _LeftOut):
            self.capabilities = [] if self.pca else [_just(tool) for tool in self.tools]
        handle = _handler_of(weakref.proxy(self))
        config = RuntimeConfig(
            self.wasm_path, self.pca, self.trusted_authorities, self.capabilities, handle, limits=self.limits
        )
        runtime = Runtime.__new__(Runtime)
        runtime._open(config, self.tools, verify_token(config) if self.pca or self.trusted_authorities else None)
        self._runtime = runtime
        if self.audit_config is not None:
            self._audit_collector = AuditCollector(self.audit_config)
            runtime.set_audit_collector(self._audit_collector)

    def execute(self, code: str, on_output: OnOutput | None = None, stdin: str | bytes | None = None) -> str:
        """Runs JavaScript as the body of an async function, and gives its standard output.

        A script's own errors and refused calls go to `last_stderr`. As in Amla, `stdin` is run in place of `code`.
        """
        return self._open_runtime()._run_js(source_of(code, stdin), on_output).stdout

    async def execute_async(
        self, code: str, on_output: OnOutput | None = None, stdin: str | bytes | None = None
    ) -> str:
        """Like execute(), and the handler may be async."""
        return (await self._open_runtime()._run_js_async(source_of(code, stdin), on_output)).stdout

    def shell(self, command: str, stdin: str | bytes | None = None) -> str:
        """Runs a shell script with that input, and gives its standard output."""
        return self._open_runtime().execute(command, stdin=stdin)

    def can_call(self, method: str, params: dict[str, Any] | None = None) -> bool:
        """Whether a capability with calls left allows this. Nothing is spent."""
        return self._runtime is not None and self._runtime.can_call(method, params)

    @property
    def last_stderr(self) -> str:
        return self._runtime.last_stderr if self._runtime else ""

    def get_capabilities(self) -> list[ToolCallCap]:
        return list(self.capabilities)

    def get_remaining_calls(self, capability_key: str) -> int | None:
        """Gives None if the key is unknown or has no limit."""
        return self._runtime.get_remaining_calls(capability_key) if self._runtime else None

    def get_call_counts(self) -> dict[str, int]:
        """The calls that are left, by key, for the capabilities that have a limit."""
        return self._runtime.get_call_counts() if self._runtime else {}

    @property
    def audit_collector(self) -> AuditCollector | None:
        return self._audit_collector

    def get_audit_entries(self, entry_type: str | None = None, since: datetime | None = None) -> Iterator[AuditEntry]:
        """The entries of that type, from that time on. There are none without `audit_config`."""
        if self._audit_collector is not None:
            yield from self._audit_collector.get_entries(entry_type, since)

    def _open_runtime(self) -> Runtime:
        if self._runtime is None:
            raise RuntimeError("Sandbox not initialized")
        return self._runtime

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        runtime, self._runtime = self._runtime, None
        if runtime is not None:
            runtime._gate.sandbox.close()
        if self._audit_collector is not None:
            self._audit_collector.close()


def source_of(code: str, stdin: str | bytes | None) -> str:
    return code if stdin is None else stdin if isinstance(stdin, str) else stdin.decode(errors="replace")


def _just(tool: ToolDefinition) -> ToolCallCap:
    if not {"*", "**"}.isdisjoint(tool.name.split("/")):
        raise ValueError(f"{tool.name!r} cannot be a tool's name, as it is a pattern")
    return ToolCallCap(tool.name)


def _handler_of(sandbox: Sandbox) -> ToolHandler:
    """The attribute is read at each call, because programs assign to it."""

    def handle(method: str, params: dict[str, Any]) -> Any:
        if sandbox.tool_handler is None:
            raise LookupError(f"No handler for tool call: {method}")
        return sandbox.tool_handler(method.removeprefix(PREFIX), params)

    return handle
