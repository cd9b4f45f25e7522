"""A sandbox as the one tool that a model sees: what every framework's adapter shares."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ._native import ConfigError, Error, decode
from ._result import Result
from ._sandbox import Sandbox

NAME = "run_code"


class Answer(NamedTuple):
    text: str
    is_error: bool


class Script(NamedTuple):
    language: str
    code: str

    def run(self, box: Sandbox) -> Result:
        return box.sh(self.code) if self.language == "sh" else box.js(self.code)

    async def run_async(self, box: Sandbox) -> Result:
        return await (box.sh_async(self.code) if self.language == "sh" else box.js_async(self.code))


@contextlib.contextmanager
def needs_extra(extra: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ImportError as problem:
        advice = f"this module needs Nacre's extra [{extra}]: pip install --upgrade {packages}"
        raise type(problem)(f"{advice} ({problem})", name=problem.name) from problem


def schema() -> dict[str, Any]:
    """It is fit for the providers' strict modes."""
    language = {"type": "string", "enum": ["js", "sh"], "description": "js: JavaScript or TypeScript. sh: bash."}
    return {
        "type": "object",
        "properties": {"language": language, "code": {"type": "string"}},
        "required": ["language", "code"],
        "additionalProperties": False,
    }


def describe(box: Sandbox, description: str | None) -> str:
    return f"Runs JavaScript or bash. {box.describe()}" if description is None else description


def check_shared(box: object) -> None:
    if not isinstance(box, Sandbox):
        raise ConfigError(f"expected a nacre.Sandbox, not {type(box).__name__}; pass nacre.Sandbox(tools=[...])")
    if box._approve == "suspend":
        raise ConfigError(f"this tool cannot resume a suspended run; {_ADVICE}")


def read(arguments: object) -> Script | Answer:
    """A model's mistake is an answer that lets it try again, not an exception."""
    if isinstance(arguments, str):
        try:
            arguments = decode(arguments.encode(errors="replace"))
        except ValueError:
            return Answer("Nothing ran: the arguments are not valid JSON.", True)
    if isinstance(arguments, Mapping) and arguments.keys() <= {"language", "code"}:
        language, code = arguments.get("language") or "js", arguments.get("code")
        if language in ("js", "sh") and isinstance(code, str):
            return Script(language, code)
    return Answer('Nothing ran: the arguments must be {"language": "js" or "sh", "code": "..."}.', True)


def answer(result: Result) -> Answer:
    if result.status == "suspended":
        raise Error(f"the run was suspended, and this tool cannot resume it; {_ADVICE}")
    return Answer(result.text(), not result.ok)


def run(box: Sandbox, arguments: object) -> Answer:
    script = read(arguments)
    return script if isinstance(script, Answer) else answer(script.run(box))


async def run_async(box: Sandbox, arguments: object) -> Answer:
    script = read(arguments)
    return script if isinstance(script, Answer) else answer(await script.run_async(box))


_ADVICE = "give approve= a function that decides, or use nacre.langchain.sandbox_tool(tools=...)"
