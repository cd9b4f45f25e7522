"""Values across the boundary."""

import collections
import dataclasses
import datetime
import decimal
import enum
import json
import pathlib
import random

import nacre
import pytest
from nacre._native import decode, encode


class Color(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: int
    color: Color


def returning(value, script="await give()"):
    return nacre.Sandbox(tools={"give": lambda: value}).js(script)


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def cyclic():
    value = {}
    value["self"] = [value]
    return value


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, False, 0, -1, 2**53 + 1, -(2**63), 2**64, -(10**100), 0.1, 1e300, "", 'é\0"\\\n😀'),
        *(b"", b"a", b"ab", bytes(range(256)), {"$bytes": "AA==", "more": 1}),
        *([], {}, {"": [1, {"__proto__": None}]}, nested(100)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_round_trip(value):
    seen = []
    box = nacre.Sandbox(tools={"give": lambda: value, "take": lambda value: seen.extend([value])})
    result = box.js("const value = await give(); await take({value}); return value")
    assert repr([result.value, *seen]) == repr([value, value])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ((1, 2), [1, 2]),
        ({3, 1, 2}, [1, 2, 3]),
        (range(2), [0, 1]),
        ({"a": 1}.keys(), ["a"]),
        (bytearray(b"a"), b"a"),
        ({1: "a", Color.RED: "b"}, {"1": "a", "red": "b"}),
        (collections.Counter("aab"), {"a": 2, "b": 1}),
        (Point(1, Color.RED), {"x": 1, "color": "red"}),
        (datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), "2020-01-02T00:00:00+00:00"),
        (decimal.Decimal("1.10"), "1.10"),
        (pathlib.PurePosixPath("/a"), "/a"),
    ],
)
def test_simplified(value, expected):
    assert returning(value).value == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (object(), "type object has no JSON form"),
        (Point, "type type has no JSON form"),
        (float("nan"), "NaN"),
        ([float("inf")], "infinity"),
        (cyclic(), "contains itself"),
        (nested(300), "nested"),
        ({(1, 2): 3}, "a key must be"),
        ({1: 1, "1": 2}, "two keys"),
        ("\ud800", "surrogate"),
        ({"\udc00": 1}, "surrogate"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_what_is_not_json_fails_that_call_alone(value, message):
    result = returning(value, "try { await give() } catch (e) { return [e.code, e.message] }")
    assert result.value[0] == "failed"
    assert message in result.value[1]
    assert result.calls[0].outcome == "failed"


def test_an_integer_past_the_interpreters_limit():
    result = nacre.Sandbox().js("10n ** 5000n")
    with pytest.raises(nacre.Error, match="set_int_max_str_digits"):
        _ = result.value


def test_a_large_result():
    assert returning("x" * (4 << 20), "(await give()).length").value == 4 << 20


def random_value(rng, depth=0):
    makers = [
        lambda: rng.choice([None, True, False]),
        lambda: rng.randint(-(10 ** rng.randrange(25)), 10 ** rng.randrange(25)),
        lambda: rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30),
        lambda: "".join(rng.choices('ab"\\\n\x1f\x7fé€😀', k=rng.randrange(4))),
        lambda: [random_value(rng, depth + 1) for _ in range(rng.randrange(5))],
        lambda: {makers[3](): random_value(rng, depth + 1) for _ in range(rng.randrange(5))},
    ]
    return rng.choice(makers[: 6 if depth < 4 else 4])()


def test_agrees_with_the_json_module():
    rng = random.Random(1)
    for value in (random_value(rng) for _ in range(1000)):
        assert repr(json.loads(encode(value))) == repr(decode(json.dumps(value).encode())) == repr(value)
