"""JSON Schemas from type hints, in the simple form that Amla gives."""

from __future__ import annotations

import dataclasses
import types
import typing
from typing import Any

from .._docstrings import parse

__all__ = ["dataclass_to_schema", "extract_param_description", "python_type_to_json_schema"]

_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


class Guess(str):
    """The "string" that stands for a hint with no simple schema. A model is shown it, but it is not enforced."""

    __slots__ = ()


def python_type_to_json_schema(py_type: Any) -> str | dict[str, Any]:
    """Gives a JSON type's name, or a schema if there is more to say."""
    return _convert(py_type, ())


def dataclass_to_schema(dc_type: type) -> dict[str, Any]:
    """An object's schema, in which the fields that have no default are required."""
    return _from_dataclass(dc_type, ())


def extract_param_description(docstring: str, param_name: str) -> str | None:
    """What a docstring says of a parameter."""
    return parse(docstring)[1].get(param_name) or None


def to_schema(hint: Any, within: tuple[type, ...] = ()) -> dict[str, Any]:
    found = _convert(hint, within)
    return {"type": found} if isinstance(found, str) else found


def object_schema(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def hints_of(owner: Any) -> dict[str, Any]:
    """If one hint names what cannot be found, they all stay as they were written."""
    try:
        return typing.get_type_hints(owner)
    except (NameError, TypeError, AttributeError, SyntaxError):
        written = getattr(owner, "__annotations__", {})
        builtins = {kind.__name__: kind for kind in _NAMES}
        return {name: builtins.get(hint, hint) if isinstance(hint, str) else hint for name, hint in written.items()}


def _convert(hint: Any, within: tuple[type, ...]) -> str | dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is None or hint is type(None):
        return {"type": "null"}
    if origin in (typing.Union, types.UnionType):
        others = [each for each in arguments if each is not type(None)]
        return {**to_schema(others[0], within), "nullable": True} if len(others) == 1 else Guess("string")
    if origin is list and arguments:
        return {"type": "array", "items": to_schema(arguments[0], within)}
    kind = origin or hint
    if not isinstance(kind, type):
        return Guess("string")
    if dataclasses.is_dataclass(kind):
        return "object" if kind in within else _from_dataclass(kind, within)
    if hasattr(kind, "model_json_schema"):
        return dict(kind.model_json_schema())
    return _NAMES.get(kind) or Guess("string")


def _from_dataclass(kind: Any, within: tuple[type, ...]) -> dict[str, Any]:
    fields, hints = dataclasses.fields(kind), hints_of(kind)
    return object_schema(
        {each.name: to_schema(hints.get(each.name, each.type), (*within, kind)) for each in fields},
        [each.name for each in fields if each.default is each.default_factory is dataclasses.MISSING],
    )
