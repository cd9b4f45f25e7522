"""Fetch an entry with `from = "conda"` from conda-forge, with the client py-rattler, check it and unpack it.

usage: conda.py DEPS_FOLDER NAME
Leaves DEPS_FOLDER/programs/NAME, unless the entry pins nothing for this platform.
"""

import asyncio
import hashlib
import importlib
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from fetch import LOCK, fetch

PLATFORM = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]


def unpack(deps: Path, file: str, digest: str, folder: Path) -> None:
    sys.path.append(str(fetch(deps, "rattler").parent))
    rattler, streaming = map(importlib.import_module, ("rattler", "rattler.package_streaming"))
    kept = deps / "archives" / f"{digest}-{file}"
    if not kept.exists():
        print(f"  fetch   {file}", flush=True)
        url = f"{rattler.Channel('conda-forge').base_url}{PLATFORM}/{file}"
        with tempfile.TemporaryDirectory(dir=deps) as scratch:
            asyncio.run(streaming.download_to_path(rattler.Client(), url, Path(scratch, file)))
            shutil.move(Path(scratch, file), kept)
    if (found := hashlib.sha256(kept.read_bytes()).hexdigest()) != digest:
        kept.unlink()
        sys.exit(f"fetch: {file} has SHA-256 {found}, which is not the pinned one")
    with tempfile.TemporaryDirectory(dir=deps) as scratch:
        streaming.extract(kept, scratch)
        shutil.copytree(scratch, folder, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("info"))
    folder.chmod(0o755)  # It took the temporary folder's mode, and tests that run as root use another user.


def main(deps: Path, name: str) -> None:
    folder = deps / "programs" / name
    shutil.rmtree(folder, ignore_errors=True)
    for file, digest in LOCK[name]["files"].get(PLATFORM, {}).items():
        unpack(deps, file, digest, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
