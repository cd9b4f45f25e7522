"""Python values that have a JSON form but are not JSON's own. The encoder in C asks for these."""

from __future__ import annotations

import os
import sys

from ._native import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Data = str | bytes | bytearray | memoryview


def to_bytes(data: object, what: str) -> bytes:
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if not isinstance(data, str):
        raise ConfigError(f"{what} must be str or bytes, not {type(data).__name__}")
    try:
        return data.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise ConfigError(f"{what} holds half of a surrogate pair, which has no UTF-8; pass bytes") from None


def _is(value: object, module: str, *names: str) -> bool:
    """No value can be of a type whose module was never imported, so this imports none."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_pydantic(kind: object) -> bool:
    """Whether it is a model, or another type or annotation that tells Pydantic how to validate it."""
    return "pydantic" in sys.modules and (
        hasattr(kind, "__pydantic_validator__") or hasattr(kind, "__get_pydantic_core_schema__")
    )


def is_pydantic_field(value: object) -> bool:
    return _is(value, "pydantic.fields", "FieldInfo")


def simplify(value: Any) -> object:
    """Gives a value that is one step closer to JSON, or raises TypeError."""
    from collections.abc import Mapping, MappingView, Sequence, Set

    if _is(value, "enum", "Enum"):
        return value.value
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if is_pydantic(type(value)):
        from ._pydantic import dump

        return dump(value)
    if isinstance(value, Mapping):
        return _with_string_keys(value)
    if isinstance(value, set | frozenset):
        return _in_order(value)
    if isinstance(value, Sequence | Set | MappingView):
        return list(value)  # type: ignore[arg-type]
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    if _is(value, "datetime", "date", "time"):
        return value.isoformat()
    if _is(value, "decimal", "Decimal") or _is(value, "uuid", "UUID"):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


def _in_order(items: set[Any] | frozenset[Any]) -> list[Any]:
    """A set's own order differs from process to process."""
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)


def _with_string_keys(mapping: Mapping[object, object]) -> dict[str, object]:
    plain: dict[str, object] = {}
    for key, value in mapping.items():
        text = _key_text(key)
        if text in plain:
            raise TypeError(f"two keys would both be {text!r}")
        plain[text] = value
    return plain


def _key_text(key: Any) -> str:
    if isinstance(key, str):
        return key
    if isinstance(key, int) and not isinstance(key, bool):
        return int.__repr__(key)
    if _is(key, "enum", "Enum") or _is(key, "datetime", "date", "time") or _is(key, "uuid", "UUID"):
        return _key_text(simplify(key))
    raise TypeError(f"a key must be a str or an int, not {type(key).__name__}")
