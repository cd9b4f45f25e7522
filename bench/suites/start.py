"""From nothing to a first result."""

import sys
from collections.abc import Iterator

import amla_sandbox
import nacre
import pydantic_monty
import quickjs_rs
from harness import NACRE, OURS, Row, node_peer, output_of, race, timed, whole_process

LINE = "1 + 1"
TIME_IMPORT = "import time; start = time.perf_counter(); import nacre; print(time.perf_counter() - start)"


def ours() -> object:
    with nacre.Sandbox() as box:
        return box.js(LINE).value


def amla() -> object:
    with amla_sandbox.create_sandbox_tool().sandbox as box:
        return int(box.execute(f"console.log({LINE})"))


def quickjs() -> object:
    with quickjs_rs.Runtime() as runtime, runtime.new_context() as context:
        return context.eval(LINE)


def monty(pool: pydantic_monty.Monty) -> object:
    with pool.checkout() as session:
        return session.feed_run(LINE)


def measure() -> Iterator[Row]:
    with pydantic_monty.Monty() as pool:
        contenders = {
            OURS: timed(ours, 5000),
            "quickjs-emscripten": node_peer("emscripten-start", LINE),
            "pydantic-monty (Python)": timed(lambda: monty(pool), 200),
            "quickjs-rs": timed(quickjs, 20),
            "run": node_peer("run-start", LINE),
            "amla-sandbox": timed(amla, 10),
        }
        targets = dict.fromkeys(contenders, 1 / 2) | {"quickjs-emscripten": 1 / 3, "amla-sandbox": 1 / 10}
        yield Row("New sandbox, one line, close", race(contenders, 5), targets, ceiling=40e-6)
    rounds = [(whole_process(200, NACRE, "js", "-e", "1+1"), whole_process(200, "/bin/true")) for _ in range(7)]
    (seconds, resident), (floor, _) = (min(samples) for samples in zip(*rounds, strict=True))
    yield Row("`nacre js -e 1+1`, whole process", {OURS: seconds, "`/bin/true`": floor}, {"`/bin/true`": 4})
    yield Row("Its peak resident memory", {OURS: resident}, ceiling=8 << 20, unit="bytes")
    imports = (float(output_of(sys.executable, "-c", TIME_IMPORT)) for _ in range(7))
    yield Row("`import nacre`", {OURS: min(imports)}, ceiling=15e-3)
