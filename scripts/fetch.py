"""Fetch one entry of deps.toml with its registry's own client, check it, unpack it and patch it.

usage: fetch.py DEPS_FOLDER NAME
Leaves DEPS_FOLDER/NAME and DEPS_FOLDER/NAME.stamp. The stamp changes only when the entry or its patch does.
"""

import fcntl
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from patching import apply_patch

ROOT = Path(__file__).resolve().parent.parent
LOCK: dict[str, dict[str, Any]] = tomllib.loads((ROOT / "deps.toml").read_text())
OLDEST_NODE = 18


def run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"fetch: {' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def pip(deps: Path) -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    with (deps / "pip.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (deps / "pip/bin/pip").exists():
            run([sys.executable, "-m", "venv", "pip"], deps)
    return [str(deps / "pip/bin/python"), "-m", "pip"]


def system_node() -> str | None:
    path = shutil.which("node")
    if not path or not shutil.which("npm"):
        return None
    version = subprocess.run([path, "--version"], capture_output=True, text=True, check=False).stdout
    major = version.lstrip("v").partition(".")[0]
    return path if major.isdigit() and int(major) >= OLDEST_NODE else None


def node(deps: Path) -> str:
    return system_node() or str(fetch(deps, "node") / "bin/node")


def npm(deps: Path) -> list[str]:
    return ["npm"] if system_node() else [node(deps), str(deps / "node/lib/node_modules/npm/bin/npm-cli.js")]


def download(deps: Path, entry: dict[str, Any], folder: Path) -> None:
    package, version = entry["package"], entry["version"]
    if entry["from"] == "npm":
        run([*npm(deps), "pack", "--silent", "--ignore-scripts", f"{package}@{version}"], folder)
        return
    # pip runs an sdist's set-up code to read its metadata, so it has to check the hash first.
    pinned = folder.parent / "requirements.txt"
    pinned.write_text(f"{package}=={version} " + " ".join(f"--hash=sha256:{digest}" for digest in entry["sha256"]))
    form = {"wheel": "--only-binary", "sdist": "--no-binary"}[entry["from"]]
    run([*pip(deps), "download", "--no-deps", "--require-hashes", form, package, "-r", str(pinned)], folder)


def archive_of(deps: Path, name: str) -> Path:
    """Return the entry's checked archive, downloading it unless an earlier build did."""
    entry = LOCK[name]
    kept: Path = deps / "archives" / entry["sha256"][0]
    if not kept.exists():
        print(f"  fetch   {entry['package']} {entry['version']}", flush=True)
        with tempfile.TemporaryDirectory(dir=deps) as scratch:
            folder = Path(scratch, "download")
            folder.mkdir()
            download(deps, entry, folder)
            kept.parent.mkdir(exist_ok=True)
            next(folder.iterdir()).rename(kept)
    digest = hashlib.sha256(kept.read_bytes()).hexdigest()
    if digest not in entry["sha256"]:
        kept.unlink()
        sys.exit(f"fetch: {entry['package']} {entry['version']} has SHA-256 {digest}, which deps.toml does not list")
    return kept


def unpack(archive: Path, folder: Path) -> None:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as wheel:
            for member in wheel.infolist():
                path = wheel.extract(member, folder)
                if member.external_attr >> 16 & 0o100:
                    os.chmod(path, 0o755)
        return
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(folder)


def fetch(deps: Path, name: str) -> Path:
    entry = LOCK[name]
    patch = (ROOT / entry["patch"]).read_text() if "patch" in entry else ""
    identity = hashlib.sha256(json.dumps([entry, patch]).encode()).hexdigest()
    target, stamp = deps / name, deps / f"{name}.stamp"
    deps.mkdir(parents=True, exist_ok=True)
    with (deps / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if target.exists() and stamp.exists() and stamp.read_text() == identity:
            return target
        with tempfile.TemporaryDirectory(dir=deps) as scratch:
            unpack(archive_of(deps, name), Path(scratch))
            if "inner" in entry:
                unpack(Path(scratch, entry["inner"]), Path(scratch))
            apply_patch(patch, Path(scratch, entry["root"]))
            shutil.rmtree(target, ignore_errors=True)
            Path(scratch, entry["root"]).rename(target)
        stamp.write_text(identity)
    return target


if __name__ == "__main__":
    fetch(Path(sys.argv[1]).resolve(), sys.argv[2])
