"""A schema's `pattern`, which the gate matches itself, beside JavaScript's."""

import json

import nacre
import pytest

PATTERNS = [
    r"\x41",
    r"\x6a",
    r"\x6A",
    r"\u0041",
    r"\u{41}",
    r"\u{1F600}",
    r"\ud83d\ude00",
    r"\ud83d\u0041",
    r"\ud83d",
    r"\cJ",
    r"\0",
    r"[\0a]",
    r"\t\n",
    r"^\s$",
    r"^\S$",
    r"^\w$",
    r"^\W$",
    r"[\d-]",
    r"[a-]",
    r"\b_\b",
    r"\B9",
    r"\bZ",
    r"a\B",
    r"\P{L}",
    r"\p{Lu}",
    r"[^\p{Nd}a-c]",
    r"(?<name>a)b",
    r"(?<=😀)a",
    r"(?<!é)a",
    r"^a{2}$",
    r"^a{2,}$",
    r"^a{1,2}?$",
    r"^(a|b|)$",
    r"[\b]",
    r"[\-]",
]
TEXTS = [
    "",
    "a",
    "aa",
    "aaa",
    "ab",
    "A",
    "j",
    "Z",
    "_",
    "9",
    "a9",
    "a{",
    "a:",
    "-",
    " ",
    "\0",
    "\b",
    "\n",
    "\t\n",
    "😀",
    "😀a",
    "éa",
]
MISTAKES = {
    "(a": "never closed",
    "[a": "ends too soon",
    "(?<name": "ends too soon",
    "a)": "closes nothing",
    "[b-a]": "out of order",
    "a{2,1}": "out of order",
    "*": "nothing to repeat",
    r"\xzz": "hexadecimal",
    r"\u{110000}": "too large",
    r"\u{41": "ends too soon",
    r"\p{Greek}": "general categories",
    r"\p{L": "general categories",
    r"\pL": "general categories",
    r"(a)\1": "cannot be used",
    r"\01": "cannot be used",
    "(?i)a": "cannot be used",
    "(" * 1000 + ")" * 1000: "too deeply",
    "(?=a)" * 1000: "too many lookarounds",
    "a" * 1_000_000: "too long",
    "(a{999}){999}": "cannot be used",
    "((a|b){0,999}){0,999}": "cannot be used",
    "(((){999}){999}){999}": "cannot be used",
}


def sandbox(pattern):
    schema = {"type": "object", "properties": {"x": {"pattern": pattern}}}
    return nacre.Sandbox([{"name": "t", "input_schema": schema, "handler": lambda x: x}])


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_matches_as_in_javascript(pattern):
    with sandbox(pattern) as box:
        want = box.js(f"{json.dumps(TEXTS)}.filter((text) => RegExp({json.dumps(pattern)}, 'u').test(text))").value
        assert [text for text in TEXTS if box.can_call("t", {"x": text})] == want


@pytest.mark.parametrize("pattern", MISTAKES, ids=lambda pattern: pattern[:20])
def test_a_pattern_that_cannot_be_used_is_refused(pattern):
    with pytest.raises(nacre.ConfigError) as caught:
        sandbox(pattern)
    assert MISTAKES[pattern] in str(caught.value)
