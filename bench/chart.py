"""The ratios that have a target, as a picture. It is drawn from the page, so a run of some suites keeps the others."""

import math
import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from report import PAGE

SUITES = ["start", "calls", "compute", "shell", "streams"]
LABELS, DECADE, LINE, TOP = 560, 100, 20, 44  # pixels
SLOWEST, FASTEST = -1, 3  # powers of ten
STYLE = "text{font:12px sans-serif;fill:#222}line{stroke:#ccc}.won{fill:#2a7ab0}.lost{fill:#d0652b}"


class Bar(NamedTuple):
    label: str
    speed: float  # ours, over the peer's


def bars(suite: str) -> Iterator[Bar]:
    table = PAGE.read_text().partition(f"<!-- {suite} -->\n")[2].partition("<!--")[0]
    work = ""
    for line in table.splitlines()[2:]:
        name, _, peer, _, ratio, target = (cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1])
        work = re.sub(r"[`\\]| \(the .*", "", name) or work
        if peer and target:
            over, _, under = ratio.replace(",", "").partition("/")
            short = work if len(work) <= 50 else f"{work[:49]}…"
            yield Bar(f"{short} · {peer.replace('`', '')}", float(under or 1) / float(over))


def place(speed: float) -> int:
    return round(LABELS + DECADE * (min(max(math.log10(speed), SLOWEST), FASTEST) - SLOWEST))


def shapes(rows: list[Bar]) -> Iterator[str]:
    yield f'<text x="{place(1)}" y="16" text-anchor="middle">Nacre\'s speed, where the peer\'s is 1</text>'
    for power in range(SLOWEST, FASTEST + 1):
        x = place(10**power)
        yield f'<text x="{x}" y="{TOP - 8}" text-anchor="middle">{10**power:g}</text>'
        yield f'<line x1="{x}" x2="{x}" y1="{TOP - 4}" y2="{TOP + LINE * len(rows)}"/>'
    for index, (label, speed) in enumerate(rows):
        y, (left, right) = TOP + LINE * index, sorted((place(1), place(speed)))
        yield f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{escape(label)}</text>'
        kind = "won" if speed >= 1 else "lost"
        yield f'<rect class="{kind}" x="{left}" y="{y + 2}" width="{right - left + 1}" height="14"/>'
        yield f'<text x="{right + 5}" y="{y + 13}">{speed:.3g}</text>'


def draw() -> None:
    rows = [bar for suite in SUITES for bar in bars(suite)]
    size = f'width="{place(10**FASTEST) + 50}" height="{TOP + LINE * len(rows) + 8}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><style>{STYLE}</style><rect {size} fill="#fff"/>'
    PAGE.with_suffix(".svg").write_text("\n".join([head, *shapes(rows), "</svg>\n"]))
