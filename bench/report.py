"""Rows as Markdown, and their place in docs/performance.md."""

import os
import platform
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import OURS, ROOT, Row

PAGE = ROOT / "docs/performance.md"
SCALES: dict[str, list[tuple[float, str]]] = {
    "seconds": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "bytes": [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")],
}


def digits(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def show(figure: float, unit: str) -> str:
    scales = SCALES.get(unit, [(1, unit)])
    size, name = next((scale for scale in scales if abs(figure) >= scale[0]), scales[-1])
    return f"{digits(figure / size)} {name}".strip()


def show_ratio(ratio: float) -> str:
    return f"1/{digits(1 / ratio)}" if 0 < ratio < 0.5 else f"{ratio:.2f}"


def target(text: str, is_met: bool) -> str:
    return f"≤ {text}" if is_met else f"≤ {text}: **missed**"


def lines_of(row: Row) -> Iterator[list[str]]:
    ours = row.figures[OURS]
    head = [row.work, show(ours, row.unit)]
    peers = {name: figure for name, figure in row.figures.items() if name != OURS}
    if row.ceiling is not None or not peers:
        yield [*head, "", "", "", target(show(row.ceiling, row.unit), ours <= row.ceiling) if row.ceiling else ""]
        head = ["", ""]
    for name, figure in peers.items():
        ratio, most = ours / figure, row.ratios.get(name)
        wanted = target(show_ratio(most), ratio <= most) if most else ""
        yield [*head, name, show(figure, row.unit), show_ratio(ratio), wanted]
        head = ["", ""]


def table(rows: Iterable[Row]) -> str:
    lines = [["Work", OURS, "Peer", "Peer's", "Ratio", "Target"], ["---", "--:", "---", "--:", "--:", "---"]]
    lines += [line for row in rows for line in lines_of(row)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    kernel = ".".join(platform.release().split(".")[:2])
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores; Linux {kernel}; Python {platform.python_version()}.\n"


def publish(name: str, text: str) -> None:
    """Replace what stands between the page's two marks of that name."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    before, _, rest = PAGE.read_text().partition(start)
    if end not in rest:
        raise SystemExit(f"bench: {PAGE.name} needs the lines {start.strip()} and {end.strip()}")
    PAGE.write_text(before + start + text + rest[rest.index(end) :])
