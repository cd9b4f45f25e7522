"""A sandbox as a tool of Pydantic AI."""

from collections.abc import Callable
from typing import Any

from . import _scripts
from ._sandbox import Sandbox

with _scripts.needs_extra("pydantic-ai", "pydantic-ai-slim"):
    from pydantic_ai import RunContext, Tool

__all__ = ["sandbox_tool"]


def sandbox_tool(
    box: Sandbox,
    *,
    name: str = _scripts.NAME,
    description: str | None = None,
    choose: Callable[[RunContext[Any]], Sandbox] | None = None,
) -> Tool[Any]:
    """Gives an item for an Agent's `tools`. A script that fails is an answer, and uses none of the agent's retries.

    Args:
        description: By default, box.describe().
        choose: Gives the sandbox for a run's context, such as its user's. `box` is then only described.
    """
    _scripts.check_shared(box)

    async def invoke(context: RunContext[Any], /, **arguments: object) -> str:
        return (await _scripts.run_async(box if choose is None else choose(context), arguments)).text

    about = _scripts.describe(box, description)
    return Tool.from_schema(invoke, name, about, _scripts.schema(), takes_ctx=True, sequential=True)
