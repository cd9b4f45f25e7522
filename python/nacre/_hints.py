"""From type hints to shapes."""

import collections
import contextlib
import dataclasses
import datetime
import enum
import sys
import types
import typing
from collections import abc
from typing import Annotated, Any, Literal, get_args, get_origin

from . import _docstrings, _shapes
from ._shapes import ANY, SCALARS, Converter, Field, Schema, Shape
from ._values import is_pydantic

_ARRAYS: dict[object, Any] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection], list),
    **dict.fromkeys([set, abc.Set, abc.MutableSet], set),
    frozenset: frozenset,
    collections.deque: collections.deque,
}
_MAPPINGS: dict[object, Converter] = {
    **dict.fromkeys([dict, abc.Mapping, abc.MutableMapping], _shapes.unchanged),
    collections.OrderedDict: collections.OrderedDict,
}
_DATES: dict[object, str] = {datetime.datetime: "date-time", datetime.date: "date", datetime.time: "time"}
_INTEGER_KEY = _shapes.from_text(int, {"pattern": "^(0|-?[1-9][0-9]*)$"})
# The attributes of constraints in Annotated, as annotated-types and Pydantic name them.
_CONSTRAINTS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "description": "description",
}
_SIZE_UNITS = {"string": "Length", "array": "Items", "object": "Properties"}


class Undescribable(Exception):
    pass


def resolve(hint: object, module: dict[str, Any], local: dict[str, Any]) -> Any:
    """Evaluates the strings in one hint, so that a hint that does not matter cannot spoil the others."""
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    try:
        return typing.get_type_hints(holder, module, local, include_extras=True)["hint"]
    except Exception as problem:
        raise Undescribable(f"its hint {hint!r} cannot be evaluated ({problem})") from None


class Describer:
    """Describes the hints of one schema. Types that contain themselves go into its $defs."""

    def __init__(self, local: dict[str, Any], is_result: bool = False) -> None:
        self._local = local
        self._is_result = is_result
        self._borrowed: dict[str, Schema] = {}
        self._open: set[object] = set()
        self._names: dict[object, str] = {}
        self._finished: dict[object, Shape] = {}

    def complete(self, schema: Schema) -> Schema:
        definitions = {name: self._finished[hint].schema for hint, name in self._names.items()} | self._borrowed
        return {**schema, "$defs": definitions} if definitions else schema

    def shape(self, hint: Any) -> Shape:
        origin, args = get_origin(hint) or hint, get_args(hint)
        if hint is Any or hint is object:
            return ANY
        if origin is Annotated:
            if any(is_pydantic(part) for extra in args[1:] for part in (extra, *getattr(extra, "metadata", ()))):
                return _annotate(self._pydantic(hint), [extra for extra in args[1:] if isinstance(extra, str | dict)])
            return _annotate(self.shape(args[0]), args[1:])
        if self._is_result and origin in (abc.Awaitable, abc.Coroutine):
            return self.shape(args[-1] if args else Any)
        if origin is Literal:
            return _choice(args)
        if origin is typing.Union or origin is types.UnionType:
            return self._union(hint, args)
        if origin in (typing.Required, typing.NotRequired, typing.Final) or repr(origin).endswith(".ReadOnly"):
            return self.shape(args[0] if args else Any)
        if isinstance(hint, typing.NewType):
            return self.shape(hint.__supertype__)
        if isinstance(hint, typing.TypeVar):
            return self.shape(hint.__bound__ or Any)
        if type(hint).__name__ == "TypeAliasType":
            return self._named(hint, lambda: self.shape(hint.__value__))
        if hint is None or isinstance(origin, type):
            return self._class(type(None) if hint is None else origin, args, hint)
        raise Undescribable(f"{hint!r} has no JSON form")

    def _class(self, kind: Any, args: tuple[Any, ...], hint: object) -> Shape:
        if kind in SCALARS:
            return SCALARS[kind]
        if is_pydantic(kind):
            return self._pydantic(hint)
        if kind in _ARRAYS:
            return _shapes.array(self.shape(args[0] if args else Any), _ARRAYS[kind])
        if kind in _MAPPINGS:
            key, item = args or (Any, Any)
            return _shapes.mapping(self._key(key), self.shape(item), _MAPPINGS[kind])
        if kind is tuple:
            if args[1:] == (...,) or not hasattr(hint, "__args__"):
                return _shapes.array(self.shape(args[0] if args else Any), tuple)
            return _shapes.fixed_array([self.shape(arg) for arg in args], tuple)
        if issubclass(kind, enum.Enum):
            return _choice(kind)
        if dataclasses.is_dataclass(kind):
            return self._named(kind, lambda: self._dataclass(kind))
        if hasattr(kind, "__required_keys__"):
            return self._named(kind, lambda: _shapes.record(self.typed_dict_fields(kind)))
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return self._named(kind, lambda: self._named_tuple(kind))
        return _textual(kind, self._is_result)

    def _union(self, hint: object, members: tuple[Any, ...]) -> Shape:
        # A model ignores extra fields and coerces others, so the first that accepts a value may not be the one meant.
        if sum(member is not type(None) for member in members) > 1 and _mentions_pydantic(hint):
            with contextlib.suppress(Undescribable):
                return self._pydantic(hint)
        return _shapes.union([self.shape(member) for member in members])

    def _pydantic(self, hint: object) -> Shape:
        from . import _pydantic

        try:
            shape, definitions = _pydantic.shape(hint, f"{len(self._borrowed)}.", self._is_result)
        except Exception as problem:
            reason = str(problem).partition("\n")[0]
            raise Undescribable(f"Pydantic has no JSON Schema for {hint!r} ({reason})") from None
        self._borrowed |= definitions
        return shape

    def _key(self, hint: object) -> Shape:
        shape = self.shape(hint)
        if shape.schema == _shapes.SCALARS[int].schema:
            return _INTEGER_KEY
        if shape.schema and shape.schema.get("type") != "string":
            raise Undescribable(f"the keys of an object cannot be {hint!r}")
        return shape

    def _named(self, hint: Any, describe: abc.Callable[[], Shape]) -> Shape:
        if hint in self._open:
            self._names.setdefault(hint, f"{hint.__name__}{len(self._names) or ''}")
        elif hint not in self._finished:
            self._open.add(hint)
            self._finished[hint] = describe()
            self._open.remove(hint)
        if hint not in self._names:
            return self._finished[hint]
        finished = self._finished

        def convert(value: Any) -> Any:
            return finished[hint].convert(value)

        return Shape({"$ref": f"#/$defs/{self._names[hint]}"}, convert)

    def _field_hint(self, kind: type, name: str) -> Any:
        for owner in kind.__mro__:
            if name in (hints := getattr(owner, "__annotations__", {})):
                module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
                nested = {key: value for key, value in vars(owner).items() if isinstance(value, type)}
                hint = resolve(hints[name], module, {**self._local, **nested, owner.__name__: owner})
                return hint.type if isinstance(hint, dataclasses.InitVar) else hint
        return Any

    def typed_dict_fields(self, kind: Any) -> dict[str, Field]:
        notes = _docstrings.parse(kind.__doc__)[1]
        fields = {}
        for name in kind.__annotations__:
            hint = self._field_hint(kind, name)
            # __required_keys__ is wrong for hints that were strings.
            marker = get_origin(get_args(hint)[0] if get_origin(hint) is Annotated else hint)
            is_required = marker is typing.Required or (
                marker is not typing.NotRequired and name in kind.__required_keys__
            )
            fields[name] = Field(with_note(self.shape(hint), notes.get(name)), is_required)
        return fields

    def _dataclass(self, kind: Any) -> Shape:
        notes = _docstrings.parse(kind.__doc__)[1]
        fields = {}
        for name, field in kind.__dataclass_fields__.items():
            is_present = field in dataclasses.fields(kind) if self._is_result else field.init
            if not is_present or "ClassVar" in str(field.type):
                continue
            shape = self.shape(self._field_hint(kind, name))
            if field.default is not dataclasses.MISSING and not self._is_result:
                shape = _shapes.with_default(shape, field.default)
            is_required = self._is_result or field.default is field.default_factory is dataclasses.MISSING
            fields[name] = Field(with_note(shape, notes.get(name)), is_required)
        record = _shapes.record(fields)
        return Shape(record.schema, lambda value: kind(**record.convert(value)))

    def _named_tuple(self, kind: Any) -> Shape:
        return _shapes.fixed_array([self.shape(self._field_hint(kind, name)) for name in kind._fields], kind._make)


