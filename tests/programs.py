"""The programs that mk/programs.mk fetches."""

import platform
import shutil
from pathlib import Path

import pytest
from support import ROOT


def program(name):
    """They are pinned for x86-64. Elsewhere, a test is skipped unless the system has its program."""
    for path in (ROOT / "build/deps/programs").glob(f"*/bin/{name}"):
        return path
    if platform.machine() == "x86_64":
        pytest.fail(f"{name} has not been fetched; run the tests through make")
    return Path(shutil.which(name) or pytest.skip(f"{name} is not installed"))
