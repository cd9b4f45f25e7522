"""From a function to its definition, its capability and its line in a prompt."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..._docstrings import parse
from ..capabilities import ConstraintSet, ToolCallCap
from ..capabilities._where import PREFIX
from ..schema import hints_of, object_schema, to_schema
from .definition import ToolDefinition


def tool_from_function(func: Callable[..., Any]) -> ToolDefinition:
    """The description is the docstring's first line, and the parameters without a default are required."""
    hints, notes = hints_of(func), parse(func.__doc__)[1]
    properties, required = {}, []
    for each in parameters_of(func):
        properties[each.name] = to_schema(hints.get(each.name, Any))
        if notes.get(each.name):
            properties[each.name]["description"] = notes[each.name]
        if each.default is each.empty:
            required.append(each.name)
    description = summary_of(func, f"Call {func.__name__}")
    return ToolDefinition(func.__name__, description, object_schema(properties, required))


def capability_from_function(
    func: Callable[..., Any], constraints: ConstraintSet | None = None, max_calls: int | None = None
) -> ToolCallCap:
    """Gives the capability to call just this function."""
    if not {"*", "**"}.isdisjoint(func.__name__.split("/")):
        raise ValueError(f"{func.__name__!r} cannot be a tool's name, as it is a pattern")
    return ToolCallCap(method_of(func.__name__), ConstraintSet() if constraints is None else constraints, max_calls)


def format_tool_descriptions_js(tools: Sequence[Callable[..., Any]]) -> str:
    """Gives Markdown that lists the functions as a script calls them."""
    lines = ["## Available Functions", ""]
    for function in tools:
        schema = tool_from_function(function).parameters
        listed = ", ".join(
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {each.get('type', 'any')}"
            for name, each in schema["properties"].items()
        )
        lines += f"### `{global_name(function.__name__)}({{{listed}}})`", summary_of(function), ""
    return "\n".join(lines)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [
        each
        for each in inspect.signature(function).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in ("self", "cls")
    ]


def summary_of(function: Callable[..., Any], default: str = "No description") -> str:
    return (function.__doc__ or "").strip().partition("\n")[0].strip() or default


def method_of(name: str) -> str:
    """The name that capabilities match."""
    return name if ":" in name else PREFIX + name


def global_name(name: str) -> str:
    """The name that scripts call: an identifier, without the provider."""
    word = "".join(char if f"_{char}".isidentifier() or char == "$" else "_" for char in name.split(":", 1)[-1])
    return f"_{word}" if word[:1].isdigit() else word