def with_note(shape: Shape, note: str | None) -> Shape:
    return shape.with_keywords({"description": note}) if note and "description" not in shape.schema else shape


def _mentions_pydantic(hint: object) -> bool:
    return is_pydantic(hint) or any(map(_mentions_pydantic, get_args(hint)))


def _choice(options: abc.Iterable[object]) -> Shape:
    try:
        return _shapes.choice(options)
    except (TypeError, ValueError) as problem:
        raise Undescribable(str(problem)) from None


def _textual(kind: Any, is_result: bool) -> Shape:
    if kind in _DATES:
        return _shapes.from_text(kind.fromisoformat, {"format": _DATES[kind]})
    package = kind.__module__.partition(".")[0]
    if (package, kind.__name__) == ("uuid", "UUID"):
        return _shapes.from_text(kind, {"format": "uuid"})
    if (package, kind.__name__) == ("decimal", "Decimal"):
        # The pattern keeps out NaN, and what Decimal() would refuse.
        text = _shapes.from_text(kind, {"pattern": r"^-?[0-9]+(\.[0-9]+)?$"})
        number = Shape({"type": "number"}, lambda value: kind(repr(_number(value))))
        return text if is_result else _shapes.union([number, text])
    if package == "pathlib":
        return _shapes.from_text(kind, {})
    if any(base.__module__.startswith("pydantic.v1") for base in kind.__mro__):
        raise Undescribable(f"{kind.__qualname__} is a model of Pydantic 1, and only Pydantic 2 is supported")
    raise Undescribable(f"{kind.__qualname__} has no JSON form")


def _number(value: object) -> object:
    return value if type(value) is int else _shapes.expect(value, float)


def _annotate(shape: Shape, extras: abc.Iterable[Any]) -> Shape:
    for extra in extras:
        if isinstance(extra, str):
            shape = shape.with_keywords({"description": extra})
        elif isinstance(extra, abc.Mapping):
            shape = shape.with_keywords(dict(extra))
        else:
            shape = _annotate(shape.with_keywords(_constraints(extra, shape.schema)), getattr(extra, "metadata", ()))
    return shape


def _constraints(extra: object, schema: Schema) -> Schema:
    found = {keyword: getattr(extra, name, None) for name, keyword in _CONSTRAINTS.items()}
    kind = schema.get("type")
    for unit in [_SIZE_UNITS[kind]] if kind in _SIZE_UNITS else _SIZE_UNITS.values():
        found |= {f"{end}{unit}": getattr(extra, f"{end}_length", None) for end in ("min", "max")}
    return {keyword: value for keyword, value in found.items() if value is not None}
