"""The files that a script written for Amla expects to find."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..._native import ConfigError
from ..._sandbox import Sandbox

_README = """\
# Workspace

Files here and in /tmp last as long as the sandbox. /ENVIRONMENT.md says what scripts can use.
"""

_ENVIRONMENT = """\
# Sandbox Environment

Scripts run in a QuickJS sandbox, NOT Node.js. `await` and `return` work at the top level.
Each run has fresh variables. Files in /workspace, /tmp and /log last.

## Available APIs

| Global | Use |
|---|---|
| `console` | `console.log(value)` prints objects as JSON; `console.error` goes to standard error |
| `fs` | `await fs.readFile(path)`, `await fs.writeFile(path, data)`, `exists`, `stat`, `readdir`, `mkdir`, `unlink` |
| `shell` | `await shell(command)` gives `{stdout, stderr, exitCode}`; `await shell.run(command)` gives stdout |
| Tools | `await toolName({param: value})`. See `listTools()`, `getToolInfo(name)` and the files in /tools |
| Timers | `setTimeout`, `setInterval`, `clearTimeout`, `clearInterval` |

The shell is bash. `help` lists its commands, and `tool --list` the tools.

## NOT Available

`require`, `import`, `process`, `Buffer`, `path`, `module`, `__dirname`, `fetch`, and the `Sync` functions of `fs`.
"""

_PRELUDE_HEADING = "// The tools. Every script has these globals already, with fs, shell, listTools and getToolInfo.\n"
_TYPES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "array": "unknown[]"}


def furnish(sandbox: Sandbox, catalog: list[dict[str, Any]]) -> None:
    add = sandbox._box.furnish
    add(b"/ENVIRONMENT.md", _ENVIRONMENT.encode())
    add(b"/tools/prelude.js", _prelude(catalog).encode())
    add(b"/log/", b"")
    sandbox.files.update({"README.md": _README.encode(), "/log/actions.jsonl": b""})
    for tool in catalog:
        stem = "/tools/" + tool["id"].replace(":", "/", 1)
        for ending, text in (".js", _stub(tool)), (".d.ts", _declaration(tool)), (".md", _page(tool)):
            with suppress(ConfigError):  # A name such as "a//b" is no path. `tool --help` still describes that tool.
                add((stem + ending).encode(), text.encode(errors="replace"))


def _call(tool: dict[str, Any]) -> str:
    return f"__amla__.toolCall({json.dumps(tool['id'])}, params)"


def _prelude(catalog: list[dict[str, Any]]) -> str:
    lines = [f"globalThis.{tool['global']} = async (params) => {_call(tool)};\n" for tool in catalog]
    return "".join([_PRELUDE_HEADING, *lines])


def _comment(text: object) -> str:
    return f"/** {str(text).replace('*/', '* /')} */"


def _parameters(tool: dict[str, Any]) -> Iterator[tuple[str, str, bool, str]]:
    """Each one's name, type, whether it is required, and description."""
    schema = tool["schema"] or {}
    for name, given in (schema.get("properties") or {}).items():
        each = given if isinstance(given, dict) else {}
        yield name, str(each.get("type", "any")), name in (schema.get("required") or ()), each.get("description", "")


def _stub(tool: dict[str, Any]) -> str:
    function = f"export async function {tool['global']}(params) {{\n    return await {_call(tool)};\n}}"
    return f"{_comment(tool['description'])}\n{function}\n"


def _declaration(tool: dict[str, Any]) -> str:
    interface = tool["global"].title().replace("_", "") + "Params"
    lines = [f"export interface {interface} {{"]
    for name, kind, is_required, description in _parameters(tool):
        lines += [f"    {_comment(description)}"] if description else []
        key = name if name.isidentifier() else json.dumps(name)
        lines.append(f"    {key}{'' if is_required else '?'}: {_TYPES.get(kind, 'unknown')};")
    function = f"export function {tool['global']}(params: {interface}): Promise<unknown>;"
    return "\n".join([*lines, "}", "", _comment(tool["description"]), function, ""])


def _page(tool: dict[str, Any]) -> str:
    usage = f"## Usage\n\n```javascript\nconst result = await {tool['global']}({{...}});\n```"
    listed = "".join(
        f"- `{name}` ({kind}, {'required' if is_required else 'optional'}) {description}".rstrip() + "\n"
        for name, kind, is_required, description in _parameters(tool)
    )
    return f"# {tool['id']}\n\n{tool['description']}\n\n{usage}\n\n## Parameters\n\n" + (listed or "None.\n")
