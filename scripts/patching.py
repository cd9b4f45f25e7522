"""Apply a unified diff exactly, so that the build needs no `patch` program and accepts no fuzz."""

import re
import sys
from pathlib import Path


def apply_hunks(hunks: str, path: Path) -> None:
    lines = path.read_text().splitlines(keepends=True)
    parts = re.split(r"^@@ -(\d+)(?:,(\d+))? .*\n", hunks, flags=re.MULTILINE)[1:]
    # Last hunk first, so that the line numbers of the others stay true.
    for first, count, body in reversed(list(zip(parts[0::3], parts[1::3], parts[2::3], strict=True))):
        rows = body.splitlines(keepends=True)
        old = [row[1:] for row in rows if row[0] in " -"]
        start = int(first) if count == "0" else int(first) - 1
        if lines[start : start + len(old)] != old:
            sys.exit(f"patch: {path.name} does not have the expected text at line {first}")
        lines[start : start + len(old)] = [row[1:] for row in rows if row[0] in " +"]
    path.write_text("".join(lines))


def apply_patch(patch: str, folder: Path) -> None:
    """Text before the first file header is a description."""
    parts = re.split(r"^--- .*\n\+\+\+ b/(\S+).*\n", patch, flags=re.MULTILINE)[1:]
    for name, hunks in zip(parts[0::2], parts[1::2], strict=True):
        apply_hunks(hunks, folder / name)
