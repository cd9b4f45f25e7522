from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..capabilities._where import PREFIX


def create_tool_handler(tools: Sequence[Callable[..., Any]]) -> Callable[[str, dict[str, Any]], Any]:
    """Gives a handler that calls the function named by the method, with the parameters as keywords."""
    functions = by_name(tools)

    def handle(method: str, params: dict[str, Any]) -> Any:
        name = method.removeprefix(PREFIX)
        if name not in functions:
            raise ValueError(f"Unknown tool: {method}")
        return functions[name](**params)

    return handle


def by_name(tools: Sequence[Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    functions: dict[str, Callable[..., Any]] = {}
    for function in tools:
        if functions.setdefault(function.__name__, function) != function:
            raise ValueError(f"two tools are named {function.__name__!r}; rename one")
    return functions
