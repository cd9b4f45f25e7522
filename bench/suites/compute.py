"""JavaScript that only computes."""

import json
from collections.abc import Iterator
from statistics import geometric_mean

from harness import BUILD, NACRE, OURS, ROOT, Row, agree, in_node, output_of

SCRIPT = ROOT / "bench/workloads.js"
NATIVE, EMSCRIPTEN = "native QuickJS", "quickjs-emscripten"
ROUNDS = 5


def measure() -> Iterator[Row]:
    best: dict[str, dict[str, float]] = {}
    for _ in range(ROUNDS):
        reports = {
            OURS: json.loads(output_of(NACRE, "js", "--limit", "cpu_ms=none", SCRIPT)),
            NATIVE: json.loads(output_of(BUILD / "bench/native-quickjs", SCRIPT)),
            EMSCRIPTEN: in_node("emscripten-script", SCRIPT.read_text()),
        }
        agree({name: report["answers"] for name, report in reports.items()})
        for name, report in reports.items():
            for work, ms in report["times"].items():
                times = best.setdefault(work, {})
                times[name] = min(times.get(name, float("inf")), ms / 1000)
    means = {name: geometric_mean(times[name] for times in best.values()) for name in (OURS, NATIVE, EMSCRIPTEN)}
    yield Row("JavaScript, geometric mean", means, {NATIVE: 1.05, EMSCRIPTEN: 1})
    for work, times in best.items():
        yield Row(f"`{work}`", times)
