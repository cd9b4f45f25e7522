"""CodeAct, in which a model answers with fenced code and not with tool calls. It needs no other package."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from . import _scripts
from ._sandbox import Sandbox

__all__ = ["Executor"]

_INSTRUCTIONS = """\
To act, answer with one fenced block of JavaScript (```js) and then stop: its output comes back as the next message. \
To finish, or to ask a question, answer with no code block."""
_FENCE = re.compile(r" {0,3}(`{3,})([^`]*)")
_LANGUAGES = {
    **dict.fromkeys(["js", "javascript", "ts", "typescript"], "js"),
    **dict.fromkeys(["sh", "bash", "shell"], "sh"),
}


class Executor:
    """Runs a model's code. It is also an `eval_fn` for langgraph-codeact, as is its method `call_async`."""

    def __init__(self, box: Sandbox) -> None:
        _scripts.check_shared(box)
        self._box = box
        self.prompt = f"{_INSTRUCTIONS}\n\n{box.describe()}"

    def __call__(self, code: str, variables: Mapping[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Gives the output, and no variables: those stay in the sandbox, and the host's never enter it."""
        return _scripts.answer(self._box.js(code)).text, {}

    async def call_async(self, code: str, variables: Mapping[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        return _scripts.answer(await self._box.js_async(code)).text, {}

    def reply(self, message: str) -> str | None:
        """Runs the message's blocks of JavaScript and bash in turn, up to one that fails. None if it has none."""
        outputs = []
        for script in _scripts_in(message):
            answer = _scripts.answer(script.run(self._box))
            outputs.append(answer.text)
            if answer.is_error:
                break
        return "\n".join(outputs) if outputs else None

    async def reply_async(self, message: str) -> str | None:
        outputs = []
        for script in _scripts_in(message):
            answer = _scripts.answer(await script.run_async(self._box))
            outputs.append(answer.text)
            if answer.is_error:
                break
        return "\n".join(outputs) if outputs else None


def _scripts_in(message: str) -> Iterator[_scripts.Script]:
    """A block that is not closed was cut short, and half of a script must not run."""
    lines = iter(message.replace("\r\n", "\n").split("\n"))
    for opening in filter(None, map(_FENCE.fullmatch, lines)):
        language = _LANGUAGES.get(opening[2].strip().lower())
        body: list[str] = []
        for line in lines:
            closing = _FENCE.fullmatch(line)
            if closing and len(closing[1]) >= len(opening[1]) and not closing[2].strip():
                if language:
                    yield _scripts.Script(language, "\n".join(body))
                break
            body.append(line)
