"""From a script to a function of the host, and back."""

import json
import tempfile
from collections.abc import Iterator

import amla_sandbox
import nacre
import pydantic_monty
import quickjs_rs
from harness import BUILD, OURS, Row, Sample, node_peer, output_of, race, timed

COUNT = 250  # as many as `run` allows by default
LOOP = f"let n = 0; for (let i = 0; i < {COUNT}; i++) n = await add({{a: n, b: 1}});"
ROWS = [{"id": i, "name": f"user{i}", "tags": ["a", "b"], "amount": i * 1.25} for i in range(14_500)]
PARSE = """
const start = Date.now();
for (let i = 0; i < 20; i++) var rows = JSON.parse(text);
print(JSON.stringify([(Date.now() - start) / 20 / 1000, rows.length]))
"""


def add(a: int, b: int) -> int:
    return a + b


def rows() -> object:
    return ROWS


def small_calls() -> Row:
    box = nacre.Sandbox(tools=[add])
    inline = nacre.Sandbox(tools=[add], inline=True)
    amla = amla_sandbox.create_sandbox_tool(tools=[add], max_calls=10**9)
    with quickjs_rs.Runtime() as runtime, runtime.new_context() as context, pydantic_monty.Monty() as pool:
        context.function(add)
        plain = f"{{ let n = 0; for (let i = 0; i < {COUNT}; i++) n = add(n, 1); n }}"
        python = f"n = 0\nfor i in range({COUNT}):\n    n = add(n, 1)\nn"

        def monty() -> object:
            with pool.checkout() as session:
                return session.feed_run(python, external_lookup={"add": add})

        contenders = {
            OURS: timed(lambda: box.js(f"{LOOP} return n").value, 40, COUNT),
            "Nacre, `inline=True`": timed(lambda: inline.js(f"{LOOP} return n").value, 40, COUNT),
            "pydantic-monty (Python)": timed(monty, 4, COUNT),
            "quickjs-rs": timed(lambda: context.eval(plain), 4, COUNT),
            "run (to JavaScript)": node_peer("run-calls", [f"{LOOP} return n", COUNT]),
            "amla-sandbox": timed(lambda: int(amla.run(f"{LOOP} console.log(n)", "javascript")), 2, COUNT),
        }
        targets = {name: 1.0 for name in contenders if not name.startswith(OURS)} | {"amla-sandbox": 1 / 10}
        return Row("One call from JS to Python", race(contenders, 5), targets, ceiling=3e-6)


def large_result() -> Row:
    box = nacre.Sandbox(tools=[rows])
    dumps = timed(lambda: json.dumps(ROWS), 20)
    floor = "`json.dumps` + native `JSON.parse`"
    with tempfile.NamedTemporaryFile("w") as script:
        print(f"const text = {json.dumps(json.dumps(ROWS))};", PARSE, file=script, flush=True)

        def dump_and_parse() -> Sample:
            seconds, count = json.loads(output_of(BUILD / "bench/native-quickjs", script.name))
            return Sample(dumps().seconds + seconds, count)

        contenders = {OURS: timed(lambda: box.js("(await rows()).length").value, 20), floor: dump_and_parse}
        return Row("A result of 1 MB", race(contenders, 5), {floor: 1.5})


def measure() -> Iterator[Row]:
    yield small_calls()
    yield large_result()
