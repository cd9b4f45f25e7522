"""A shape is a JSON Schema, with the function that turns a value that passed it into the Python type.

A converter raises TypeError or ValueError for a value of another shape, which is how a union finds its member.
"""

import binascii
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ._native import decode, encode

Schema = dict[str, Any]
Converter = Callable[[Any], Any]


class Shape(NamedTuple):
    schema: Schema
    convert: Converter
    exact: type | None = None  # Values of just this type need no converting.

    def with_keywords(self, keywords: Schema) -> "Shape":
        return self._replace(schema={**self.schema, **keywords})


class Field(NamedTuple):
    shape: Shape
    is_required: bool


def unchanged(value: Any) -> Any:
    return value


def expect(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value


def _to_int(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else expect(value, int)


def _to_float(value: Any) -> Any:
    try:
        return float(value) if type(value) is int else expect(value, float)
    except OverflowError:
        raise ValueError("the number is too large for a float") from None


def _to_bytes(value: Any) -> Any:
    return binascii.a2b_base64(value, strict_mode=True) if type(value) is str else expect(value, bytes)


def _plain(name: str, kind: type) -> Shape:
    return Shape({"type": name}, lambda value: expect(value, kind), kind)


ANY = Shape({}, unchanged)
BYTES = Shape({"type": "string", "contentEncoding": "base64"}, _to_bytes, bytes)
STRING = _plain("string", str)
SCALARS: dict[object, Shape] = {
    type(None): _plain("null", type(None)),
    bool: _plain("boolean", bool),
    int: Shape({"type": "integer"}, _to_int, int),
    float: Shape({"type": "number"}, _to_float, float),
    str: STRING,
    bytes: BYTES,
    bytearray: Shape(BYTES.schema, lambda value: bytearray(_to_bytes(value))),
}
_TYPE_NAMES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}


def as_json(value: object) -> Any:
    return decode(encode(value))


def same_json(a: object, b: object) -> bool:
    """Python says that True is 1. JSON does not."""
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def from_text(parse: Converter, keywords: Schema) -> Shape:
    return Shape({"type": "string", **keywords}, lambda value: parse(expect(value, str)))


def choice(options: Iterable[object]) -> Shape:
    pairs = [(as_json(option), option) for option in options]

    def convert(value: Any) -> object:
        for form, option in pairs:
            if same_json(form, value):
                return option
        raise ValueError("it is not one of the allowed values")

    names = {_TYPE_NAMES.get(type(form)) for form, _ in pairs}
    kind = {"type": names.pop()} if len(names) == 1 and None not in names else {}
    return Shape({**kind, "enum": [form for form, _ in pairs]}, convert)


def union(members: Sequence[Shape]) -> Shape:
    if any(member.convert is unchanged for member in members):
        return ANY
    exact = {member.exact for member in members}

    def convert(value: Any) -> Any:
        if type(value) in exact:
            return value
        problems = []
        for member in members:
            try:
                return member.convert(value)
            except (TypeError, ValueError) as problem:
                problems.append(str(problem))
        raise ValueError("; or ".join(problems))

    return Shape({"anyOf": [member.schema for member in members]}, convert)


def array(item: Shape, build: Callable[[Iterable[Any]], object]) -> Shape:
    schema = {"type": "array", **({"items": item.schema} if item.schema else {})}
    if build is list and item.convert is unchanged:
        return Shape(schema, lambda value: expect(value, list), list)
    return Shape(schema, lambda value: build(map(item.convert, expect(value, list))))


def fixed_array(items: Sequence[Shape], build: Callable[[Iterable[Any]], object]) -> Shape:
    prefix = {"prefixItems": [item.schema for item in items]} if items else {}
    return Shape(
        {"type": "array", **prefix, "minItems": len(items), "maxItems": len(items)},
        lambda value: build(item.convert(part) for item, part in zip(items, expect(value, list), strict=True)),
    )


def mapping(key: Shape, item: Shape, build: Converter) -> Shape:
    schema: Schema = {"type": "object"}
    if key.schema not in ({}, STRING.schema):
        schema["propertyNames"] = key.schema
    if item.schema:
        schema["additionalProperties"] = item.schema
    return Shape(schema, lambda value: build({key.convert(k): item.convert(v) for k, v in expect(value, dict).items()}))


def record(fields: dict[str, Field], others: Shape | None = None) -> Shape:
    """An object with these fields, and no more unless `others` describes them. Its converter gives a dict."""
    required = [name for name, field in fields.items() if field.is_required]
    shapes = {name: field.shape for name, field in fields.items()}
    exact = {name: shape.exact for name, shape in shapes.items()}

    def convert(value: Any) -> dict[str, Any]:
        converted: dict[str, Any] = value if type(value) is dict else expect(value, dict)
        for name in required:
            if name not in value:
                raise ValueError(f"{name} is missing")
        for name, item in value.items():
            if type(item) is exact.get(name):
                continue
            shape = shapes.get(name, others)
            if shape is None:
                raise ValueError(f"{name} is unknown")
            if shape.convert is not unchanged:
                if converted is value:  # A union may yet try another member on the original.
                    converted = dict(value)
                converted[name] = _convert_field(name, shape, item)
        return converted

    schema: Schema = {"type": "object", "properties": {name: shape.schema for name, shape in shapes.items()}}
    if required:
        schema["required"] = required
    if others is None or others.schema:
        schema["additionalProperties"] = others.schema if others else False
    return Shape(schema, convert)


def _convert_field(name: str, shape: Shape, value: Any) -> Any:
    try:
        return shape.convert(value)
    except (TypeError, ValueError) as problem:
        raise ValueError(f"{name}: {problem}") from None


def with_default(shape: Shape, default: object) -> Shape:
    """Puts the default in the schema, so that the gate fills it in and judges it. One with no JSON form stays out."""
    try:
        form = as_json(default)
    except (TypeError, ValueError):
        return shape
    try:
        converted = shape.convert(form)
    except (TypeError, ValueError):  # As in `limit: int = None`.
        other = SCALARS[type(None)] if default is None else choice([default])
        return union([shape, other]).with_keywords({"default": form})
    if converted != default:  # As with a tuple or an Enum, and no hint to make one from its JSON.
        convert = shape.convert
        shape = Shape(shape.schema, lambda value: default if same_json(value, form) else convert(value))
    return shape.with_keywords({"default": form})
