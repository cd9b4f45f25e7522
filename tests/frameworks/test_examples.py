"""Every example in Python runs, and prints what it sets out to show."""

import subprocess
import sys

import pytest
from support import ROOT

REFUNDED = "refunded 40 for A1. refunded 900 for A2."
# The lines of each one's output begin so.
EXPECTED = {
    "approvals": [
        "refunding 20",
        "refund: the call needs approval",
        "refunding 20",
        "waiting:",
        "refunding 900",
        "done",
    ],
    "audit": [
        "ticket-12 run_start",
        "ticket-12 decision read_record allow",
        "ticket-12 call read_record ok",
        "ticket-12 decision read_record deny",
        "ticket-12 run_end error",
    ],
    "data_pipeline": ["3000 orders", "north,1498500", "south,1499500", "west,1500500"],
    "first_steps": ["refused (denied)", "ROM-250", "[('get_weather', 'ok')"],
    "payments": ["charged c1 9000 USD", "denied: ", "denied: ", "budget: ", "charged c1 6000 USD"],
    "rate_limits": ["[ 'OSLO', 'ROME', 'LIMA', 'PUNE', 'KOBE' ]", "took two windows or more: true"],
    "several_agents": [*["[ 'a page"] * 3, "budget", "a.txt", "\"published 'Pearls'\"", "tool: search: unknown_tool"],
    "streaming": ["stdout: step 1", "stdout: step 2", "stdout: step 3", "cancelled"],
    "tenants": ["acme: own: 120,80; naming a tenant: invalid_arguments", "globex: own: 5; naming a tenant: invalid"],
    "with_anthropic": [REFUNDED],
    "with_codeact": [REFUNDED],
    "with_langchain": ["approve? [{'name': 'refund', 'args': {'order': 'A2', 'amount': 900}}]", REFUNDED],
    "with_openai": [REFUNDED],
    "with_openai_agents": [REFUNDED],
    "with_pydantic_ai": [REFUNDED],
}


@pytest.mark.parametrize("name", sorted({path.stem for path in ROOT.glob("examples/*.py")} - {"scripted_models"}))
def test_example(name, tmp_path):
    output = subprocess.check_output([sys.executable, ROOT / f"examples/{name}.py"], cwd=tmp_path, text=True)
    lines = output.strip().splitlines()
    assert [line[: len(start)] for line, start in zip(lines, EXPECTED[name], strict=True)] == EXPECTED[name]
