"""Forking a sandbox, and saving and loading a suspended run, from Python."""

from collections.abc import Iterator

import nacre
from harness import OURS, Row, race, timed


def pay(amount: int) -> int:
    return amount


def fork(count: int, ceiling: float | None) -> Row:
    box = nacre.Sandbox(files={f"data/{number}": bytes(100_000_000 // count) for number in range(count)})
    box.js("var kept = 1")
    figures = race({OURS: timed(lambda: box.fork().close(), repeats=20)})
    return Row(f"Fork and close, with variables and 100 MB in {count:,} files", figures, ceiling=ceiling)


def save(work: str, earlier: str | None) -> Iterator[Row]:
    box = nacre.Sandbox([pay], guards=[{"tool": "pay", "then": "ask"}], approve="suspend")
    if earlier:
        box.js(earlier)
    box.js("console.log('paying'); await pay({amount: 5})")

    def round_trip() -> None:
        nacre.Sandbox.load(box.save("key"), "key", tools=[pay]).close()

    yield Row(f"Save and load {work}", race({OURS: timed(round_trip, repeats=20)}), ceiling=5e-3)
    yield Row("The size of that save", {OURS: len(box.save("key"))}, ceiling=100 << 10, unit="bytes")


def measure() -> Iterator[Row]:
    yield fork(10, 1e-3)
    yield fork(1000, 1e-3)
    yield fork(10_000, None)
    yield from save("a suspended run", None)
    yield from save("one that follows an earlier run", "const rows = [1, 2, 3].map(n => ({n})); console.log(rows)")
