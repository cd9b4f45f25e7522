"""Ten times the input. Each case runs in a process of its own, whose peak memory is then the case's."""

import ctypes
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nacre
from harness import OURS, Row, agree, in_own_process, memory_bytes

MOST = 12
LIMITS = dict.fromkeys(["cpu_ms", "memory_mb", "files_mb", "file_count", "output_bytes", "tool_calls"])
# A case makes its input, and gives the work, which must answer with the size.
Work = Callable[[], object]


def sandbox(**options: Any) -> nacre.Sandbox:
    return nacre.Sandbox(limits=LIMITS, **options)


def js_script(size: int) -> Work:
    code = "let n = 0;\n" + "".join(
        f"function f{i}(x) {{ return x + 1 }}\nconst v{i} = n = f{i}(n);\n" for i in range(size)
    )
    return lambda: sandbox().js(code + "return n").value


def shell_script(size: int) -> Work:
    code = "".join(f"f{i}() {{ v{i}=$((n + 1)); n=$v{i}; }}\nf{i}\n" for i in range(size))
    return lambda: int(sandbox().sh(code + "echo $n").stdout)


def files_given(size: int) -> Work:
    files = {f"d/{i * 7919 % size}.txt": "a line\n" for i in range(size)}
    return lambda: int(sandbox(files=files).sh("grep -rl line d | wc -l").stdout)


def files_made(size: int) -> Work:
    code = f"""for (let i = 0; i < {size}; i++) fs.writeFileSync(`${{i * 7919 % {size}}}.txt`, 'a line');
        return fs.readdirSync('.').filter((name) => (fs.unlinkSync(name), true)).length"""
    return lambda: sandbox().js(code).value


def tools(size: int) -> Work:
    def one(text: str = "") -> int:
        return 1 + len(text)

    given = {f"group{i % 10}.tool{i}": one for i in range(size)}
    code = "let n = 0; for (const name of listTools()) { const [a, b] = name.split('.'); n += await tools[a][b]() } n"
    return lambda: sandbox(tools=given).js(code).value


def js_output(size: int) -> Work:
    return lambda: sandbox().js(f"for (let i = 0; i < {size}; i++) console.log('line', i)").stdout.count("\n")


def shell_output(size: int) -> Work:
    return lambda: sandbox().sh(f"for ((i = 0; i < {size}; i++)); do echo line $i; done").stdout.count("\n")


def js_runs(size: int) -> Work:
    def work() -> object:
        box = sandbox()
        box.js("let v0 = 0")
        for i in range(size):
            result = box.js(f"const v{i + 1} = v{i} + 1; v{i + 1}")
        return result.value

    return work


def shell_runs(size: int) -> Work:
    def work() -> object:
        box = sandbox()
        for i in range(size):
            result = box.sh(f"v{i + 1}=$((v{i} + 1)); echo $v{i + 1}")
        return int(result.stdout)

    return work


CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "functions in a JS script": (js_script, 2000),
    "functions in a shell script": (shell_script, 5000),
    "files given, then searched": (files_given, 5000),
    "files that JS makes and removes": (files_made, 5000),
    "tools, each called": (tools, 1000),
    "lines printed by JS": (js_output, 50_000),
    "lines printed by the shell": (shell_output, 50_000),
    "runs of JS in a session": (js_runs, 10_000),
    "runs of the shell in a session": (shell_runs, 10_000),
}


def run_case(name: str, size: int) -> tuple[float, int]:
    make = CASES[name][0]
    make(10)()  # Loads the code that the case needs.
    work = make(size)
    ctypes.CDLL(None).malloc_trim(0)  # Or a small case would fit in what Python has freed.
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak.
    before, start = memory_bytes("VmRSS"), time.perf_counter()
    agree({"ours": work(), "due": size})
    return time.perf_counter() - start, memory_bytes("VmHWM") - before


def measure() -> Iterator[Row]:
    for name, (_, size) in CASES.items():
        rounds = [(*in_own_process(run_case, name, size), *in_own_process(run_case, name, 10 * size)) for _ in range(5)]
        small_time, small_memory, large_time, large_memory = map(min, zip(*rounds, strict=True))
        tenth = "a tenth of them"
        yield Row(f"{10 * size:,} {name}", {OURS: large_time, tenth: small_time}, {tenth: MOST})
        yield Row("Their memory", {OURS: large_memory, tenth: max(small_memory, 1)}, {tenth: MOST}, unit="bytes")
