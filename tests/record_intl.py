"""Seeded calls of Intl, from cases/intl/generate.js, in the real Node 20 (with CLDR 48).

record_intl.py          record the first results of each topic in cases/intl/TOPIC.txt
record_intl.py COUNT    compare that many of each with Nacre's, and print the differences
"""

import os
import re
import subprocess
import sys

from support import CASES, nacre

FOLDER = CASES / "intl"
GENERATOR = FOLDER / "generate.js"
RECORDED = 200
TOPICS = [
    "numbers",
    "number-ranges",
    "dates",
    "date-methods",
    "date-ranges",
    "zones",
    "collation",
    "plurals",
    "relative-times",
    "lists",
    "names",
    "segments",
]

# Calls for which V8 misreports, as docs/intl.md lists. They are not compared.
V8_FAULTS = re.compile(
    r'NumberFormat resolvedOptions.*("stripIfInteger"|"accounting".*"never")'
    r'|NumberFormat formatRangeToParts","(en|ja).*"currency"'
    r'|DateTimeFormat resolvedOptions",("(de|es|fr|pt|sv)'
    r'|.*("dayPeriod"|"era"|"month":"narrow"|"hour":"[^"]*","second"))'
)


def rows(output):
    return [line.split("\t") for line in output.decode().split("\n")[:-1]]


def real(topic, count):
    command = ["node", GENERATOR, topic, str(count)]
    return rows(subprocess.run(command, env={**os.environ, "TZ": "UTC"}, capture_output=True, check=True).stdout)


def differences(topic, expected):
    """Return how many results were compared, and (call, ours, Node's) for those that differ."""
    done = nacre("js", "--limit", "cpu_ms=60000", GENERATOR, topic, str(len(expected)))
    assert (done.returncode, done.stderr) == (0, b"")
    compared = [
        (call, ours, theirs)
        for (call, ours), theirs in zip(rows(done.stdout), expected, strict=True)
        if not V8_FAULTS.search(call)
    ]
    return len(compared), [row for row in compared if row[1] != row[2]]


def main(count=None):
    for topic in TOPICS:
        results = [result for _, result in real(topic, count or RECORDED)]
        if count:
            compared, different = differences(topic, results)
            print(f"{topic}: {len(different)} of {compared} differ", *map("\n    ".join, different), sep="\n  ")
        else:
            (FOLDER / f"{topic}.txt").write_bytes("".join(f"{result}\n" for result in results).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
