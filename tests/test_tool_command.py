"""The shell's `tool` command."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import nacre
import pytest


@dataclass
class Address:
    zip: str
    floor: int = 0


@pytest.fixture
def box():
    def ship(
        zip: str = "",
        count: int = 1,
        weight: float | None = None,
        note: str | None = None,
        key: int | str = 0,
        is_urgent: bool = False,
        tags: list[str] | None = None,
        sizes: list[int] | None = None,
        pair: tuple[str, int] | None = None,
        to: Address | None = None,
        size: Literal["1", "2"] = "1",
        extra: Any = None,
    ) -> dict[str, Any]:
        """Ships a parcel.

        And says more.
        """
        return {name: value for name, value in locals().items() if value}

    def fail() -> None:
        raise ValueError("no stock")

    def large() -> str:
        return "x" * 1_000_000

    tools = {"post.ship": ship, "fail": fail, "large": large, "hidden": fail}
    grants = [{"tool": "post.*", "where": {"count": {"le": 10}}, "max_calls": 3}, {"tool": "fail"}, {"tool": "large"}]
    with nacre.Sandbox(tools=tools, grants=grants) as box:
        yield box


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--zip 007", {"zip": "007"}),
        ("--zip=123 --note null", {"zip": "123", "note": "null"}),
        ("--zip '\"a\"'", {"zip": '"a"'}),
        ("--count 07 --weight .5", {"count": 7, "weight": 0.5}),
        ("--count -3", {"count": -3}),
        ("--key 12", {"key": 12}),
        ("--key 012", {"key": "012"}),
        ("--key 123456789012345678901234567890", {"key": 123456789012345678901234567890}),
        ("--is-urgent --zip a", {"is_urgent": True, "zip": "a"}),
        ("--is_urgent false --zip a", {"zip": "a"}),
        ("--no-is-urgent --zip a", {"zip": "a"}),
        ("--tags 1", {"tags": ["1"]}),
        ("--tags a --tags 2 --sizes 3 --sizes 4", {"tags": ["a", "2"], "sizes": [3, 4]}),
        ("--sizes '[1, 2]'", {"sizes": [1, 2]}),
        ("--pair 1 --pair 2", {"pair": ["1", 2]}),
        ("--to.zip 007 --to.floor 2", {"to": {"zip": "007", "floor": 2}}),
        ('--to \'{"zip": "1"}\'', {"to": {"zip": "1", "floor": 0}}),
        ("--size 2", {"size": "2"}),
        ("--extra 5", {"extra": 5}),
        ("--extra five", {"extra": "five"}),
        ("--zip=--x", {"zip": "--x"}),
        ("--json '{\"count\": 2}' --zip 1", {"count": 2, "zip": "1"}),
        ("'{\"count\": 2}'", {"count": 2}),
        ("--json - <<< '{\"count\": 2}'", {"count": 2}),
        ('--zip \'", "count": 99, "x": "\'', {"zip": '", "count": 99, "x": "'}),
    ],
)
def test_the_schema_types_each_word(box, words, expected):
    result = box.sh(f"tool post.ship {words}")
    assert json.loads(result.stdout) == {"count": 1, "size": "1"} | expected, result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("tool", 2, "missing the name"),
        ("tool post.ship 5", 2, "has no name"),
        ("tool post.ship --zip", 2, "--zip needs a value"),
        ("tool post.ship --zip a --zip b", 2, "not a list"),
        ("tool post.ship --to {} --to.zip 1", 2, "whole and in parts"),
        ("tool post.ship --json '{'", 2, "not JSON"),
        ("tool post.ship --json '[]'", 2, "must be an object"),
        ('tool post.ship --json \'{"zip": "a"}\' --zip b', 2, "also in the JSON"),
        ("tool post.ship --zip $'\\xff'", 2, "not UTF-8"),
        ("tool post.ship --count many", 1, "invalid_arguments"),
        ("tool post.ship --colour red", 1, "invalid_arguments"),
        ("tool post.ship --count 11", 1, "denied"),
        ("tool hidden", 1, "unknown_tool"),
        ("tool --help hidden", 1, "unknown_tool"),
        ("tool fail", 1, "failed: ValueError: no stock"),
    ],
)
def test_a_mistake_is_named(box, command, status, message):
    result = box.sh(command)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


def test_it_lists_and_describes_what_is_granted(box):
    assert box.sh("tool --list").stdout == "fail\nlarge\npost.ship\tShips a parcel.\n"
    assert box.sh("tool --list PARCEL post").stdout == "post.ship\tShips a parcel.\n"
    described = box.sh("tool --help post.ship").stdout
    assert "[--zip VALUE]" in described
    assert "zip?: string" in described
    assert box.sh("tool post.ship --help").stdout == described


def test_it_shares_budgets_with_javascript(box):
    assert box.js("await post.ship({}); await post.ship({})").ok
    result = box.sh("tool post.ship > /dev/null; tool post.ship")
    assert [call.outcome for call in result.calls] == ["ok", "denied"]
    assert "budget" in result.stderr


def test_a_large_result_goes_down_a_pipe(box):
    assert box.sh("tool large | wc -c").stdout == "1000003\n"
