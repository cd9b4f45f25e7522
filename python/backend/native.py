"""The compiled files of a wheel: from the cache if the same sources have been built before, or else from make."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from project import NATIVE_SOURCES, ROOT, files

RESULTS_KEPT = 4
# pip's isolation would hide pip from the build, which fetches with it. The others would move or change the build.
_NOT_INHERITED = (
    "PYTHONPATH",
    "PYTHONNOUSERSITE",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
    "BUILD",
    "DEPS",
    "ARCH",
    "SANITIZE",
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}


def _key() -> str:
    digest = hashlib.sha256(f"{platform.machine()} {bool(os.environ.get('BOUNDS_CHECKS'))}".encode())
    for name in files(*NATIVE_SOURCES):
        digest.update(name.encode() + b"\0" + hashlib.sha256((ROOT / name).read_bytes()).digest())
    return digest.hexdigest()[:32]


def _open_deps() -> Path:
    """A link, not DEPS=, because a source's path can end up in a guest, which must be the same everywhere."""
    deps = ROOT / "build/deps"
    if not os.environ.get("NACRE_CACHE"):
        return deps
    shared = Path(os.environ["NACRE_CACHE"])
    if not shared.is_absolute():
        raise SystemExit("NACRE_CACHE must be an absolute path, since pip builds in a folder of its own")
    shared.mkdir(parents=True, exist_ok=True)
    if not deps.exists():
        deps.parent.mkdir(exist_ok=True)
        deps.unlink(missing_ok=True)
        deps.symlink_to(shared)
    return shared


def _make() -> Path:
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        raise SystemExit("Nacre runs on Linux with glibc, on x86-64 and arm64")
    if not shutil.which("make"):
        raise SystemExit("building Nacre needs make; install it (Debian: apt install make)")
    command = ["make", "wheel-parts", f"PYTHON={sys.executable}"]
    if subprocess.run(command, cwd=ROOT, env=environment(), check=False).returncode:
        raise SystemExit("building Nacre failed; the cause is above")
    return ROOT / ("build/bounds-checks/wheel" if os.environ.get("BOUNDS_CHECKS") else "build/wheel")


def build() -> Path:
    """Gives the folder that has them."""
    cache = _open_deps() / "cache"
    result = cache / f"wheel-{_key()}"
    if not result.exists():
        made = _make()
        cache.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            shutil.copytree(made, Path(scratch, "parts"))
            try:
                Path(scratch, "parts").rename(result)
            except OSError:
                if not result.exists():  # Otherwise another build got there first.
                    raise
    result.touch()
    for stale in sorted(cache.glob("wheel-*"), key=lambda path: -path.stat().st_mtime)[RESULTS_KEPT:]:
        shutil.rmtree(stale, ignore_errors=True)
    return result
