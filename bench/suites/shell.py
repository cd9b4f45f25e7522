"""Small scripts, each in a fresh sandbox, and a loop of builtins."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bashkit
import nacre
from harness import NACRE, OURS, ROOT, Row, Sample, in_node, output_of, race, timed

Case = dict[str, Any]
# A script that sleeps takes as long everywhere.
CASES: list[Case] = [
    case
    for case in map(json.loads, (ROOT / "tests/cases/shell.jsonl").read_text().splitlines())
    if "sleep" not in case["script"]
]
LOOP = 'n=0; for ((i = 0; i < 25000; i++)); do x="item $i"; [ -n "$x" ] && n=$((n + ${#x})); : "$n"; done; echo $n'
ROUNDS = 3


def ours(case: Case) -> Sample:
    start = time.perf_counter()
    with nacre.Sandbox(files=case["files"]) as box:
        stdout = box.sh(case["script"]).stdout
    return Sample(time.perf_counter() - start, stdout)


def in_bashkit(case: Case) -> Sample:
    start = time.perf_counter()
    bash = bashkit.Bash(cwd="/workspace", files={f"/workspace/{name}": text for name, text in case["files"].items()})
    stdout = bash.execute_sync(case["script"]).stdout
    return Sample(time.perf_counter() - start, stdout)


def in_bash(case: Case) -> Sample:
    """The recorded cases are harmless. Writing their files is not counted against bash."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in case["files"].items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        environment = {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "TZ": "UTC", "HOME": folder}
        start = time.perf_counter()
        done = subprocess.run(
            ["bash", "-c", case["script"]], cwd=folder, env=environment, input=b"", capture_output=True, check=False
        )
        return Sample(time.perf_counter() - start, done.stdout.decode(errors="replace"))


def right_answers(run_all: Callable[[], list[Sample]]) -> dict[str, float]:
    """The best time of each case that gives the recorded output."""
    rounds = zip(CASES, *(run_all() for _ in range(ROUNDS)), strict=True)
    return {case["id"]: min(samples).seconds for case, *samples in rounds if samples[0].answer == case["stdout"]}


def recorded_cases() -> Iterator[Row]:
    our_times = right_answers(lambda: [ours(case) for case in CASES])
    peers: list[tuple[str, Callable[[], list[Sample]], float]] = [
        ("bash and its tools", lambda: [in_bash(case) for case in CASES], 1 / 10),
        ("just-bash", lambda: [Sample(*result) for result in in_node("just-bash", CASES)], 1 / 10),
        ("bashkit", lambda: [in_bashkit(case) for case in CASES], 1 / 2),
    ]
    for name, run_all, most in peers:
        times = right_answers(run_all)
        shared = times.keys() & our_times.keys()
        means = {who: sum(each[id] for id in shared) / len(shared) for who, each in ((OURS, our_times), (name, times))}
        yield Row(f"A recorded case (the {len(shared)} of {len(CASES)} that both get right)", means, {name: most})


def measure() -> Iterator[Row]:
    yield from recorded_cases()
    loops = {
        OURS: timed(lambda: output_of(NACRE, "sh", "-c", LOOP)),
        "bash": timed(lambda: output_of("bash", "-c", LOOP)),
    }
    yield Row("A loop of 100,000 builtin commands", race(loops), {"bash": 1})
