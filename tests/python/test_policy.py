"""Names, grants and schemas: their mistakes, their older spellings, and what a refusal says."""

import json

import nacre
import pytest


def sandbox(schema=None, name="t", **options):
    tool = {"name": name, "input_schema": {"type": "object", **(schema or {})}, "handler": lambda **args: args}
    return nacre.Sandbox([tool], **options)


def refusal(box, args):
    return box.js(f"await t({json.dumps(args)}).then(() => '', (error) => error.message)").value


@pytest.mark.parametrize("character", " \x7f\xa0\xad\u061c\u1680\u180e\u2000\u200f\u2028\u202e\u2060\u2066\u3000\ufeff")
def test_a_name_has_nothing_invisible(character):
    with pytest.raises(nacre.ConfigError):
        sandbox(name=f"a{character}b")


@pytest.mark.parametrize("name", ["é", "a\u2010b", "a\u2030", "a\u2070", "名前"])
def test_a_name_may_have_any_visible_character(name):
    assert sandbox(name=name).can_call(name, {})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a/b", 'write "a.b"'),
        ("a..b", "empty segment"),
        ("a.", "empty segment"),
        ("a*", "cannot be a tool's name"),
        ("a" * 257, "256"),
    ],
)
def test_a_wrong_name(name, message):
    with pytest.raises(nacre.ConfigError, match=message):
        sandbox(name=name)


@pytest.mark.parametrize(
    ("pattern", "is_granted"), [("a.b*", True), ("a.b.**", True), ("**.b", True), ("a.b.*", False), ("a.b.c.**", False)]
)
def test_patterns_of_names(pattern, is_granted):
    assert sandbox(name="a.b", grants=[{"tool": pattern}]).can_call("a.b", {}) == is_granted


@pytest.mark.parametrize(
    ("grant", "message"),
    [
        ("t", "a grant is an object"),
        ({"tool": "t**"}, r"\*\*"),
        ({"tool": "t", "max_total": 5}, "max_total|object"),
        ({"tool": "t", "max_total": {"a..b": 5}}, "empty"),
        ({"tool": "t", "max_total": {"a": -1}}, "zero or more"),
        ({"tool": "t", "rate": 5}, "10/1m"),
        ({"tool": "t", "rate": "2000000/1s"}, "1,?000,?000"),
        ({"tool": "t", "where": {"a..b": {"eq": 1}}}, "empty"),
        ({"tool": "t", "where": {"a[0]": {"eq": 1}}}, r"a\[0\]|\.0"),
        ({"tool": "t", "where": {"/a~2": {"eq": 1}}}, "~"),
        ({"tool": "t", "where": {"a": {}}}, "object of tests"),
        ({"tool": "t", "where": {"a": [1]}}, "object of tests"),
        ({"tool": "t", "where": {"any_of": []}}, "any_of"),
    ],
)
def test_a_wrong_grant(grant, message):
    with pytest.raises(nacre.ConfigError, match=message):
        sandbox(grants=[grant])


@pytest.mark.parametrize(
    ("path", "is_found"),
    [("a.1", True), ("/a/1", True), ("a.01", False), ("a.x", False), ("a.-1", False), ("/a/", False)],
)
def test_an_index_has_one_spelling(path, is_found):
    assert sandbox(grants=[{"tool": "t", "where": {path: {"exists": True}}}]).can_call("t", {"a": [0, 1]}) == is_found


def test_a_refusal_names_the_budget():
    box = sandbox(grants=[{"tool": "t", "max_total": {"n": 1.5}, "rate": "2/1d"}])
    assert "max_total" in refusal(box, {"n": 2})
    assert all("n" in refusal(box, args).removeprefix("t: ").split() for args in ({}, {"n": "1"}, {"n": -1}))
    assert [refusal(box, {"n": 0.5}) for _ in range(2)] == ["", ""]
    assert "2/1d; try again in" in refusal(box, {"n": 0})
    assert refusal(sandbox(grants=[{"tool": "t", "rate": "0/1s"}]), {}).endswith("limited to 0/1s")


MALFORMED = [
    ({"type": "text"}, "expected"),
    ({"type": ["string", 5]}, "expected"),
    ({"pattern": 5}, "a string"),
    ({"uniqueItems": 1}, "true or false"),
    ({"minimum": "1"}, "a number"),
    ({"exclusiveMinimum": "1"}, "a number"),
    *(({"multipleOf": value}, "above zero") for value in (0, -1, 10**20 + 1)),
    *(({"minLength": value}, "a whole number") for value in (-1, 1.5)),
    ({"enum": 1}, "a list"),
    ({"required": [1]}, "property names"),
    *(({"anyOf": value}, "one or more schemas") for value in ([], {})),
    ({"properties": []}, "an object"),
    ({"properties": {"a": 5}}, "expected a schema"),
    ({"dependencies": {"a": [5]}}, "expected a schema"),
    ({"not": {"not": "a"}}, "expected a schema"),
]
UNSUPPORTED = [
    ({"$recursiveRef": "#"}, "use .dynamicRef"),
    ({"$schema": "https://a.test/dialect"}, "custom dialect"),
    ({"prefixItems": [{}], "items": [{}]}, "keep one"),
    *(({"$ref": to}, "nothing is fetched") for to in ("https://a.test/s", "#/none", "#/a~2", "#none", "#/a%")),
]


