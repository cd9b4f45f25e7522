"""Running the nacre program, and recorded cases through it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NACRE_BUILD", ROOT / "build"))
NACRE = Path(os.environ.get("NACRE_PROGRAM", BUILD / "nacre"))
CASES = ROOT / "tests/cases"


def nacre(*args, stdin=b"", **options):
    return subprocess.run([NACRE, *args], input=stdin, capture_output=True, timeout=60, check=False, **options)


def load_cases(path, lang=None):
    """One pytest parameter for each line of a file in tests/cases."""
    cases = [json.loads(line) for line in (CASES / path).read_bytes().splitlines()]
    return [pytest.param(case, id=case["id"]) for case in cases if lang in (None, case["lang"])]


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(errors="surrogateescape"))


def check_case(case, scratch):
    """A case has id, lang, script, files, stdout and exit, and may have stderr."""
    script = scratch / f"case.{case['lang']}"
    script.write_bytes(case["script"].encode(errors="surrogateescape"))
    write_files(scratch / "workspace", case.get("files", {}))
    done = nacre(case["lang"], *(["--mount", scratch / "workspace"] if case.get("files") else []), script)
    stdout, stderr = (stream.decode(errors="surrogateescape") for stream in (done.stdout, done.stderr))
    assert (stdout, done.returncode) == (case["stdout"], case["exit"]), stderr
    assert stderr == case.get("stderr", stderr)
