"""Schemas from hints and docstrings, and the types that handlers receive."""

import dataclasses
import datetime
import decimal
import enum
import functools
import gc
import json
import uuid
import weakref
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, NewType, NotRequired, Optional, TypedDict, Unpack

import nacre
import pytest
from nacre._tools import Tool


class Size(enum.IntEnum):
    SMALL = 1


class Color(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Tree:
    color: Color = Color.RED
    children: "list[Tree]" = dataclasses.field(default_factory=list)


class Query(TypedDict):
    day: datetime.date
    limit: "NotRequired[float]"


class Pair(NamedTuple):
    a: int
    b: float


def taking(hint):
    seen = []

    def take(value: hint):
        seen.append(value)

    return nacre.Sandbox(tools=[take]), seen


def definition(function):
    description, takes, gives = Tool("tool", function).definition
    return SimpleNamespace(description=description.decode(), takes=json.loads(takes), gives=json.loads(gives or "null"))


@pytest.mark.parametrize(
    ("hint", "given", "received", "refused"),
    [
        (int, "5", 5, "5.5"),
        (int, "1e21", 10**21, "true"),
        (float, "5", 5.0, "'5'"),
        (bool, "true", True, "1"),
        (str, "'a'", "a", "null"),
        (bytes, "new Uint8Array([0, 255])", b"\0\xff", "5"),
        (bytes, "'AP8='", b"\0\xff", "[0]"),
        (list[float], "[1]", [1.0], "['a']"),
        (list, "[1, 'a']", [1, "a"], "{}"),
        (tuple[int, str], "[1, 'a']", (1, "a"), "[1]"),
        (tuple[int, ...], "[1, 2]", (1, 2), "['a']"),
        (tuple[()], "[]", (), "[1]"),
        (set[int], "[1]", {1}, "1"),
        (dict[str, float], "{a: 1}", {"a": 1.0}, "{a: 'b'}"),
        (dict[int, str], "{1: 'a'}", {1: "a"}, "{a: 'a'}"),
        (dict[Color, int], "{red: 1}", {Color.RED: 1}, "{blue: 1}"),
        (float | int, "5", 5, "'5'"),
        (Optional[Color], "null", None, "'blue'"),  # noqa: UP045 - the older spelling must work too
        (Query | Tree, "{color: 'red'}", Tree(), "{colour: 'red'}"),
        (Literal[1, True], "true", True, "2"),
        (Size, "1", Size.SMALL, "true"),
        (Annotated[int, "Small.", {"maximum": 3}], "3", 3, "4"),
        (Annotated[str, SimpleNamespace(max_length=1)], "'a'", "a", "'ab'"),
        (Annotated[int, SimpleNamespace(metadata=[SimpleNamespace(gt=0)])], "1", 1, "0"),
        (Tree, "{children: [{}]}", Tree(children=[Tree()]), "{children: [{color: 1}]}"),
        (Query, "{day: '2020-01-02'}", {"day": datetime.date(2020, 1, 2)}, "{limit: 1}"),
        (Pair, "[1, 2]", Pair(1, 2.0), "[1]"),
        (datetime.datetime, "new Date(0)", datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC), "0"),
        (uuid.UUID, f"'{uuid.UUID(int=1)}'", uuid.UUID(int=1), "1"),
        (decimal.Decimal, "0.1", decimal.Decimal("0.1"), "'NaN'"),
        (NewType("Id", int), "1", 1, "'1'"),
        ("list[Color]", "['red']", [Color.RED], "['blue']"),
    ],
    ids=str,
)
def test_hints(hint, given, received, refused):
    box, seen = taking(hint)
    assert box.js(f"await take({{value: {given}}})").error is None
    assert box.js(f"await take({{value: {refused}}}).catch(e => e.code)").value == "invalid_arguments"
    assert repr(seen) == repr([received])


def test_an_int_never_arrives_as_a_float():
    def take(a: int, b: list[int], c: int | None): ...

    assert repr(Tool("take", take).convert({"a": 5.0, "b": [5.0], "c": 5.0})) == "{'a': 5, 'b': [5], 'c': 5}"


def test_text_that_does_not_parse_never_reaches_the_handler():
    box, seen = taking(datetime.date)
    assert "value" in box.js("await take({value: 'soon'})").error.message
    assert not seen


def test_the_gate_sees_defaults():
    def pay(amount: int = 500): ...

    box = nacre.Sandbox([pay], grants=[{"tool": "pay", "where": {"amount": {"le": 500}}}])
    assert (box.can_call("pay"), box.can_call("pay", {"amount": 501})) == (True, False)


