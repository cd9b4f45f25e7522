"""Patterns of method names: segments joined by "/", where `*` is any one segment and `**` any number of them."""

from collections.abc import Callable


def method_matches_pattern(method: str, pattern: str) -> bool:
    """Whether the pattern names the method. A `*` inside a segment is an ordinary character."""
    return _aligns(method, pattern, lambda segment, wanted: wanted in ("*", segment))


def pattern_is_subset(child: str, parent: str) -> bool:
    """Whether the parent names all that the child does, judging segment by segment."""
    return _aligns(child, parent, lambda segment, wanted: segment != "**" and wanted in ("*", segment))


def _aligns(name: str, pattern: str, fits: Callable[[str, str], bool]) -> bool:
    segments = name.split("/") if name else []
    reached = {0}  # How many segments the pattern so far can have used.
    for wanted in pattern.split("/") if pattern else []:
        if wanted == "**" and reached:
            reached = set(range(min(reached), len(segments) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(segments) and fits(segments[at], wanted)}
    return len(segments) in reached
