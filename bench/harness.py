"""What every suite shares: taking turns, checking that answers agree, and the rows of the report."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NACRE_BUILD", ROOT / "build"))
NACRE = BUILD / "nacre"
OURS = "Nacre"


class Sample(NamedTuple):
    seconds: float
    answer: object


Contender = Callable[[], Sample]


@dataclass
class Row:
    """One piece of work. Smaller figures are better."""

    work: str
    figures: Mapping[str, float]
    ratios: Mapping[str, float] = field(default_factory=dict)  # the most that ours may be, over each peer's
    ceiling: float | None = None  # the most that ours may be
    unit: str = "seconds"  # or bytes, or anything else to be shown as it is


def timed(work: Callable[[], object], repeats: int = 1, units: int = 1) -> Contender:
    """The mean time of `repeats` calls, each of which does `units` of the thing being measured."""

    def sample() -> Sample:
        start = time.perf_counter()
        for _ in range(repeats):
            answer = work()
        return Sample((time.perf_counter() - start) / repeats / units, answer)

    return sample


def race(contenders: Mapping[str, Contender], rounds: int = 7) -> dict[str, float]:
    """Give each one's best time. They take turns, so that a slow spell of the machine falls on all alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        samples = {name: contender() for name, contender in contenders.items()}
        agree({name: sample.answer for name, sample in samples.items()})
        best = {name: min(best[name], sample.seconds) for name, sample in samples.items()}
    return best


def agree(answers: Mapping[str, object]) -> None:
    first, *others = answers.values()
    if any(answer != first for answer in others):
        raise SystemExit(f"bench: the answers differ: { ({name: repr(got)[:200] for name, got in answers.items()}) }")


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def in_node(work: str, argument: object = None) -> Any:
    """Run one of the works in peers.mjs, which warms up and times itself."""
    return json.loads(output_of("node", ROOT / "bench/peers.mjs", BUILD / "bench", work, stdin=json.dumps(argument)))


def node_peer(work: str, argument: object = None) -> Contender:
    return lambda: Sample(*in_node(work, argument))


def memory_bytes(*kinds: str) -> int:
    """This process's, by the names that Linux has for them, such as VmRSS."""
    rows = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return sum(int(row[1]) << 10 for row in rows if row[0].rstrip(":") in kinds)


def in_own_process(function: Callable[..., object], *arguments: object) -> Any:
    """Call a suite's function in a new Python, whose memory is then that function's alone."""
    call = f"import json, {function.__module__} as suite; print(json.dumps(suite.{function.__name__}(*{arguments!r})))"
    return json.loads(
        output_of(sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT / 'bench')!r}); {call}")
    )


def whole_process(count: int, *command: str | Path) -> tuple[float, int]:
    """Give the mean seconds and the peak resident bytes."""
    seconds, resident = output_of(BUILD / "bench/spawn", str(count), *command).split()
    return float(seconds), int(resident)
