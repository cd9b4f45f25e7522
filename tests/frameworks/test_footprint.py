"""What the package costs a program that imports it, and what it says when an extra is missing."""

import subprocess
import sys

import pytest


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_importing_loads_nothing_slow():
    """Any one of these takes longer than all of Nacre."""
    slow = {"typing", "re", "inspect", "json", "asyncio", "threading", "dataclasses", "enum", "pydantic", "logging"}
    done = python("import sys; before = set(sys.modules); import nacre; print(*set(sys.modules) - before)")
    assert "nacre._native" in done.stdout and slow.isdisjoint(done.stdout.split())


@pytest.mark.parametrize(
    ("module", "missing", "advice"),
    [
        ("langchain", "langgraph", "[langchain]: pip install --upgrade langchain langgraph"),
        ("openai_agents", "agents", "[openai-agents]: pip install --upgrade openai-agents"),
        ("pydantic_ai", "pydantic_ai", "[pydantic-ai]: pip install --upgrade pydantic-ai-slim"),
    ],
)
def test_a_missing_extra_says_what_to_install(module, missing, advice):
    last = python(f"import sys; sys.modules[{missing!r}] = None; import nacre.{module}").stderr.splitlines()[-1]
    assert last.startswith("ModuleNotFoundError") and advice in last


def test_nothing_leaks_over_100_000_sandboxes():
    done = python("""
import nacre, os, threading

def use():
    memory = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
    return memory, len(os.listdir("/proc/self/fd")), len(open("/proc/self/maps").readlines()), threading.active_count()

def add(a: int, b: int = 1) -> int:
    return a + b

def churn(times):
    for i in range(times):
        box = nacre.Sandbox([add], grants=[{"tool": "add", "rate": "5/1s"}], inline=True)
        if i % 25 == 0:
            assert box.js("await add({a: 1})").value == 2 and box.describe()
        elif i % 25 == 1:
            assert box.sh("echo a > b").ok
        if i % 2:
            box.close()

churn(2_000)
before = use()
churn(100_000)
print(*(new - old for new, old in zip(use(), before)))
""")
    memory, descriptors, mappings, threads = map(int, done.stdout.split() or pytest.fail(done.stderr))
    assert memory < 1_000_000 and mappings < 20 and descriptors == threads == 0
