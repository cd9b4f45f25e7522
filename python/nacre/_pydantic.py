"""Shapes of the types that Pydantic validates. Imported only once such a type has been seen."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ._native import encode
from ._schemas import closed, rewrite
from ._shapes import Schema, Shape


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        if self.mode == "serialization" and field["type"] != "typed-dict-field":
            return field.get("serialization_exclude_if") is None
        return super().field_is_required(field, total)


def _tidy(schema: Schema) -> Schema:
    # The gate would fill in a default of None, and `exclude_unset` would then take it for an order to erase.
    kept = {key: value for key, value in schema.items() if key != "title" and (key, value) != ("default", None)}
    return closed(kept) if "properties" in kept else kept


def tidy(schema: Schema) -> Schema:
    tidied: Schema = rewrite(schema, _tidy)
    return tidied


def shape(hint: Any, prefix: str, is_result: bool) -> tuple[Shape, dict[str, Schema]]:
    """Gives the shape, and the $defs that it refers to, whose names begin with `prefix`."""
    adapter: TypeAdapter[Any] = TypeAdapter(hint)
    schema = tidy(
        adapter.json_schema(
            ref_template=f"#/$defs/{prefix}{{model}}",
            schema_generator=_Generator,
            mode="serialization" if is_result else "validation",
        )
    )
    definitions = {prefix + name: part for name, part in schema.pop("$defs", {}).items()}

    def convert(value: Any) -> Any:
        # A strict model takes a date or an Enum as text only from JSON, which has no bytes.
        text = encode(value)
        return adapter.validate_python(value) if b'{"$bytes":' in text else adapter.validate_json(text)

    return Shape(schema, convert), definitions


def dump(value: Any) -> object:
    serializer = getattr(type(value), "__pydantic_serializer__", None) or TypeAdapter(type(value)).serializer
    return serializer.to_python(value, mode="json", by_alias=True)
