"""Tools of LangChain, OpenAI and Anthropic, each as a function under the tool's name and a definition."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .conversion import tool_from_function
from .definition import ToolDefinition

Function = Callable[..., Any]
Converted = tuple[list[Function], list[ToolDefinition]]


def from_langchain(tools: Sequence[Any]) -> Converted:
    """Takes what @tool makes, instances of BaseTool, and plain functions."""
    return _unzip(map(_from_langchain, tools))


def from_openai_tools(tools: Sequence[dict[str, Any]], handlers: dict[str, Function] | None = None) -> Converted:
    """Takes definitions, wrapped in {"type": "function"} or bare. One without a handler fails when it is called."""
    return _unzip(_adopt(tool.get("function", tool), "parameters", handlers, "from_openai_tools") for tool in tools)


def from_anthropic_tools(tools: Sequence[dict[str, Any]], handlers: dict[str, Function] | None = None) -> Converted:
    """Takes definitions with an `input_schema`. One without a handler fails when it is called."""
    return _unzip(_adopt(tool, "input_schema", handlers, "from_anthropic_tools") for tool in tools)


from_openai = from_openai_tools
from_claude = from_anthropic_tools


def _unzip(pairs: Iterable[tuple[Function, ToolDefinition]]) -> Converted:
    listed = list(pairs)
    return [function for function, _ in listed], [definition for _, definition in listed]


def _adopt(
    tool: dict[str, Any], schema_key: str, handlers: dict[str, Function] | None, caller: str
) -> tuple[Function, ToolDefinition]:
    name = tool["name"]
    schema = tool.get(schema_key, {"type": "object", "properties": {}})
    definition = ToolDefinition(name, tool.get("description", f"Call {name}"), schema)
    if handlers and name in handlers:
        return _named(handlers[name], name), definition

    def unhandled(**params: Any) -> Any:
        raise NotImplementedError(
            f"No handler provided for tool '{name}'. Pass handlers={{'{name}': your_function}} to {caller}()."
        )

    unhandled.__name__, unhandled.__doc__ = name, definition.description
    return unhandled, definition


def _named(function: Function, name: str) -> Function:
    """The caller's own function keeps its name."""
    if getattr(function, "__name__", None) == name:
        return function

    def call(*args: Any, **params: Any) -> Any:
        return function(*args, **params)

    async def call_async(*args: Any, **params: Any) -> Any:
        return await function(*args, **params)

    wrapper = functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
    wrapper.__name__ = name
    return wrapper


def _from_langchain(tool: Any) -> tuple[Function, ToolDefinition]:
    candidates = (*(getattr(tool, name, None) for name in ("func", "coroutine", "_run")), tool)
    found = next(filter(callable, candidates), None)
    if found is None:
        raise TypeError(
            f"Cannot convert tool of type {type(tool).__name__}. Expected a function made by @tool, or a BaseTool."
        )
    function = _named(found, getattr(tool, "name", None) or getattr(found, "__name__", type(tool).__name__))
    inferred = tool_from_function(function)
    inferred.parameters["properties"].pop("run_manager", None)
    schema = _schema_of(getattr(tool, "args_schema", None)) or inferred.parameters
    return function, ToolDefinition(inferred.name, getattr(tool, "description", None) or inferred.description, schema)


def _schema_of(model: Any) -> dict[str, Any] | None:
    describe = getattr(model, "model_json_schema", None) or getattr(model, "schema", None)
    schema = describe() if describe else model
    return {key: value for key, value in schema.items() if key != "title"} if isinstance(schema, dict) else None