def test_defaults_keep_their_types():
    missing, seen = object(), []

    def take(a=(1, 2), b: int = None, c=Color.RED, d: Any = missing, e: int = "auto", f: bytes = b"x"):  # noqa: RUF013
        seen.extend([a, b, c, d, e, f])

    assert nacre.Sandbox([take]).js("await take()").error is None
    assert seen == [(1, 2), None, Color.RED, missing, "auto", b"x"]


def test_keywords():
    def closed(a: int): ...
    def typed(a: int, **more: float):
        return repr(more)

    def unpacked(**query: Unpack[Query]): ...

    box = nacre.Sandbox([closed, typed, unpacked])
    assert not box.can_call("closed", {"a": 1, "b": 2})
    assert box.js("await typed({a: 1, b: 2})").value == "{'b': 2.0}"
    assert not box.can_call("typed", {"a": 1, "b": "2"})
    assert (box.can_call("unpacked", {"day": "2020-01-02"}), box.can_call("unpacked")) == (True, False)


def test_what_a_partial_fixed_cannot_be_overridden():
    def find(connection: complex, text: str, tenant: "Unknown", **more):  # noqa: F821
        """Finds."""
        return [text, tenant]

    fixed = functools.partial(find, 1j, tenant="a", region="eu")
    box = nacre.Sandbox([fixed])
    assert box.js("await find({text: 'x', other: 1})").value == ["x", "a"]
    assert not any(box.can_call("find", {"text": "x", name: "b"}) for name in ("tenant", "region"))
    assert definition(fixed).description == "Finds."


def test_methods_objects_and_decorators():
    class Counter:
        def __init__(self, start):
            self.start = start

        def __call__(self, by: "Size"):
            return self.start + by

    @functools.cache
    def cached(size: "Size"):
        return size.name

    box = nacre.Sandbox({"a": Counter(1).__call__, "b": Counter(10).__call__, "c": Counter(100), "d": cached})
    assert box.js("[await a({by: 1}), await b({by: 1}), await c({by: 1}), await d({size: 1})]").value == [
        *(2, 11, 101, "SMALL")
    ]


GOOGLE = """Finds things.

    Args:
        text (str): What to
            look for: anything.
        limit: How many.

    Returns:
        Names.
    """
NUMPY = """Finds things.

    Parameters
    ----------
    text : str
        What to
        look for: anything.
    limit
        How many.

    Returns
    -------
    Names.
    """
SPHINX = """Finds things.

    :param str text: What to
        look for: anything.
    :param limit: How many.
    :type limit: int
    :returns: Names.
    """


@pytest.mark.parametrize("docstring", [GOOGLE, NUMPY, SPHINX], ids=["google", "numpy", "sphinx"])
def test_docstrings(docstring):
    def find(text: str, limit: int = 3) -> list[str]: ...

    find.__doc__ = docstring
    found = definition(find)
    assert found.description.startswith("Finds things.\n")
    assert found.description.endswith("Names.")
    assert "limit" not in found.description
    assert found.gives == {"type": "array", "items": {"type": "string"}}
    assert found.takes == {
        "type": "object",
        "properties": {
            "text": {"type": "string", "description": "What to look for: anything."},
            "limit": {"type": "integer", "default": 3, "description": "How many."},
        },
        "required": ["text"],
        "additionalProperties": False,
    }


def positional(a, /): ...
def variadic(*a): ...
def opaque(a: list[complex]): ...
def unresolved(a: "Missing"): ...  # noqa: F821
def bad_keys(a: dict[float, int]): ...
def generator():
    yield


@pytest.mark.parametrize("function", [positional, variadic, opaque, unresolved, bad_keys, generator, dict])
def test_signatures_that_cannot_be_described(function):
    with pytest.raises(nacre.ConfigError, match=f"'{function.__name__}' cannot be described"):
        nacre.Sandbox([function])


def test_the_cache_is_used_but_neither_goes_stale_nor_keeps_functions():
    def tool(a: Any = 1): ...

    assert Tool("a", tool).convert is Tool("b", tool).convert
    tool.__defaults__ = (True,)
    assert definition(tool).takes["properties"]["a"]["default"] is True
    tool.__annotations__["a"] = bool
    assert definition(tool).takes["properties"]["a"]["type"] == "boolean"
    tool.__doc__ = "New."
    assert definition(tool).description == "New."
    reference = weakref.ref(tool)
    del tool
    gc.collect()
    assert reference() is None
