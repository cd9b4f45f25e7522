"""From Amla's constraints and patterns to the conditions of Nacre's grants.

They judge a request {"path": the method's segments, "params": its arguments}.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..._native import encode, open_box

if TYPE_CHECKING:
    from .constraints import Constraint

Where = dict[str, Any]
# What each segment of a name may be, where None is anything, and whether more segments may follow.
Shape = tuple[list[list[str] | None], bool]

MAX_SEGMENTS = 16
PREFIX = "mcp:"
ALWAYS: Where = {"path": {"exists": True}}
NEVER: Where = {"path": {"exists": False}}

# Text with which a path that begins well can end up elsewhere.
_DETOURS = ("/../", "/..?", "/..#", "/..;", "\\", "%2e", "%2E", "..%")
_URL = re.compile(r"(?:https?|wss?|ftp)://([^/?#]*)(.*)", re.DOTALL)
_WHOLE_HOST = re.compile(r"((?:[a-z0-9-]+\.)+[a-z0-9]+|localhost)(?::\d+)?")


def any_of(choices: Iterable[Where]) -> Where:
    listed = list(choices)
    return {"any_of": listed} if len(listed) > 1 else listed[0] if listed else NEVER


def all_of(parts: Iterable[Where]) -> Where:
    """Merges what it can. The language has no "and", so the rest goes by De Morgan's law."""
    groups: list[Where] = [{}]
    for part in parts:
        for key, tests in part.items():
            group = next((each for each in groups if _has_room(each, key, tests)), None)
            if group is None:
                groups.append({key: tests})
            else:
                group[key] = {**group[key], **tests} if key in group else tests
    if len(groups) == 1:
        return groups[0] or ALWAYS
    return {"not": {"any_of": [{"not": group} for group in groups]}}


def _has_room(group: Where, key: str, tests: Any) -> bool:
    return key not in group or (key not in ("not", "any_of") and group[key].keys().isdisjoint(tests))


def from_constraint(constraint: Constraint) -> Where:
    kind = constraint.type
    if kind in ("and", "or"):
        return (all_of if kind == "and" else any_of)(map(from_constraint, constraint.constraints))
    key = "/params/" + constraint.param.removeprefix("/").replace("~", "~0")
    present = {key: {"exists": True, "ne": None}}  # For Amla, null is missing.
    match kind:
        case "exists":
            return present
        case "not_exists":
            return any_of([{key: {"exists": False}}, {key: {"eq": None}}])
        case "lt" | "le" | "gt" | "ge":
            return _ordering(key, kind, constraint.value)
        case "eq" | "ne":
            return all_of([present, {key: {kind: constraint.value}}])
        case "in" | "not_in" if constraint.values:
            return all_of([present, {key: {kind: list(constraint.values)}}])
        case "in" | "not_in":
            return NEVER if kind == "in" else present
        case "starts_with":
            return all_of([{key: {"starts_with": constraint.prefix}}, *_staying_inside(key, constraint.prefix)])
        case "ends_with":
            return {key: {"ends_with": constraint.suffix}}
        case "contains":  # The gate's would search a list too.
            return {key: {"starts_with": "", "contains": constraint.substring}}
    raise ValueError(f"Unknown constraint type: {kind}")


def _ordering(key: str, kind: str, bound: object) -> Where:
    if isinstance(bound, bool) or not isinstance(bound, int | float | str):
        raise ValueError(f"a bound must be a number or a string, not {bound!r}")
    if bound in (float("inf"), float("-inf")):
        is_beyond_all = (bound == float("inf")) == (kind in ("lt", "le"))
        return any_of([{key: {"lt": 0}}, {key: {"ge": 0}}]) if is_beyond_all else NEVER
    if not isinstance(bound, str):
        return {key: {kind: bound}}
    if not bound.isascii():
        raise ValueError(f"a string that is a bound must be ASCII, unlike {bound!r}")
    # The gate orders only numbers. A string comes earlier if it ends sooner or first differs by a lower character.
    ends = [bound[:at] for at in range(len(bound) + (kind in ("le", "gt")))]
    starts = [bound[:at] + chr(code) for at, char in enumerate(bound) for code in range(ord(char))]
    earlier = any_of([*({key: {"eq": end}} for end in ends), *({key: {"starts_with": start}} for start in starts)])
    return earlier if kind in ("lt", "le") else {key: {"starts_with": ""}, "not": earlier}


def _staying_inside(key: str, prefix: str) -> Iterator[Where]:
    """A prefix that is a path or a URL names a place, so what follows it must not lead out again."""
    if "/" not in prefix:
        return
    url = _URL.fullmatch(prefix)
    detours = (*_DETOURS, "\t", "\n", "\r") if url else _DETOURS  # A URL's parser drops these three.
    leaving = [{key: {"contains": text}} for text in detours if text not in prefix]
    yield {"not": any_of([*leaving, {key: {"ends_with": "/.."}}])}
    if url and not url[2] and (host := _WHOLE_HOST.fullmatch(url[1].lower())):
        yield {key: {"host": host[1]}}


def shapes(pattern: str) -> list[Shape]:
    """The forms of the names that a pattern matches, with or without the prefix of a tool that has no provider."""
    parts = pattern.split("/")
    is_open = parts[-1] == "**"
    while parts and parts[-1] == "**":
        parts.pop()
    if parts.count("**") > 2:
        raise ValueError(f"the pattern {pattern!r} has more than two ** before its last segment")
    forms: list[list[list[str] | None]] = [[]]
    for part in parts:
        if part == "**":
            forms = [form + [None] * more for form in forms for more in range(MAX_SEGMENTS - len(form) + 1)]
        else:
            forms = [[*form, None if part == "*" else _spellings(part, not form)] for form in forms]
    return [(form, is_open) for form in forms if len(form) <= MAX_SEGMENTS]


def _spellings(segment: str, is_first: bool) -> list[str]:
    return [segment, PREFIX + segment] if is_first and ":" not in segment else [segment]


def from_pattern(pattern: str) -> Where:
    choices = []
    for form, is_open in shapes(pattern):
        where: Where = {f"path.{at}": {"in": names} if names else {"exists": True} for at, names in enumerate(form)}
        choices.append((where or ALWAYS) if is_open else {**where, f"path.{len(form)}": {"exists": False}})
    return any_of(choices)


def holds(where: Where, method: str, params: object) -> bool:
    """Asks a gate that has just this condition. What is not JSON passes nothing."""
    try:
        request = encode({"path": method.split("/"), "params": params})
    except (TypeError, ValueError):
        return False
    box = open_box(encode({"grants": [{"tool": "judge", "where": where}]}))
    try:
        box.add_tool(b"judge", b"", b'{"type":"object"}', b"", False)
        return bool(box.check(b"judge", request)["allowed"])
    finally:
        box.close()
