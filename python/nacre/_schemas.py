"""Adjustments to JSON Schemas that were written elsewhere."""

from collections.abc import Callable
from typing import Any

from ._shapes import Schema

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_DIRECT = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames", "contentSchema"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_COMPOSING = frozenset(["allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"])


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Gives a copy in which `change` has seen every schema, and no default, constant or property's name."""
    if isinstance(schema, list):
        return [rewrite(part, change) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _DIRECT:
            copy[keyword] = rewrite(value, change)
        elif keyword in _BY_NAME and isinstance(value, dict):
            copy[keyword] = {name: rewrite(part, change) for name, part in value.items()}
    return change(copy)


def closed(schema: Schema) -> Schema:
    """Refuses properties that are not listed, unless the schema says what to do with them.

    A handler may have parameters, and a model aliases, that its schema leaves out. No grant would judge those.
    """
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        return schema
    if not _COMPOSING.isdisjoint(schema):
        return {**schema, "unevaluatedProperties": False}
    return {**schema, "additionalProperties": False} if "properties" in schema else schema


def without(schema: Schema, names: set[str]) -> Schema:
    """Refuses these properties, whatever else the schema allows."""
    is_closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    if not names or (is_closed and names.isdisjoint(schema.get("properties", ()))):
        return schema
    others = {"not": {"enum": sorted(names)}}
    given = schema.get("propertyNames")
    return {**schema, "propertyNames": others if given is None else {"allOf": [given, others]}}