@pytest.mark.parametrize(("schema", "message"), MALFORMED + UNSUPPORTED)
def test_a_wrong_schema(schema, message):
    with pytest.raises(nacre.ConfigError, match=message):
        sandbox({"properties": {"x": schema}})


@pytest.mark.parametrize(
    "dialect", ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"]
)
def test_an_argument_that_must_be_a_schema(dialect):
    box = sandbox({"$schema": dialect, "properties": {"x": {"$ref": dialect}}})
    assert [schema for schema, _ in MALFORMED if box.can_call("t", {"x": schema})] == []
    assert "must be a JSON Schema" in refusal(box, {"x": 5})
    assert box.can_call("t", {"x": {"other": 5, "not": True, "dependencies": {"a": ["b"], "c": {}}, "items": [{}]}})


def referring(base, target, reference):
    return {"$id": base, "$defs": {"n": {"$id": target, "type": "integer"}}, "$ref": reference}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer", "nullable": True}, None, "a"),
        ({"type": "integer", "nullable": False}, 1, None),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"maximum": 1, "exclusiveMaximum": True}, 0, 1),
        ({"maximum": 1, "exclusiveMaximum": False}, 1, 2),
        ({"items": [{"type": "integer"}], "additionalItems": False}, [1], [1, 2]),
        ({"items": {"type": "integer"}, "additionalItems": False}, [1, 2], ["a"]),
        ({"additionalItems": False, "maxItems": 1}, [1], [1, 2]),
        ({"definitions": {"n": {"$id": "#number", "type": "integer"}}, "$ref": "#number"}, 1, "a"),
        ({"$defs": {"a:": {"type": "integer"}}, "$ref": "#/properties/x/$defs/a%3A"}, 1, "a"),
        (referring("https://a.test/b/c/d", "https://a.test/b/n", "../n"), 1, "a"),
        (referring("https://a.test/b", "https://a.test/n", "../../n"), 1, "a"),
        (referring("https://a.test", "https://a.test/n", "./n"), 1, "a"),
        (referring("https://a.test", "https://a.test/n", "/n"), 1, "a"),
    ],
)
def test_older_spellings_and_references(schema, good, bad):
    box = sandbox({"properties": {"x": schema}})
    assert (box.can_call("t", {"x": good}), box.can_call("t", {"x": bad})) == (True, False)


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        ({"const": 1}, 2, "must be 1"),
        ({"not": {"const": 1}}, 1, "must not match"),
        ({"oneOf": [{}, True]}, 1, "only one of"),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, 'must not have the key "ab"'),
        ({"const": "a" * 5000}, "b", "..."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_keyword(schema, value, message):
    text = refusal(sandbox({"properties": {"x": schema}}), {"x": value})
    assert message in text
    assert len(text) < 500


CLOSED = {"type": "object", "properties": {"a": {}}, "additionalProperties": False}


@pytest.mark.parametrize(
    ("schema", "known", "unknown"),
    [
        ({"type": "array", "items": CLOSED}, "0.a", "0.b"),
        ({"type": "array"}, "12.b", "first"),
        ({"type": "array"}, "0", "-1"),
        ({"type": "array", "prefixItems": [{}], "items": CLOSED}, "0.b", "1.b"),
        ({"type": "array", "prefixItems": [CLOSED]}, "1.b", "0.b"),
        ({"type": "object", "properties": {"a": {}}, "unevaluatedProperties": False}, "a", "b"),
        ({"type": "object", "additionalProperties": CLOSED}, "b.a", "b.b"),
        ({"$defs": {"c": CLOSED}, "$ref": "#/properties/x/$defs/c"}, "a", "b"),
        ({"allOf": [{}, CLOSED]}, "a", "b"),
        ({"anyOf": [{"type": "null"}, CLOSED]}, "a", "b"),
        ({**CLOSED, "properties": {"a": {**CLOSED, "patternProperties": {"^b": {}}}}}, "a.b", "b"),
        ({**CLOSED, "properties": {"a": {"type": "string", "contentEncoding": "base64"}}}, "a.$bytes", "b"),
    ],
)
def test_a_guard_names_only_arguments_that_can_be_given(schema, known, unknown):
    def guarded(path):
        guard = {"tool": "t", "where": {f"x.{path}": {"exists": False}}, "then": "deny"}
        return sandbox({"properties": {"x": schema}}, guards=[guard])

    assert not guarded(known).can_call("t", {})
    with pytest.raises(nacre.ConfigError, match=f"x.{unknown}"):
        guarded(unknown)
