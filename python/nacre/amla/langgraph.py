"""A sandbox as a tool for an agent."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from . import _prompts
from .capabilities import ToolCallCap
from .capabilities._where import PREFIX
from .sandbox import Sandbox, source_of
from .tools.conversion import capability_from_function, global_name, parameters_of, summary_of, tool_from_function
from .tools.handlers import by_name, create_tool_handler

__all__ = ["ExecutionResult", "SandboxTool"]

# A budget this large is not worth a model's attention.
_AMPLE_CALLS = 100


@dataclass
class ExecutionResult:
    """What a run printed and returned. `error` is what a script threw, or why it could not be run."""

    stdout: str = ""
    stderr: str = ""
    return_value: Any = None
    error: str | None = None
    success: bool = True

    def to_tool_message(self) -> str:
        """What to show the model."""
        parts = (("", self.stdout), ("[stderr]: ", self.stderr), ("[error]: ", self.error))
        return "\n".join(label + text for label, text in parts if text) or "(no output)"

    def __str__(self) -> str:
        return f"Error: {self.error}\n{self.stderr}" if self.error else self.stdout


@dataclass
class SandboxTool:
    """A sandbox, with the prompts and the framework tools that present it to a model."""

    sandbox: Sandbox
    tools: list[Callable[..., Any]] = field(default_factory=list)
    _tool_map: dict[str, Callable[..., Any]] = field(default_factory=dict, repr=False)
    name: str = "sandbox"
    description: str = _prompts.DESCRIPTION

    @classmethod
    def from_functions(
        cls,
        tools: Sequence[Callable[..., Any]],
        *,
        capabilities: Sequence[ToolCallCap] | None = None,
        limits: Mapping[str, int | None] | None = None,
    ) -> SandboxTool:
        """If `capabilities` is left out, each function may be called without limit."""
        functions = by_name(tools)
        sandbox = Sandbox(
            tools=[tool_from_function(each) for each in functions.values()],
            capabilities=list(map(capability_from_function, tools) if capabilities is None else capabilities),
            tool_handler=create_tool_handler(tools),
            limits=limits,
        )
        return cls(sandbox, list(tools), functions)

    def execute(self, code: str, *, stdin: str | bytes | None = None) -> ExecutionResult:
        """Runs JavaScript, or `stdin` in its place. It does not raise."""
        try:
            result = self.sandbox._open_runtime()._run_js(source_of(code, stdin), None)
        except Exception as problem:
            return ExecutionResult(error=str(problem), success=False)
        error = f"{result.error.kind}: {result.error.message}" if result.error else None
        value = json.loads(result.value) if isinstance(result.value, str) else None
        return ExecutionResult(result.stdout, self.sandbox.last_stderr, value, error, result.ok)

    def shell(self, command: str, *, stdin: str | bytes | None = None) -> ExecutionResult:
        """Runs a shell script. It does not raise, and an exit status other than 0 is no error."""
        try:
            return ExecutionResult(self.sandbox.shell(command, stdin=stdin), self.sandbox.last_stderr)
        except Exception as problem:
            return ExecutionResult(error=str(problem), success=False)

    def run(self, code: str, language: str, *, stdin: str | bytes | None = None) -> str:
        """Runs the shell if `language` is "shell", and otherwise JavaScript. Gives what to show the model."""
        return (self.shell if language == "shell" else self.execute)(code, stdin=stdin).to_tool_message()

    def as_langchain_tool(self) -> Any:
        """One LangChain tool, which takes `code` and `language`."""
        javascript = _joined("JAVASCRIPT (language='javascript'):", _prompts.JAVASCRIPT_TOOL, self._functions())
        sections = (javascript, f"SHELL (language='shell'):\n{_prompts.SHELL_TOOL}", _titled("LIMITS:", self._limits()))
        description = "\n\n".join(filter(None, ["Execute code in a secure sandbox, in one of two modes.", *sections]))
        fields = {"code": "The code to execute", "language": "'javascript' or 'shell'"}
        return _langchain_tool("as_langchain_tool", self.name, description, self.run, fields)

    def as_langchain_tools(self) -> list[Any]:
        """Two LangChain tools: sandbox_js takes `code`, and sandbox_shell takes `command`."""
        description = _joined(_prompts.JAVASCRIPT_TOOL, self._functions(), _titled("LIMITS:", self._limits()))
        tools = (
            ("sandbox_js", description, lambda code: self.run(code, "javascript"), {"code": "JavaScript to execute"}),
            (
                "sandbox_shell",
                _prompts.SHELL_TOOL,
                lambda command: self.run(command, "shell"),
                {"command": "A command"},
            ),
        )
        return [_langchain_tool("as_langchain_tools", *each) for each in tools]

    def get_tool_descriptions(self) -> str:
        """Each function's Python signature and whole docstring."""
        if not self.tools:
            return "No custom tools available. Use shell commands or basic JavaScript."
        lines = ["Available functions in the sandbox:", ""]
        for function in self.tools:
            listed = ", ".join(
                _typed(each) + ("" if each.default is each.empty else f" = {each.default!r}")
                for each in parameters_of(function)
            )
            lines += f"### {function.__name__}({listed})", inspect.getdoc(function) or "No description", ""
        return "\n".join(lines)

    def get_system_prompt(self, *, include_tools: bool = True) -> str:
        """A prompt to go with as_langchain_tool()."""
        return self._prompt(_prompts.ONE_TOOL, "### Available Functions", include_tools)

    def get_system_prompt_for_separate_tools(self, *, include_tools: bool = True) -> str:
        """A prompt to go with as_langchain_tools()."""
        return self._prompt(_prompts.TWO_TOOLS, "### Available Functions (in sandbox_js)", include_tools)

    def _prompt(self, opening: str, heading: str, include_tools: bool) -> str:
        functions = [f"- `{_call_form(each)}` - {summary_of(each)}" for each in self.tools if include_tools]
        return "\n\n".join(filter(None, [opening, _titled(heading, functions), _titled("### Limits", self._limits())]))

    def _functions(self) -> str:
        return _titled("Available functions:", [f"  - {_call_form(each)} - {summary_of(each)}" for each in self.tools])

    def _limits(self) -> list[str]:
        lines = []
        for capability in self.sandbox.get_capabilities():
            name = capability.method_pattern.removeprefix(PREFIX)
            if capability.max_calls is not None and capability.max_calls < _AMPLE_CALLS:
                lines.append(f"  - {name}: max {capability.max_calls} calls")
            if not capability.constraints.is_empty():
                lines.append(f"  - {name}: has parameter constraints")
        return lines


def _joined(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _titled(heading: str, lines: list[str]) -> str:
    return _joined(heading, *lines) if lines else ""


def _typed(parameter: inspect.Parameter) -> str:
    hint = "any" if parameter.annotation is parameter.empty else parameter.annotation
    return f"{parameter.name}: {getattr(hint, '__name__', hint)}"


def _call_form(function: Callable[..., Any]) -> str:
    return f"{global_name(function.__name__)}({{{', '.join(map(_typed, parameters_of(function)))}}})"


def _langchain_tool(caller: str, name: str, description: str, run: Callable[..., str], fields: dict[str, str]) -> Any:
    try:
        tools, pydantic = import_module("langchain_core.tools"), import_module("pydantic")
    except ImportError as problem:
        raise ImportError(
            f"langchain_core is required for {caller}(). Install with: pip install langchain-core"
        ) from problem
    typed = {key: (str, pydantic.Field(description=text)) for key, text in fields.items()}
    schema = pydantic.create_model("CodeInput", **typed)
    return tools.StructuredTool.from_function(func=run, name=name, description=description, args_schema=schema)
