"""The files that a script written for Amla expects to find."""

from __future__ import annotations

from typing import Any

from ..._sandbox import Sandbox

_README = """\
# Workspace

Files here and in /tmp last as long as the sandbox. `tool --list` shows the tools.
"""


def furnish(sandbox: Sandbox, catalog: list[dict[str, Any]]) -> None:
    sandbox.files["README.md"] = _README
