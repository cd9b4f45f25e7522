"""Run the suites in bench/suites, or the named ones. Each has a measure() that yields rows."""

import importlib
import sys

import chart
import report
from harness import ROOT


def main(wanted: list[str]) -> None:
    suites = sorted(path.stem for path in (ROOT / "bench/suites").glob("[a-z]*.py"))
    if unknown := set(wanted) - set(suites):
        sys.exit(f"bench: no suite {', '.join(sorted(unknown))}; there are {', '.join(suites)}")
    for name in wanted or suites:
        print(f"\n{name}\n", flush=True)
        table = report.table(importlib.import_module(f"suites.{name}").measure())
        print(table, end="", flush=True)
        report.publish(name, table)
    report.publish("machine", report.machine())
    chart.draw()


if __name__ == "__main__":
    main(sys.argv[1:])
