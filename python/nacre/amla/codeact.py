"""JavaScript as the language of a langgraph-codeact agent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from ._prompts import CODEACT
from .capabilities import ToolCallCap
from .langgraph import SandboxTool
from .tools.conversion import format_tool_descriptions_js

__all__ = [
    "JS_CODEACT_PROMPT",
    "SandboxFn",
    "create_amla_codeact",
    "create_amla_sandbox",
    "format_tool_descriptions_js",
]

JS_CODEACT_PROMPT = CODEACT
SandboxFn = Callable[[str, dict[str, Any]], tuple[str, dict[str, Any]]]


def create_amla_sandbox(
    tools: Sequence[Callable[..., Any]], *, capabilities: Sequence[ToolCallCap] | None = None
) -> SandboxFn:
    """Gives an `eval_fn`. Files last from call to call; no variables go in or come out."""
    tool = SandboxTool.from_functions(tools, capabilities=capabilities)

    def evaluate(code: str, _locals: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        return tool.execute(code).to_tool_message(), {}

    return evaluate


def create_amla_codeact(
    model: str | Any,
    tools: Sequence[Callable[..., Any]],
    *,
    capabilities: Sequence[ToolCallCap] | None = None,
    prompt: str | None = None,
) -> Any:
    """Gives the agent's graph, not yet compiled. `model` is a chat model, or a name for init_chat_model()."""
    codeact = _need("langgraph_codeact", "langgraph-codeact")
    if isinstance(model, str):
        model = _need("langchain.chat_models", "langchain").init_chat_model(model)
    if prompt is None:
        prompt = JS_CODEACT_PROMPT.format(tool_descriptions=format_tool_descriptions_js(tools))
    evaluate = create_amla_sandbox(tools, capabilities=capabilities)
    return codeact.create_codeact(model, tools=list(tools), eval_fn=evaluate, prompt=prompt)


def _need(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as problem:
        raise ImportError(
            f"{package} is required for create_amla_codeact(). Install with: pip install {package}"
        ) from problem
