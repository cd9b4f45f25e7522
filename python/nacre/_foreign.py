"""Tools that come with a schema: OpenAI's and Anthropic's definitions, and LangChain's tools."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._hints import Undescribable
from ._schemas import closed, without
from ._shapes import Schema

_NO_ARGUMENTS: Schema = {"type": "object", "properties": {}}
_SCHEMA_KEYS = ("input_schema", "parameters", "inputSchema")
_KEYS = (
    *("name", "description", "handler", *_SCHEMA_KEYS, "output_schema", "outputSchema"),
    # These speak to a provider's API or to a person, and restrict nothing.
    *("type", "strict", "cache_control", "defer_loading", "input_examples", "allowed_callers"),
    *("eager_input_streaming", "title", "annotations", "icons", "_meta"),
)


class Foreign(NamedTuple):
    description: str
    takes: Schema
    handler: Callable[..., Any]
    gives: Schema | None = None
    hinted: Callable[..., Any] | None = None  # Whose return type stands in for `gives`.


def is_langchain_tool(item: object) -> bool:
    return isinstance(item, getattr(sys.modules.get("langchain_core.tools.base"), "BaseTool", ()))


def flatten(definition: Mapping[str, Any]) -> Mapping[str, Any]:
    """Chat Completions wraps a definition in {"type": "function", "function": ...}."""
    inner = definition.get("function")
    if not isinstance(inner, Mapping):
        return definition
    return {**{key: value for key, value in definition.items() if key != "function"}, **inner}


def from_definition(given: Mapping[str, Any]) -> Foreign:
    definition = {key: value for key, value in flatten(given).items() if value is not None}
    if definition.get("type", "function") not in ("function", "custom"):
        raise Undescribable(f"the provider itself runs tools of the type {definition['type']!r}; leave it out")
    if unknown := [key for key in definition if key not in _KEYS]:
        raise Undescribable(f"its key {unknown[0]!r} is unknown; use name, description, input_schema and handler")
    handler = definition.get("handler")
    if not callable(handler):
        raise Undescribable('it has no handler; pass {**definition, "handler": function}')
    schemas = [definition[key] for key in _SCHEMA_KEYS if key in definition]
    if len(schemas) > 1 or not all(isinstance(schema, Mapping) for schema in schemas):
        raise Undescribable("it needs one JSON Schema, as input_schema or parameters")
    description = definition.get("description", "")
    if not isinstance(description, str):
        raise Undescribable("its description must be a str")
    takes = closed(dict(schemas[0] if schemas and schemas[0] else _NO_ARGUMENTS))
    _check_fit(handler, takes)
    gives = definition.get("output_schema", definition.get("outputSchema"))
    return Foreign(description, takes, handler, gives, handler)


def _check_fit(handler: Callable[..., Any], schema: Schema) -> None:
    properties = schema.get("properties")
    if not isinstance(properties, Mapping) or schema.get("additionalProperties") is not False:
        return
    try:
        signature = inspect.signature(handler)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(**dict.fromkeys(properties))
    except TypeError as problem:
        raise Undescribable(
            f"its handler must take the schema's properties as keywords, but: {problem}; "
            "for one that takes a dict, pass `lambda **args: handler(args)`"
        ) from None


def from_langchain(tool: Any) -> Foreign:
    from langchain_core.tools import BaseTool

    has_functions = hasattr(tool, "func") and hasattr(tool, "coroutine")
    is_async = tool.coroutine is not None if has_functions else type(tool)._arun is not BaseTool._arun
    function = (tool.coroutine or tool.func) if has_functions else tool._arun if is_async else tool._run
    takes = _langchain_schema(tool, function)

    # Always wrapped: LangChain would unwrap arguments that looked like a ToolCall, after the gate had judged them.
    def as_call(args: dict[str, Any]) -> dict[str, Any]:
        return {"type": "tool_call", "name": tool.name, "args": args, "id": None}

    def call(**args: Any) -> Any:
        return tool.invoke(as_call(args))

    async def call_async(**args: Any) -> Any:
        return await tool.ainvoke(as_call(args))

    hinted = function if tool.response_format == "content" else None
    return Foreign(tool.description, takes, call_async if is_async else call, hinted=hinted)


def _langchain_schema(tool: Any, function: Callable[..., Any]) -> Schema:
    from langchain_core.tools import Tool

    from ._pydantic import tidy

    if isinstance(tool, Tool) and tool.args_schema is None:
        return closed({"type": "object", "properties": tool.args, "required": list(tool.args)})
    if isinstance(tool.args_schema, dict):
        return closed(tool.args_schema)
    model, whole = tool.tool_call_schema, tool.get_input_schema()
    injected = _fields(whole).keys() - _fields(model).keys()
    needed = [name for name in injected if _is_required(_fields(whole)[name])]
    for name in getattr(tool, "_injected_args_keys", ()):
        injected.add(name)
        parameter = inspect.signature(function).parameters.get(name)
        if parameter and parameter.default is parameter.empty:
            needed.append(name)
    if needed:
        raise Undescribable(
            f"only a graph can inject its argument {min(needed)!r}; wrap it in a function that supplies it"
        )
    # The schema for models leaves out aliases, which validation then demands.
    source = model if injected else whole
    schema = source.model_json_schema() if hasattr(source, "model_json_schema") else source.schema()
    schema.pop("description", None)
    return without(tidy(schema), injected)


def _fields(model: Any) -> dict[str, Any]:
    fields: dict[str, Any] = model.model_fields if hasattr(model, "model_fields") else model.__fields__
    return fields


def _is_required(field: Any) -> bool:
    return bool(field.is_required() if hasattr(field, "is_required") else field.required)
