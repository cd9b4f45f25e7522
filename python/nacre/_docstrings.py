"""A docstring's description and what it says of each parameter, in the Google, NumPy or Sphinx style."""

import inspect
import re
from collections.abc import Iterator
from itertools import takewhile

_PARAMETER_SECTIONS = (
    "args|arguments|parameters|params|keyword args|keyword arguments|other parameters|attributes|fields"
)
_GOOGLE_HEADING = re.compile(rf"({_PARAMETER_SECTIONS}):", re.IGNORECASE)
_NUMPY_HEADING = re.compile(_PARAMETER_SECTIONS, re.IGNORECASE)
_GOOGLE_ENTRY = re.compile(r"\*{0,2}(\w+)\s*(?:\(.*?\))?\s*:(.*)")
_NUMPY_ENTRY = re.compile(r"([\w*, ]+?)\s*(?::.*)?")
_SPHINX_FIELD = re.compile(r":(param|parameter|arg|argument|key|keyword|ivar|type|rtype)\b([^:]*):(.*)")


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The description keeps all but the parameters: what a tool returns and raises is of use to a model."""
    lines = inspect.cleandoc(docstring or "").splitlines()
    kept: list[str] = []
    notes: dict[str, str] = {}
    at = 0
    while at < len(lines):
        used = _read_google(lines[at:], notes) or _read_numpy(lines[at:], notes) or _read_sphinx(lines[at:], notes)
        if not used:
            kept.append(lines[at])
        at += used or 1
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip(), notes


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _beneath(lines: list[str]) -> list[str]:
    """The lines after the first that are blank or indented further."""
    return list(takewhile(lambda line: not line.strip() or _indent(line) > _indent(lines[0]), lines[1:]))


def _entries(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    at = 0
    while at < len(lines):
        rest = _beneath(lines[at:]) if lines[at].strip() else []
        yield lines[at].strip(), rest
        at += 1 + len(rest)


def _join(*lines: str) -> str:
    return " ".join(" ".join(lines).split())


def _read_google(lines: list[str], notes: dict[str, str]) -> int:
    if not _GOOGLE_HEADING.fullmatch(lines[0].strip()):
        return 0
    # A heading on the docstring's first line ends up level with its entries.
    body = _beneath(lines) or list(takewhile(str.strip, lines[1:]))
    for head, rest in _entries(body):
        if entry := _GOOGLE_ENTRY.fullmatch(head):
            notes[entry[1]] = _join(entry[2], *rest)
    return 1 + len(body)


def _is_underlined(lines: list[str], at: int) -> bool:
    return at + 1 < len(lines) and re.fullmatch(r"-{3,}", lines[at + 1].strip()) is not None


def _read_numpy(lines: list[str], notes: dict[str, str]) -> int:
    if not (_NUMPY_HEADING.fullmatch(lines[0].strip()) and _is_underlined(lines, 0)):
        return 0
    end = next((at for at in range(2, len(lines)) if _is_underlined(lines, at)), len(lines))
    for head, rest in _entries(lines[2:end]):
        if entry := _NUMPY_ENTRY.fullmatch(head):
            notes.update({name.strip(" *"): _join(*rest) for name in entry[1].split(",")})
    return end


def _read_sphinx(lines: list[str], notes: dict[str, str]) -> int:
    field = _SPHINX_FIELD.fullmatch(lines[0].strip())
    if not field:
        return 0
    rest = _beneath(lines)
    if not field[1].endswith("type") and field[2].strip():
        notes[field[2].split()[-1].lstrip("\\*")] = _join(field[3], *rest)
    return 1 + len(rest)
