"""A sandbox as a tool for OpenAI's and Anthropic's own SDKs. It imports neither."""

from collections.abc import Mapping
from typing import Any, Literal

from . import _scripts
from ._native import ConfigError
from ._sandbox import Sandbox

__all__ = ["Dispatcher"]


class Dispatcher:
    """Gives the tool's definition, and answers the model's calls of it.

    Args:
        description: By default, box.describe().
    """

    def __init__(self, box: Sandbox, *, name: str = _scripts.NAME, description: str | None = None) -> None:
        _scripts.check_shared(box)
        self.name = name
        self._box = box
        self._description = _scripts.describe(box, description)

    def definition(self, api: Literal["anthropic", "openai-chat", "openai-responses"]) -> Any:
        """An item for the request's `tools`."""
        about = {"name": self.name, "description": self._description}
        if api == "anthropic":
            return {**about, "input_schema": _scripts.schema()}
        function = {**about, "parameters": _scripts.schema(), "strict": True}
        if api == "openai-chat":
            return {"type": "function", "function": function}
        if api == "openai-responses":
            return {"type": "function", **function}
        raise ConfigError(f'the API must be "anthropic", "openai-chat" or "openai-responses", not {api!r}')

    def answer(self, call: object) -> Any:
        """Runs a tool_use block, a tool call or a function_call item, and gives what its API expects in return."""
        name, arguments = _read(call)
        return _reply(call, _scripts.run(self._box, arguments) if name == self.name else self._unknown())

    async def answer_async(self, call: object) -> Any:
        name, arguments = _read(call)
        return _reply(call, await _scripts.run_async(self._box, arguments) if name == self.name else self._unknown())

    def _unknown(self) -> _scripts.Answer:
        return _scripts.Answer(f"Nothing ran: there is no such tool. Call tools from a script, in {self.name}.", True)


def _get(item: object, key: str) -> Any:
    return item.get(key) if isinstance(item, Mapping) else getattr(item, key, None)


def _read(call: object) -> tuple[object, object]:
    kind = _get(call, "type")
    if kind == "tool_use":
        return _get(call, "name"), _get(call, "input")
    if kind in ("function", "function_call"):
        function = _get(call, "function") or call
        return _get(function, "name"), _get(function, "arguments")
    raise ConfigError(f'expected a call whose type is "tool_use", "function" or "function_call", not {kind!r}')


def _reply(call: object, answer: _scripts.Answer) -> dict[str, object]:
    kind, text = _get(call, "type"), answer.text
    if kind == "tool_use":
        return {"type": "tool_result", "tool_use_id": _get(call, "id"), "content": text, "is_error": answer.is_error}
    if kind == "function":
        return {"role": "tool", "tool_call_id": _get(call, "id"), "content": text}
    return {"type": "function_call_output", "call_id": _get(call, "call_id"), "output": text}
