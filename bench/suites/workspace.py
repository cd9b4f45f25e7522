"""Publishing a change to one of 10,000 files, beside archiving them all."""

import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import nacre
from harness import NACRE, OURS, Row, Sample, output_of, race

FILES = 10_000
TAR = "`tar czf`"


def write_tree(folder: Path) -> None:
    pick = random.Random(1)
    words = ["".join(pick.choices("abcdefghijklmnopqrstuvwxyz", k=pick.randrange(2, 10))) for _ in range(2000)]
    for number in range(FILES):
        path = folder / f"part{number % 100}" / f"file{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(pick.choices(words, k=pick.randrange(20, 300))))


def bytes_written() -> int:
    """By this process and its threads, to anything."""
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        tree, store, archive = (Path(scratch, name) for name in ("tree", "store", "tree.tgz"))
        write_tree(tree)
        output_of(NACRE, "workspace", "import", store, tree)
        versions = count()
        sent: list[int] = []

        def command(*words: str | Path) -> Sample:
            start = time.perf_counter()
            subprocess.run(words, check=True)
            return Sample(time.perf_counter() - start, None)

        def tar() -> Sample:
            return command("tar", "czf", archive, "-C", tree, ".")

        def commit() -> Sample:
            box.files["part7/file7.txt"] = f"version {next(versions)}\n" * 100
            before, start = bytes_written(), time.perf_counter()
            box.commit()
            seconds = time.perf_counter() - start
            sent.append(bytes_written() - before)
            return Sample(seconds, None)

        def whole_run() -> Sample:
            return command(NACRE, "sh", "--workspace", store, "-c", f"echo {next(versions)} >> part7/file7.txt")

        with nacre.Sandbox(workspace=store) as box:
            times = race({OURS: commit, TAR: tar})
        yield Row("Publish one changed file of 10,000 to a folder", times, {TAR: 0.2})
        yield Row(
            "Bytes written by that", {OURS: max(sent), TAR: archive.stat().st_size}, ceiling=100 << 10, unit="bytes"
        )
        yield Row("A whole `nacre sh`: load, change one file, publish", race({OURS: whole_run, TAR: tar}))
