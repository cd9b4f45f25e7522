"""From a sandbox's keywords and configuration file to the JSON that the library reads."""

from __future__ import annotations

import os
import sys

from ._native import ConfigError, decode, encode, open_box

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._native import Box

_KEYWORDS = (
    *("tools", "grants", "guards", "limits", "env", "mounts", "secrets", "http", "files", "config", "inline"),
    *(
        "approve",
        "approvals",
        "on_event",
        "on_event_error",
        "audit",
        "capture_content",
        "trace_id",
        "workspace",
        "mcpServers",
        "exec",
    ),
)
BUILT_IN_TOOLS = ("http.request", "web.fetch")


def refuse_keyword(name: str) -> ConfigError:
    from difflib import get_close_matches

    likely = get_close_matches(name, _KEYWORDS, 1)
    hint = f"did you mean {likely[0]}=?" if likely else f"the keywords are {', '.join(_KEYWORDS)}"
    return ConfigError(f"unknown keyword {name}=; {hint}")


def to_json(value: object, what: str) -> bytes:
    try:
        return encode(value)
    except (TypeError, ValueError) as problem:
        raise ConfigError(f"{what} must be JSON: {problem}") from None


def to_path(path: object, keyword: str) -> bytes:
    """Gives it in full, so that it does not move with the working folder, or b"" for None."""
    if path is None:
        return b""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ConfigError(f"{keyword} must be a file's path")
    return os.fsencode(os.path.abspath(path))


def open_with(settings: dict[str, Any], has_built_ins: bool = True, is_trial: bool = False) -> Box:
    """A sandbox without the host library is quicker to make."""
    needs_host = not settings.keys().isdisjoint(("tools", "secrets", "http", "mcpServers", "exec"))
    if needs_host and not has_built_ins:
        settings = {"http": False, **settings}
    elif has_built_ins and not needs_host:
        needs_host = _may_name_built_in(settings.get("grants")) or _may_name_built_in(settings.get("guards"))
    text = to_json(settings, "a sandbox's settings")
    return open_box(text, b"", is_trial) if needs_host else open_box(text)


def with_python(section: Any) -> Any:
    """The remote providers of exec.run are modules of this package, so by default this interpreter runs them."""
    is_remote = hasattr(section, "get") and section.get("provider") in ("daytona", "modal")
    return {"program": sys.executable, **section} if is_remote and sys.executable else section


def _may_name_built_in(rules: Any) -> bool:
    try:
        patterns = [rule.get(key, "") for rule in rules or () for key in ("tool", "after")]
        return any(
            pattern.startswith(("http.", "web.", "exec.")) or "*" in pattern.partition(".")[0] for pattern in patterns
        )
    except (AttributeError, TypeError):
        return False  # The library will say what is wrong with them.


def open_file(path: str | os.PathLike[str], settings: dict[str, Any]) -> tuple[Box, bool]:
    """Gives the box, and whether the file or the settings say what is granted."""
    if not isinstance(path, str | os.PathLike):
        raise ConfigError("config must be a file's path; pass a configuration's keys as keywords")
    try:
        with open(path, "rb") as file:
            text = file.read()
    except (OSError, ValueError) as problem:
        raise ConfigError(f"cannot read the configuration: {problem}") from None
    # By itself first, so that its errors have their true lines.
    box = open_box(text, os.fsencode(path), bool(settings))
    whole = decode(text)
    if settings:
        box.close()
        open_with(settings, is_trial=True).close()
        _merge(whole, decode(encode(settings)))
        box = open_box(encode(whole), os.fsencode(path))
    return box, "grants" in whole


def _merge(whole: dict[str, Any], settings: dict[str, Any]) -> None:
    if "grants" in whole and "grants" in settings:
        raise ConfigError("both the configuration file and grants= say what is granted; keep one")
    if both := whole.get("tools", {}).keys() & settings.get("tools", {}).keys():
        raise ConfigError(f"two tools are named {min(both)!r}: one in the configuration file, and one in tools=")
    if both := whole.get("mcpServers", {}).keys() & settings.get("mcpServers", {}).keys():
        raise ConfigError(f"two servers are named {min(both)!r}: one in the configuration file, and one in mcpServers=")
    # The library would start these paths at the file's folder.
    for mount in settings.get("mounts", ()):
        mount["host"] = os.path.join(os.getcwd(), mount["host"])
    for tool in settings.get("tools", {}).values():
        if "/" in tool["command"][0]:
            tool["command"][0] = os.path.join(os.getcwd(), tool["command"][0])
    for server in settings.get("mcpServers", {}).values():
        if "command" in server:
            server["cwd"] = os.path.join(os.getcwd(), server.get("cwd", ""))
    for secret in settings.get("secrets", {}).values():
        if "file" in secret:
            secret["file"] = os.path.join(os.getcwd(), secret["file"])
    if "exec" in whole and settings.get("exec"):
        raise ConfigError("both the configuration file and exec= say how programs run; keep one")
    if "/" in (settings.get("exec") or {}).get("program", ""):
        settings["exec"]["program"] = os.path.join(os.getcwd(), settings["exec"]["program"])
    for key, value in settings.items():
        if isinstance(value, dict) and isinstance(whole.get(key), dict):
            whole[key].update(value)
        else:
            whole[key] = [*whole.get(key, ()), *value] if isinstance(value, list) else value
