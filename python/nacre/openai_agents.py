"""A sandbox as a tool of the OpenAI Agents SDK."""

from collections.abc import Callable
from typing import Any

from . import _scripts
from ._sandbox import Sandbox

with _scripts.needs_extra("openai-agents", "openai-agents"):
    from agents import FunctionTool, RunContextWrapper

__all__ = ["sandbox_tool"]


def sandbox_tool(
    box: Sandbox,
    *,
    name: str = _scripts.NAME,
    description: str | None = None,
    choose: Callable[[RunContextWrapper[Any]], Sandbox] | None = None,
) -> FunctionTool:
    """Gives an item for an Agent's `tools`.

    Args:
        description: By default, box.describe().
        choose: Gives the sandbox for a run's context, such as its user's. `box` is then only described.
    """
    _scripts.check_shared(box)

    async def invoke(context: RunContextWrapper[Any], arguments: str) -> str:
        return (await _scripts.run_async(box if choose is None else choose(context), arguments)).text

    return FunctionTool(name, _scripts.describe(box, description), _scripts.schema(), invoke)
