"""The Nacre sandbox behind a runtime. Its gate decides; this serves what it allows and words what it refuses."""

from __future__ import annotations

import copy
import inspect
import json
import threading
from collections.abc import Awaitable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._native import ConfigError, decode
from ..._sandbox import Sandbox
from ..auth import Claims
from ..capabilities import CallLimitExceededError, ConstraintError, ToolCallCap, _where
from ..tools.definition import ToolDefinition
from . import _policy
from ._log import Log

if TYPE_CHECKING:
    from .wasm import RuntimeConfig

_ENVIRONMENT = {
    "NODE_OPTIONS": "--require nacre:amla",
    "SHELL": "/bin/sh",
    **{
        f"BASH_FUNC_{name}%%": f'() {{ node -e \'__amla__.command("{name}")\' -- "$@"; }}' for name in ("tool", "tools")
    },
}
_OUTPUT_BYTES = 64 << 20


@dataclass
class Command:
    handle: int
    is_async: bool


current_command: ContextVar[Command] = ContextVar("nacre.amla.command")


class CallFailure(Exception):
    """guest/js/lib/amla/tools.js knows this name, and shows scripts only the message."""


class Gate:
    def __init__(self, config: RuntimeConfig, tools: list[ToolDefinition], claims: Claims | None) -> None:
        self.capabilities = copy.deepcopy(list(config.capabilities))
        self.catalog = _policy.catalog(tools)
        self.log = Log()
        self._config = config
        self._claims = claims
        self._token = _where.any_of(map(_where.from_pattern, claims.patterns)) if claims else {}
        self._spent = [0] * len(self.capabilities)
        self._unlogged_refusals = 0
        self._lock = threading.Lock()
        self.sandbox = self._open(tools)
        self._events = self.sandbox._box.audit(b"", True, False)

    def _open(self, tools: list[ToolDefinition]) -> Sandbox:
        config = self._config
        definitions = {
            _policy.CALL: (_policy.request_schema(self.capabilities, tools), self._serve),
            _policy.PROBE: (_policy.request_schema(self.capabilities, []), lambda path, params: None),
            _policy.EXPLAIN: ({**_policy.request_schema([], []), "catalog": self.catalog}, self._explain),
        }
        limits = {"tool_calls": config.max_steps, "tool_ms": None, "output_bytes": _OUTPUT_BYTES}
        # A result travels as a string of JSON, in which escapes can double its size.
        limits["tool_result_bytes"] = 2 * config.max_tool_result_size + 2
        return Sandbox(
            {name: {"input_schema": schema, "handler": handler} for name, (schema, handler) in definitions.items()},
            grants=_policy.grants(self.capabilities, self._token),
            limits={**limits, **(config.limits or {})},
            env=_ENVIRONMENT,
            http=False,  # type: ignore[arg-type]
            inline=True,
        )

    def allows(self, method: str, params: dict[str, Any]) -> bool:
        try:
            allowed = self.sandbox.can_call(_policy.PROBE, {"path": method.split("/"), "params": params})
        except ConfigError:  # The parameters are not JSON, so no script could send them.
            return False
        return allowed and not self._has_expired()

    def remaining(self) -> list[tuple[ToolCallCap, int | None]]:
        self._read_decisions()
        return [
            (each, None if each.max_calls is None else each.max_calls - spent)
            for each, spent in zip(self.capabilities, self._spent, strict=True)
        ]

    def settle(self, command: Command) -> None:
        """A script that goes round the usual functions does not say what it was refused. That is logged nameless."""
        self._read_decisions()
        with self._lock:
            count, self._unlogged_refusals = self._unlogged_refusals, 0
        for _ in range(count):
            self.log.call(command.handle, None, None, "permission_denied")

    def _read_decisions(self) -> None:
        with self._lock:
            for line in self._events.take()[0].splitlines():
                if b'"decision"' not in line or (event := decode(line))["tool"] == _policy.EXPLAIN:
                    continue
                if event["outcome"] == "allow":
                    self._spent[event["grant"]] += 1
                else:
                    self._unlogged_refusals += 1

    def _has_expired(self) -> bool:
        return self._claims is not None and self._claims.has_expired()

    def _serve(self, path: list[str], params: dict[str, Any]) -> str | Awaitable[str]:
        method, command = "/".join(path), current_command.get()
        if self._has_expired():
            self.log.call(command.handle, method, params, "permission_denied")
            raise CallFailure("permission_denied: The PCA has expired")
        try:
            if self._config.tool_handler is None:
                raise LookupError(f"No handler for tool call: {method}")
            value = self._config.tool_handler(method, params)
            if inspect.isawaitable(value):
                return self._defer(command, method, params, value)
        except Exception as problem:
            raise self._failure(command, method, params, problem) from problem
        return self._answer(command, method, params, value)

    def _defer(self, command: Command, method: str, params: object, pending: Awaitable[object]) -> Awaitable[str]:
        async def finish() -> str:
            try:
                value = await pending
            except Exception as problem:
                raise self._failure(command, method, params, problem) from problem
            return self._answer(command, method, params, value)

        if command.is_async:
            return finish()
        if inspect.iscoroutine(pending):
            pending.close()
        raise TypeError(f"Tool handler returned a coroutine for '{method}'. Use execute_async() for async handlers.")

    def _failure(self, command: Command, method: str, params: object, problem: Exception) -> CallFailure:
        self.log.call(command.handle, method, params, type(problem).__name__)
        return CallFailure(f"internal: Tool '{method}' failed: {problem}\nParameters: {params!r:.1000}")

    def _answer(self, command: Command, method: str, params: object, value: object) -> str:
        try:
            text = _to_json(value)
        except (TypeError, ValueError, RecursionError) as problem:
            self.log.call(command.handle, method, params, type(problem).__name__)
            raise CallFailure(f"internal: Tool result not JSON-serializable: {problem}") from None
        most = self._config.max_tool_result_size
        self.log.call(command.handle, method, params, "too_large" if len(text) > most else None)
        if len(text) > most:
            raise CallFailure(f"internal: Tool result too large: {len(text)} bytes (max {most})")
        return text

    def _explain(self, path: list[str], params: dict[str, Any]) -> str | None:
        """Gives Amla's words for a refusal, or None if only a schema can have refused it."""
        method = "/".join(path)
        reason = self._reason(method, params)
        with self._lock:
            self._unlogged_refusals -= 1
        self.log.call(
            current_command.get().handle, method, params, "permission_denied" if reason else "invalid_arguments"
        )
        return reason and f"permission_denied: {reason}"

    def _reason(self, method: str, params: dict[str, Any]) -> str | None:
        exhausted, violated = [], []
        for each, left in self.remaining():
            if not _where.holds(_where.all_of([_where.from_pattern(each.method_pattern), self._token]), method, {}):
                continue
            try:
                each.constraints.evaluate(params)
            except ConstraintError as problem:
                opening = f"Method '{method}' matched pattern '{each.method_pattern}'"
                violated.append(f"{opening} but failed constraint check: {problem}")
                continue
            if left != 0:
                return None
            exhausted.append(str(CallLimitExceededError(each.key(), each.max_calls or 0)))
        return [*exhausted, *violated, f"No capability authorizes method '{method}'"][0]


def _to_json(value: object) -> str:
    """Scripts get an object's keys in order, as they do in Amla."""
    try:
        return json.dumps(value, sort_keys=True, allow_nan=False, separators=(",", ":"))
    except TypeError:  # Perhaps keys of several types, which can be sorted once they are all strings.
        return _to_json(json.loads(json.dumps(value)))
