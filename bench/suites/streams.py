"""The text commands over 100 MB, beside the machine's own."""

import hashlib
import os
import random
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from harness import NACRE, OURS, Row, Sample, output_of, race, whole_process

SIZE = 100_000_000
COMMANDS = [
    "grep -c ' 404 ' log",
    "grep -E 'POST /api/(users|orders)/[0-9]+7 ' log",
    "sed -E 's/[0-9]+ms/slow/' log",
    'awk \'{ bytes[$3] += $6 } END { print bytes["GET"], bytes["POST"] }\' log',
    "sort log",
    "sort -k6,6n log",
    "wc log",
    "cut -d' ' -f1,4 log",
    "jq -c 'select(.status == 404) | {path, bytes}' events",
]
LINES = {
    "log": "{address} 2026-03-{day:02} {method} {path} {status} {size} {ms}ms\n",
    "events": '{{"ip":"{address}","method":"{method}","path":"{path}","status":{status},"bytes":{size},"ms":{ms}}}\n',
}
NATIVE = "native"


def write_input(path: Path, line: str) -> None:
    pick = random.Random(1)
    with path.open("w") as out:
        written = 0
        while written < SIZE:
            written += out.write(
                line.format(
                    address=f"10.{pick.getrandbits(8)}.{pick.getrandbits(8)}.{pick.getrandbits(8)}",
                    day=pick.randrange(1, 29),
                    method=pick.choice(["GET", "GET", "POST", "PUT"]),
                    path=f"/api/{pick.choice(['users', 'orders', 'items'])}/{pick.getrandbits(16)}",
                    status=pick.choice([200, 200, 200, 301, 404, 500]),
                    size=pick.getrandbits(14),
                    ms=pick.getrandbits(10),
                )
            )


def run(folder: Path, command: list[str]) -> Sample:
    with tempfile.TemporaryFile(dir=folder) as out:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=out, env=os.environ | {"LC_ALL": "C.UTF-8"}, check=True)
        seconds = time.perf_counter() - start
        out.seek(0)
        return Sample(seconds, hashlib.file_digest(out, "sha256").hexdigest())


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, line in LINES.items():
            write_input(folder / name, line)
        sandbox = [str(NACRE), "sh", "--mount", f"{folder}:/workspace:ro", "--limit", "cpu_ms=none", "-c"]
        races = []
        for command in COMMANDS:
            program, *words = shlex.split(command)
            program = "gawk" if program == "awk" else program
            peer = output_of(program, "--version").splitlines()[0].split(",")[0]
            ours, native = partial(run, folder, [*sandbox, command]), partial(run, folder, [program, *words])
            races.append(race({OURS: ours, NATIVE: native}, 3))
            shown = command.replace("|", "\\|")
            yield Row(f"`{shown}`", {OURS: races[-1][OURS], peer: races[-1][NATIVE]}, {peer: 2})
        means = {name: geometric_mean(times[name] for times in races) for name in (OURS, NATIVE)}
        yield Row("Those commands, geometric mean", means, {NATIVE: 1.25})
        peak = max(whole_process(1, *sandbox, command)[1] for command in COMMANDS if not command.startswith("sort"))
        yield Row("Peak resident memory, of all but `sort`", {OURS: peak}, unit="bytes")
