"""Many sandboxes at once, and several threads."""

import threading
import time
from collections.abc import Callable, Iterator

import nacre
from harness import OURS, Contender, Row, Sample, agree, in_own_process, memory_bytes, race

LIVE = 100_000
RESIDENT = ["VmRSS", "VmPTE"]  # Reserved address space costs page tables.
JS = "globalThis.kept = {{id: {0}, rows: [1, 2, 3].map((n) => n * {0})}}; console.log(kept.id)"
SH = "kept={0}; echo $kept | tr 0-9 a-j > note.txt"
COMPUTE = "let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 7; return sum"
PIPELINE = "seq 20000 | grep 7 | sort -r | head -1"


def keep_alive() -> dict[str, float]:
    before, start = memory_bytes(*RESIDENT), time.perf_counter()
    boxes = []
    for number in range(LIVE):
        boxes.append(box := nacre.Sandbox())
        agree({"ours": (box.js(JS.format(number)).stdout, box.sh(SH.format(number)).ok), "due": (f"{number}\n", True)})
    made, size = time.perf_counter(), memory_bytes(*RESIDENT) - before
    for number, box in enumerate(boxes):
        agree({"JS": box.js("kept.id").value, "shell": int(box.sh("echo $kept").stdout), "due": number})
    return {"size": size / LIVE, "make": (made - start) / LIVE, "wake": (time.perf_counter() - made) / LIVE}


def on_threads(count: int, work: Callable[[nacre.Sandbox], nacre.Result], repeats: int) -> Contender:
    def sample() -> Sample:
        answers = set()

        def repeat() -> None:
            for _ in range(repeats // count):
                with nacre.Sandbox() as box:
                    answers.add(work(box).text())

        threads = [threading.Thread(target=repeat) for _ in range(count)]
        start = time.perf_counter()
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return Sample((time.perf_counter() - start) / repeats, answers)

    return sample


def two_threads(name: str, work: Callable[[nacre.Sandbox], nacre.Result], repeats: int) -> Row:
    times = race({OURS: on_threads(2, work, repeats), "one thread": on_threads(1, work, repeats)})
    return Row(f"Two Python threads: {name}", times, {"one thread": 1 / 1.9})


def measure() -> Iterator[Row]:
    live = in_own_process(keep_alive)
    yield Row(f"Each of {LIVE:,} idle sandboxes", {OURS: live["size"]}, ceiling=64 << 10, unit="bytes")
    yield Row("Making one of them, with both its runs", {OURS: live["make"]})
    yield Row("A later run of each language in one", {OURS: live["wake"]})
    yield two_threads("a JS loop", lambda box: box.js(COMPUTE), 8)
    yield two_threads("a pipeline", lambda box: box.sh(PIPELINE), 200)
    yield two_threads("one line of JS", lambda box: box.js("1 + 1"), 10_000)
