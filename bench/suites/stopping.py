"""How late a run ends, after its CPU limit or a cancel."""

import threading
import time
from collections.abc import Iterator
from statistics import median

import nacre
from harness import OURS, Row

LIMIT_MS = 300
ROUNDS = 3
SCRIPTS = {
    "js": [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch {}",
        "/(a+)+b/.test('a'.repeat(60))",
        "const big = new Uint8Array(200 << 20); for (;;) big.fill(1)",
        "const kept = Array.from({length: 4e5}, (_, i) => ({i})); for (;;) kept.sort(() => Math.random() - 0.5)",
        "for (;;) (7n ** 100000n).toString()",
        "for (;;) await 0",
    ],
    "sh": ["while :; do :; done", "trap '' TERM INT; yes | cat | cat > /dev/null", "seq 1e12 | sort"],
}


def run(box: nacre.Sandbox, language: str, code: str) -> str:
    return (box.js if language == "js" else box.sh)(code).status


def past_limit(language: str, code: str) -> float:
    with nacre.Sandbox(limits={"cpu_ms": LIMIT_MS, "memory_mb": 1024}) as box:
        start = time.process_time()
        status = run(box, language, code)
        late = time.process_time() - start - LIMIT_MS / 1000
    if status != "limit":
        raise SystemExit(f"bench: {code} ended as {status}")
    return late


def past_cancel(language: str, code: str) -> float:
    asked_at = []

    def cancel() -> None:
        asked_at.append(time.perf_counter())
        box.cancel()

    with nacre.Sandbox(limits={"memory_mb": 1024}) as box:
        threading.Timer(LIMIT_MS / 1000, cancel).start()
        status = run(box, language, code)
        late = time.perf_counter() - asked_at[0]
    if status != "cancelled":
        raise SystemExit(f"bench: {code} ended as {status}")
    return late


def measure() -> Iterator[Row]:
    for cause, lateness in (("its CPU limit", past_limit), ("a cancel", past_cancel)):
        each = [
            min(lateness(language, code) for _ in range(ROUNDS)) for language in SCRIPTS for code in SCRIPTS[language]
        ]
        yield Row(f"After {cause}, the median script", {OURS: median(each)})
        yield Row(f"After {cause}, the worst script", {OURS: max(each)}, ceiling=20e-3)
