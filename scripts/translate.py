"""Turn a guest module into native code: meter it, translate it with wasm2c and compile the C.

usage: translate.py DEPS_FOLDER NAME MODULE.wasm OUT_FOLDER COMPILER...
Writes NAME.o, which defines nc_code_NAME, and NAME.data, the memory that the imager starts from.
The compiler takes minutes on a large guest, so results are kept by content in DEPS_FOLDER/cache.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fetch
import fuel
from tuning import tune
from wasm import UnsupportedError

EMBEDDER = fetch.ROOT / "src/engine/embed"
BYTES_PER_PART = 200_000
RESULTS_KEPT = 40


def run(*command: str | Path, folder: Path) -> None:
    if subprocess.run(command, cwd=folder, check=False).returncode:
        sys.exit(f"translate: {command[0]} failed")


def compile_module(deps: Path, name: str, guest: fuel.Metered, compiler: list[str], result: Path) -> None:
    with tempfile.TemporaryDirectory(dir=deps) as scratch:
        folder = Path(scratch)
        (folder / "module.wasm").write_bytes(guest.module)
        parts = f"--num-outputs={1 + len(guest.module) // BYTES_PER_PART}"
        wasm2c: list[str | Path] = [fetch.node(deps), fetch.ROOT / "scripts/wasm2c.js", deps / "wabt/bin/wasm2c"]
        run(*wasm2c, "module.wasm", "-n", name, parts, "-o", "module.c", folder=folder)
        for path in folder.glob("module*.[ch]"):
            path.write_text(tune(path.read_text()))
        shutil.copy(EMBEDDER / "describe.c", folder)
        flags = [
            *("-I.", f"-I{EMBEDDER}", "-include", str(EMBEDDER / "imports.h"), f"-DGUEST={name}"),
            *(f"-DSTACK_SIZE={guest.stack_size}", f"-DTABLE_SIZE={guest.table_size}"),
            f"-DMEMORY_SIZE={guest.memory_size}",
        ]
        sources = sorted(folder.glob("*.c"), key=lambda path: -path.stat().st_size)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(
                pool.map(
                    lambda path: run(*compiler, *flags, "-c", path.name, "-o", f"{path.stem}.o", folder=folder), sources
                )
            )
        run(deps / "zig/zig", "ld.lld", "-r", "-o", "all", *sorted(f"{path.stem}.o" for path in sources), folder=folder)
        shutil.move(folder / "all", result)


def main(deps: Path, name: str, module: Path, out: Path, compiler: list[str]) -> None:
    try:
        guest = fuel.meter(module.read_bytes())
    except UnsupportedError as problem:
        sys.exit(f"translate: {module}: {problem}")
    key = hashlib.sha256(guest.module + " ".join([name, Path(compiler[0]).name, *compiler[1:]]).encode())
    for path in [
        Path(__file__),
        fetch.ROOT / "scripts/tuning.py",
        deps / "zig.stamp",
        deps / "wabt.stamp",
        *sorted(EMBEDDER.iterdir()),
    ]:
        key.update(path.read_bytes())
    cache = deps / "cache"
    cache.mkdir(exist_ok=True)
    result = cache / f"{name}-{key.hexdigest()[:32]}.o"
    with result.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            compile_module(deps, name, guest, compiler, result)
        result.touch()
    (out / f"{name}.wasm").write_bytes(guest.module)
    (out / f"{name}.data").write_bytes(guest.data)
    shutil.copyfile(result, out / f"{name}.o")
    for stale in sorted(cache.glob(f"{name}-*.o"), key=lambda path: -path.stat().st_mtime)[RESULTS_KEPT:]:
        stale.unlink()
        stale.with_suffix(".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]), sys.argv[5:])
