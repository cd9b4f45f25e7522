"""The inputs that fuzzing the guests' parsers found, given to the real guests."""

from pathlib import Path

import nacre
import pytest

INPUTS = sorted((Path(__file__).parent / "fuzz/guests/inputs").glob("*/*"))
ALIASES = r"""shopt -s expand_aliases; alias a='b ' b='a x;' c='{ (' d=$'cat <<E\n' e= f=\' g='v=(' h=$'if\n'"""
SCRIPTS = {
    "sh": f"bash -n input; bash -O extglob -n input; ({ALIASES}; eval \"set -n\n$(tr -d '\\0' < input)\")",
    "sed": "sed -n -f input /dev/null; sed -E -n -f input /dev/null",
    "awk": "awk -e 'BEGIN { exit } END { exit }' -f input",
}


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_kept_input_neither_crashes_nor_hangs(path):
    with nacre.Sandbox() as box:
        box.files["input"] = path.read_bytes()
        result = box.sh(SCRIPTS[path.parent.name])
    assert result.error is None
    assert "crashed" not in result.stderr
