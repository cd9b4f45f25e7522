"""What Node's API, Intl and TypeScript cost on first use. A sandbox that does not use them does not load them."""

from collections.abc import Iterator

import nacre
from harness import OURS, Row, race, timed

BLOCK = """
interface Order{n} {{ id: number; status: Status{n}; items: Array<{{ price: number }}> }}
enum Status{n} {{ Open, Paid }}
function total{n}<T extends Order{n}>(orders: readonly T[], status?: Status{n}): number {{
  return orders
    .filter((order): order is T => order.status === (status ?? Status{n}.Paid))
    .flatMap((order) => order.items as {{ price: number }}[])
    .reduce((sum: number, item) => sum + item.price, 0);
}}
const orders{n}: Order{n}[] = [{{ id: {n}, status: Status{n}.Paid, items: [{{ price: 2 }}] }}];
console.log(total{n}(orders{n}));
"""
TYPESCRIPT = "".join(BLOCK.format(n=n).lstrip() for n in range(5))
FIRST_USES = [
    ("Printing an object", "console.log({id: 1, tags: ['a', 'b'], when: new Map([[1, 2]])})", 0.3e-3),
    ("`require('fs')` and a write", "require('fs').writeFileSync('a', 'b')", None),
    ("`toLocaleString` of a currency", "(1234.5).toLocaleString('en-US', {style: 'currency', currency: 'USD'})", None),
    ("A TypeScript script of 50 lines", TYPESCRIPT, 15e-3),
]


def fresh(code: str) -> nacre.Result:
    with nacre.Sandbox() as box:
        result = box.js(code)
    if not result.ok:
        raise SystemExit(f"bench: {result.text()}")
    return result


def added_time(code: str) -> float:
    times = race({"with": timed(lambda: fresh(code).ok, 50), "without": timed(lambda: fresh("1 + 1").ok, 50)})
    return times["with"] - times["without"]


def measure() -> Iterator[Row]:
    yield Row("Memory of a sandbox that uses none", {OURS: fresh("1 + 1").usage.memory_bytes}, unit="bytes")
    for work, code, ceiling in FIRST_USES:
        yield Row(f"{work} adds", {OURS: added_time(code)}, ceiling=ceiling)
