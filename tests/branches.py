"""Report the share of branches that the tests took in each folder, and fail if one is below the floor.

usage: branches.py GCOV OBJECT_FOLDER FLOOR FOLDER...
OBJECT_FOLDER/missed.txt lists the lines that have a branch which was never taken.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

Branch = tuple[str, int, int]  # a file, a line, and which of that line's


def read_counts(gcov: str, objects: Path, folders: list[str]) -> Counter[Branch]:
    """A header's branch counts once, however many files have a copy of it."""
    notes = [path for folder in folders for path in (objects / folder).rglob("*.gcno")]
    notes = [path for path in notes if path.relative_to(objects).with_suffix(".c").exists()]
    done = subprocess.run([gcov, "--json-format", "--stdout", "-b", *notes], capture_output=True, check=True)
    counts: Counter[Branch] = Counter()
    for report in done.stdout.splitlines():
        for source in json.loads(report)["files"]:
            for line in source["lines"]:
                for index, branch in enumerate(line["branches"]):
                    counts[source["file"], line["line_number"], index] += branch["count"]
    return counts


def main(gcov: str, objects: Path, floor: float, folders: list[str]) -> None:
    counts = read_counts(gcov, objects, folders)
    missed = Counter((name, line) for (name, line, _), count in counts.items() if not count)
    with (objects / "missed.txt").open("w") as out:
        for (name, line), count in sorted(missed.items()):
            print(f"{name}:{line}: ({count}) {Path(name).read_text().splitlines()[line - 1].strip()}", file=out)
    shares = []
    for folder in folders:
        taken = [count > 0 for (name, _, _), count in counts.items() if name.startswith(f"{folder}/")]
        shares.append(100 * sum(taken) / len(taken))
        print(f"{folder}: {sum(taken)} of {len(taken)} branches, {shares[-1]:.1f}%")
    if min(shares) < floor:
        sys.exit(f"coverage is below {floor:g}%; see {objects}/missed.txt")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]), sys.argv[4:])
