"""What the distributions are made from: the source files, and the metadata in pyproject.toml."""

import os
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROJECT: dict[str, Any] = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
STEM = f"{PROJECT['name'].replace('-', '_')}-{PROJECT['version']}"

# Named one by one, so that a stray file in a checkout, such as .env, is never published.
NATIVE_SOURCES = (
    *("Makefile", "deps.toml", "guest", "include", "mk", "packaging", "patches", "scripts", "src"),
    *("python/native", "python/launcher"),
)
SOURCES = (
    *NATIVE_SOURCES,
    *("LICENSE", "NOTICE", "README.md", "SECURITY.md", "pyproject.toml", ".clang-format", ".clang-tidy"),
    *("bench", "docs", "examples", "python", "requirements", "tests"),
)
_KNOWN_KEYS = {
    *("name", "version", "description", "readme", "requires-python", "license", "license-files", "keywords"),
    *("classifiers", "dependencies", "optional-dependencies", "urls"),
}
_EARLIEST_IN_ZIP = 315532800  # 1980


def files(*names: str) -> list[str]:
    """The files of these names or beneath them, from the root, in order."""
    found = {path.relative_to(ROOT).as_posix() for name in names for path in _walk(ROOT / name)}
    return sorted(found)


def _walk(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            if child.name != "__pycache__" and not child.name.startswith(".") and not child.name.endswith("~"):
                yield from _walk(child)


def timestamp() -> int:
    """The time of every file in an archive."""
    return max(int(os.environ.get("SOURCE_DATE_EPOCH") or 0), _EARLIEST_IN_ZIP)


def date_time() -> tuple[int, int, int, int, int, int]:
    return time.gmtime(timestamp())[:6]


def metadata() -> bytes:
    """METADATA and PKG-INFO."""
    if unknown := PROJECT.keys() - _KNOWN_KEYS:
        raise SystemExit(f"pyproject.toml: the build backend does not know project.{min(unknown)}")
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", PROJECT["name"]),
        ("Version", PROJECT["version"]),
        ("Summary", PROJECT["description"]),
        ("Keywords", ",".join(PROJECT["keywords"])),
        ("Requires-Python", PROJECT["requires-python"]),
        ("License-Expression", PROJECT["license"]),
        *(("License-File", name) for name in PROJECT["license-files"]),
        *(("Classifier", text) for text in PROJECT["classifiers"]),
        *(("Project-URL", f"{label}, {url}") for label, url in PROJECT.get("urls", {}).items()),
        *(("Requires-Dist", requirement) for requirement in PROJECT["dependencies"]),
    ]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        fields.append(("Provides-Extra", extra))
        for requirement in requirements:
            package, _, marker = requirement.partition(";")
            condition = f"({marker.strip()}) and " if marker else ""
            fields.append(("Requires-Dist", f'{package}; {condition}extra == "{extra}"'))
    fields.append(("Description-Content-Type", "text/markdown"))
    head = "".join(f"{name}: {value}\n" for name, value in fields)
    return f"{head}\n".encode() + Path(ROOT, PROJECT["readme"]).read_bytes()
