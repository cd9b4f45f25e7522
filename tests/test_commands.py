"""Every case in tests/cases/shell, which record.py writes, and the model-written scripts."""

import pytest
from support import CASES, check_case, load_cases

RECORDED = [
    pytest.param(*case.values, id=f"{path.stem}/{case.id}")
    for path in sorted((CASES / "shell").glob("*.jsonl"))
    for case in load_cases(path)
]


@pytest.mark.parametrize("case", RECORDED)
def test_recorded(case, tmp_path):
    check_case(case, tmp_path)


@pytest.mark.parametrize("case", load_cases("shell.jsonl") + load_cases("reported.jsonl", "sh"))
def test_model_written(case, tmp_path):
    check_case(case, tmp_path)
