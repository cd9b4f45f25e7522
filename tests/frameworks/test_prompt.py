"""box.describe() is short and true."""

import dataclasses
import re
from collections.abc import Awaitable
from decimal import Decimal

import nacre
import pytest


def anything(**args):
    return args


TOOLS = dict.fromkeys(["pay", "mail.read", "mail.send", "hidden"], anything)


def rules(**settings):
    return nacre.Sandbox(TOOLS, **settings).describe().rpartition("```")[2].strip().splitlines()


def test_what_it_says_of_the_environment_holds():
    box = nacre.Sandbox()
    prompt = box.describe()
    assert len(prompt) < 800 and prompt.endswith("There are no tools.") and "curl" not in prompt
    commands = re.search(r"coreutils, (.*?) \(", prompt)[1].split(", ")
    assert {"jq", "awk", "sqlite3"} < set(commands) < set(box.sh("ls /bin").stdout.split())
    assert not box.sh("command -v python python3 git").stdout
    for name in re.search(r"API \((.*?), Intl", prompt)[1].split(", "):
        assert box.js(f"import * as m from '{name}'; const n: number = Object.keys(m).length; return n").value > 3
    assert box.js("await shell('pwd')").value == {"stdout": "/workspace\n", "stderr": "", "exitCode": 0}


def test_limits_mounts_and_the_network(tmp_path):
    box = nacre.Sandbox(
        limits={"cpu_ms": 250, "wall_ms": None},
        mounts=[{"host": str(tmp_path), "path": "/data", "mode": "ro"}],
        grants=[{"tool": "http.request", "where": {"url": {"host": "127.0.0.1"}}}],
    )
    assert {
        "A run may use 250 ms of CPU, 256 MB of memory, 1000 tool calls.",
        "/data is a folder of the host (read-only).",
        "fetch() and curl work, as calls of the tool http.request.",
        '- http.request: url has the host "127.0.0.1"',
    } < set(box.describe().splitlines())


@pytest.mark.parametrize(
    ("grant", "line"),
    [
        ({"where": {"n": {"ge": 1, "le": 5}, "c": {"in": ["a"]}}}, 'n >= 1 and n <= 5 and c is one of ["a"]'),
        ({"where": {"not": {"to.0": {"ends_with": "x"}}}}, 'not (to.0 ends with "x")'),
        ({"where": {"any_of": [{"a": {"exists": False}}, {"a": {"eq": 1}}]}}, "((a is not given) or (a == 1))"),
        ({"where": {"p": {"each": {"under": "/d"}}}}, 'p is a list where (each item is under "/d")'),
        ({"max_calls": 1, "max_total": {"n": 2.5}}, "at most 1 call; n sums to at most 2.5"),
        ({"rate": "10/1m"}, "a rate of at most 10/1m"),
    ],
)
def test_grants(grant, line):
    assert rules(grants=[{"tool": "pay", **grant}])[1:] == [f"- pay: {line}"]


def test_rules_that_restrict_nothing_are_left_out():
    assert rules() == rules(grants=[{"tool": "pay", "max_calls": 1}, {"tool": "*"}]) == []


def test_a_tool_that_is_not_granted_is_never_named():
    guards = [
        {"tool": "hidden", "then": "deny"},
        {"tool": "mail.send", "after": "hidden", "then": "deny"},
        {"tool": "**", "after": "mail.read", "where": {"n": {"gt": 5}}, "then": "ask"},
    ]
    lines = rules(grants=[{"tool": "mail.*", "max_calls": 3}, {"tool": "missing", "max_calls": 1}], guards=guards)
    assert [line for line in lines if line.startswith("-")] == [
        "- mail.read, mail.send: at most 3 calls between them",
        "- mail.send: refused after any call of certain tools by another sandbox",
        "- mail.read, mail.send: needs approval if n > 5 after any call of mail.read",
    ]


def test_a_child_and_a_loaded_save_show_the_rules_above_them():
    parent = nacre.Sandbox(TOOLS, grants=[{"tool": "**", "max_calls": 9}], guards=[{"tool": "mail.*", "then": "ask"}])
    child = parent.child([{"tool": "pay", "rate": "1/1s"}])
    for box in child, nacre.Sandbox.load(child.save(), tools=TOOLS):
        assert box.describe().splitlines()[-3:] == [
            "- pay: a rate of at most 1/1s",
            "And likewise:",
            "- pay: at most 9 calls",
        ]


def test_a_child_is_not_told_of_mounts_that_it_cannot_see(tmp_path):
    parent = nacre.Sandbox(mounts=[{"host": str(tmp_path), "path": "/data", "mode": "rw"}], files={"own/a": ""})
    assert "/data is a folder of the host (changes are real)" in parent.describe()
    assert "/data" not in parent.child(folder="own").describe()
    assert "changes are real" not in parent.child(read_only=True).describe()


def test_calls_do_not_change_it_and_secrets_are_not_in_it(monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret-value")
    box = nacre.Sandbox(
        TOOLS,
        grants=[{"tool": "pay", "max_calls": 2, "where": {"key": {"ne": "s3cret-value"}}}],
        secrets={"token": {"env": "TOKEN", "hosts": ["127.0.0.1"]}},
    )
    before = box.describe()
    assert box.js("await pay({key: 'k'})").ok
    assert box.describe() == before and 'key != "[secret]"' in before


@dataclasses.dataclass
class Receipt:
    total: Decimal
    note: str = ""
    number: int = dataclasses.field(init=False, default=7)


def test_a_return_type_is_what_the_script_gets():
    async def make():
        return Receipt(Decimal("1.50"))

    def buy() -> Awaitable[Receipt]:
        return make()

    box = nacre.Sandbox([buy])
    shown = " ".join(re.sub(r"/\*.*?\*/", "", box.describe()).split())
    assert "Promise<{ total: string; note: string; number: number; }>" in shown
    assert box.js("await buy()").value == {"total": "1.50", "note": "", "number": 7}
