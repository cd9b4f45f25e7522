"""Every case in tests/cases/js, which record_node.py writes, and the mixed ones beside that folder."""

import pytest
from support import CASES, check_case, load_cases

RECORDED = [
    pytest.param(*case.values, id=f"{path.stem}/{case.id}")
    for path in [CASES / "js.jsonl", CASES / "reported.jsonl", *sorted((CASES / "js").glob("*.jsonl"))]
    for case in load_cases(path, "js")
]


@pytest.mark.parametrize("case", RECORDED)
def test_recorded(case, tmp_path):
    check_case(case, tmp_path)
