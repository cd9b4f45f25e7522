"""Builds the sdist twice from nothing, in folders of different names, and compares what comes out.

usage: reproduce.py SCRATCH_FOLDER DOWNLOADS
The builds share only DOWNLOADS, whose hashes each of them checks. Exits 1 if anything differs.
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import archives
import native
from project import STEM

COMPARED = ("build/guests/*.wasm", "build/guests/*.image", "build/guests/*.assets", "build/wheel/*", "dist/*")


def build(sdist: Path, folder: Path, downloads: Path) -> Path:
    shutil.unpack_archive(sdist, folder)
    root = folder / STEM
    (root / "build/deps").mkdir(parents=True)
    (root / "build/deps/archives").symlink_to(downloads)
    subprocess.run(["make", "dist", f"PYTHON={sys.executable}"], cwd=root, env=native.environment(), check=True)
    return root


def digests(root: Path) -> dict[str, str]:
    paths = [path for pattern in COMPARED for path in root.glob(pattern)]
    return {str(path.relative_to(root)): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def compare(first: Path, second: Path) -> bool:
    ours, theirs = digests(first), digests(second)
    for name in sorted(ours.keys() | theirs.keys()):
        print(f"{'same   ' if ours.get(name) == theirs.get(name) else 'DIFFERS'} {name}")
    return bool(ours) and ours == theirs


def main(scratch: Path, downloads: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    downloads.mkdir(parents=True, exist_ok=True)
    sdist = archives.write_sdist(scratch)
    if not compare(build(sdist, scratch / "one", downloads), build(sdist, scratch / "and/another", downloads)):
        sys.exit(f"the two builds in {scratch} differ")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
