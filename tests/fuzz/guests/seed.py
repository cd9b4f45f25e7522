"""seed.py GUEST FOLDER: fill a corpus from the recorded cases, and write the guest's words to FOLDER.words."""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
SOURCES = {"sh": "sh/syntax/*.c", "sed": "search/sed_*.c", "awk": "awk/*.c"}
CASES = {"sh": ["language", "manual"], "sed": ["sed"], "awk": ["awk"]}
REGEX_WORDS = ["[[:alpha:]]", "[[=a=]]", "[[.a.]]", "{1,2}", "\\{1,2\\}", "\\(", "\\)", "\\1", "\\|", "é"]


def scripts(guest):
    for name in CASES[guest]:
        for row in (ROOT / f"tests/cases/shell/{name}.jsonl").read_bytes().splitlines():
            script = json.loads(row)["script"]
            yield from script.splitlines() if guest == "sh" else re.findall(r"'([^']+)'", script)


def main(guest, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, script in enumerate(sorted(set(scripts(guest)))):
        Path(folder, f"seed-{number}").write_bytes(script.encode(errors="surrogateescape") + b"\n")
    code = "".join(path.read_text() for path in (ROOT / "guest").glob(SOURCES[guest]))
    words = sorted({*re.findall(r'"([^"\\\s]{2,12})"', code), *REGEX_WORDS})
    lines = ("".join(f"\\x{byte:02X}" for byte in word.encode()) for word in words)
    Path(f"{folder}.words").write_text("".join(f'"{line}"\n' for line in lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
