"""What Node's API and TypeScript add to a fresh sandbox, each when it is first used."""

from collections.abc import Iterator
from functools import partial

import nacre
from harness import OURS, ROOT, Row, race, timed

BARE = "console.log('text')"
# What is measured, the script, how often it runs in a round, and the most that it may add.
WORKS = [
    ("Printing an object", "console.log({id: 1, tags: ['a', 'b'], owner: {name: 'Ann'}})", 1000, 0.3e-3),
    ("Writing and reading a file", "fs.writeFileSync('a', 'text'); fs.readFileSync('a', 'utf8')", 200, None),
    ("A SHA-256 hash", "require('crypto').createHash('sha256').update('a').digest('hex')", 200, None),
    ("A 50-line TypeScript script", (ROOT / "bench/ledger.ts").read_text(), 10, 15e-3),
]


def run_fresh(script: str) -> bool:
    with nacre.Sandbox() as box:
        return box.js(script).ok


def measure() -> Iterator[Row]:
    for work, script, repeats, ceiling in WORKS:
        best = race({code: timed(partial(run_fresh, code), repeats) for code in (BARE, script)})
        yield Row(work, {OURS: best[script] - best[BARE]}, ceiling=ceiling)
