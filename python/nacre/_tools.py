"""From functions, and whatever else was given as a tool, to tools."""

import contextlib
import enum
import functools
import inspect
import sys
import types
import typing
import weakref
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any, NamedTuple

from . import _docstrings, _foreign, _schemas, _shapes
from ._hints import Describer, Undescribable, resolve, with_note
from ._native import ConfigError, encode
from ._shapes import Field, Shape
from ._values import is_pydantic_field

Handler = Callable[..., Any]
_OTHER_KINDS = 'a LangChain tool or a definition with a "handler" will also do'


class _Description(NamedTuple):
    definition: tuple[bytes, bytes, bytes]  # The description, and the schemas of the arguments and the result.
    convert: Callable[[dict[str, Any]], dict[str, Any]]
    is_async: bool
    exact: dict[str, type | None] | None = None  # Arguments that all have just these types need no converting.


class Tool:
    __slots__ = ("convert", "definition", "exact", "function", "is_async")
    definition: tuple[bytes, bytes, bytes]

    def __init__(self, name: str, source: Any) -> None:
        try:
            if isinstance(source, Mapping):
                self.function, description = _adopt(_foreign.from_definition(source))
            elif _foreign.is_langchain_tool(source):
                self.function, description = _adopt(_foreign.from_langchain(source))
            else:
                self.function, description = source, _describe_cached(source)
        except Undescribable as problem:
            raise ConfigError(f"the tool {name!r} cannot be described: {problem}") from None
        self.definition, self.convert, self.is_async, self.exact = description


def collect(given: object) -> tuple[dict[str, Tool], dict[str, object]]:
    """Gives the tools that have handlers, and the definitions of command tools."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable) or _foreign.is_langchain_tool(given):
        raise ConfigError("tools must be a list of functions, or a mapping from name to function")
    tools: dict[str, Tool] = {}
    commands: dict[str, object] = {}
    for name, source in given.items() if isinstance(given, Mapping) else ((_name_of(item), item) for item in given):
        # A function is granted by its name, which must therefore match nothing else.
        if not isinstance(name, str) or "*" in name or not name.isprintable():
            raise ConfigError(f"{name!r} cannot be a tool's name; use words joined by dots")
        if name in tools or name in commands:
            raise ConfigError(f"two tools are named {name!r}; pass a mapping from name to function to rename one")
        if isinstance(source, Mapping) and "command" in source:
            commands[name] = {key: value for key, value in source.items() if key != "name"}
        elif callable(source) or isinstance(source, Mapping) or _foreign.is_langchain_tool(source):
            tools[name] = Tool(name, source)
        else:
            raise ConfigError(f"the tool {name!r} must be a function, not {type(source).__name__}; {_OTHER_KINDS}")
    return tools, commands


def _name_of(source: Any) -> object:
    if isinstance(source, Mapping):
        if "name" not in (definition := _foreign.flatten(source)):
            raise ConfigError('a tool\'s definition in a list needs a "name"')
        return definition["name"]
    if _foreign.is_langchain_tool(source):
        return source.name
    if not callable(source):
        raise ConfigError(f"a tool must be a function, not {type(source).__name__}; {_OTHER_KINDS}")
    while isinstance(source, functools.partial) and not hasattr(source, "__name__"):
        source = source.func
    name: str = getattr(source, "__name__", "")
    if not name.isidentifier():
        raise ConfigError(f'{source!r} has no name; pass a mapping, as in tools={{"name": function}}')
    return name


def _adopt(tool: _foreign.Foreign) -> tuple[Handler, _Description]:
    _refuse_generator(tool.handler)
    takes = _schemas.without(tool.takes, _unwrap(tool.handler)[1])
    gives = b"" if tool.gives is None else _encode_schema(tool.gives)
    if not gives and tool.hinted is not None:
        with contextlib.suppress(TypeError, ValueError):  # It has no signature.
            gives = _SignatureReader(_unwrap(tool.hinted)[0], {}).result(inspect.signature(tool.hinted))
    definition = tool.description.encode(errors="replace"), _encode_schema(takes), gives
    return tool.handler, _Description(definition, _shapes.unchanged, _is_async(tool.handler))


def _encode_schema(schema: _shapes.Schema) -> bytes:
    try:
        return encode(schema)
    except (TypeError, ValueError) as problem:
        raise Undescribable(f"its schema is not JSON: {problem}") from None


def _refuse_generator(handler: Handler) -> None:
    if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
        raise Undescribable("it is a generator; return a list instead")


def _is_async(handler: Handler) -> bool:
    return inspect.iscoroutinefunction(handler) or inspect.iscoroutinefunction(type(handler).__call__)


_cache: weakref.WeakKeyDictionary[object, dict[object, tuple[object, _Description]]] = weakref.WeakKeyDictionary()
_CONSTANTS = (type(None), bool, int, float, str, bytes, enum.Enum)


def _describe_cached(handler: Handler) -> _Description:
    function: Any = handler
    binding: tuple[object, ...] = ()
    if isinstance(handler, functools.partial) and type(handler) is functools.partial and not vars(handler):
        function, binding = handler.func, (len(handler.args), *handler.keywords)
    if type(function) is types.MethodType:
        function, binding = function.__func__, (*binding, None)
    state = _state_of(function)
    if state is None:
        return _describe(handler)
    known = _cache.get(function)
    if known is None:
        known = _cache[function] = {}
    if binding not in known or known[binding][0] != state:
        known[binding] = state, _describe(handler)
    return known[binding][1]


def _state_of(function: Any) -> list[object] | None:
    """All that a description depends on, or None if that might change unseen or might refer to the function."""
    state: list[object] = []
    while function is not None:
        if type(function) is not types.FunctionType or hasattr(function, "__signature__") or len(state) > 256:
            return None
        named = function.__kwdefaults__ or {}
        for default in (*(function.__defaults__ or ()), *named.values()):
            if not isinstance(default, _CONSTANTS):
                return None
            state += type(default), default
        state += function.__code__, function.__doc__, *function.__annotations__.items(), *named
        function = getattr(function, "__wrapped__", None)
    return state


def _unwrap(handler: Any) -> tuple[Any, set[str]]:
    """Gives the function that holds the hints, and the keywords that partials have fixed."""
    fixed: set[str] = set()
    while True:
        if isinstance(handler, functools.partial):
            fixed.update(handler.keywords)
            handler = handler.func
        elif inspect.ismethod(handler):
            handler = handler.__func__
        elif hasattr(handler, "__wrapped__"):
            handler = handler.__wrapped__
        elif not inspect.isclass(handler) and inspect.isfunction(type(handler).__call__):
            handler = type(handler).__call__
        else:
            return handler, fixed


def _docstring(handler: Any, function: Any) -> str | None:
    if isinstance(handler, functools.partial) and "__doc__" not in vars(handler):
        return _docstring(handler.func, function)
    return inspect.getdoc(handler) or (function.__doc__ if inspect.isfunction(function) else None)


def _closure(function: Any) -> dict[str, Any]:
    """Hints that are strings may name local types, which can be found if the function uses them too."""
    names = {}
    if inspect.isfunction(function):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It is not assigned yet.
                names[name] = cell.cell_contents
    return names


def _describe(handler: Handler) -> _Description:
    try:
        signature = inspect.signature(handler)
    except (TypeError, ValueError) as problem:
        raise Undescribable(f"{problem}; wrap it in a function") from None
    function, fixed = _unwrap(handler)
    _refuse_generator(handler)
    description, notes = _docstrings.parse(_docstring(handler, function))
    reader = _SignatureReader(function, notes)
    takes, convert = reader.arguments(signature, fixed)
    definition = description.encode(errors="replace"), takes, reader.result(signature)
    return _Description(definition, convert, _is_async(handler), reader.exact_types())


class _SignatureReader:
    def __init__(self, function: Any, notes: dict[str, str]) -> None:
        module = sys.modules.get(getattr(function, "__module__", ""))
        self._module = getattr(function, "__globals__", None) or getattr(module, "__dict__", {})
        self._local = _closure(function)
        self._notes = notes
        self._describer = Describer(self._local)
        self._fields: dict[str, Field] = {}
        self._others: Shape | None = None
        self._field_defaults: dict[str, Callable[[], object]] = {}

    def arguments(self, signature: inspect.Signature, fixed: set[str]) -> tuple[bytes, _shapes.Converter]:
        takes_any_keyword = any(item.kind is Parameter.VAR_KEYWORD for item in signature.parameters.values())
        for name, parameter in signature.parameters.items():
            if name in fixed or (parameter.kind is Parameter.VAR_POSITIONAL and takes_any_keyword):
                continue
            try:
                self._add(parameter)
            except Undescribable as problem:
                raise Undescribable(
                    f"parameter {name!r}: {problem}; change it, or fix its value with functools.partial"
                ) from None
        # What a partial has fixed, such as a tenant, is not for a script to override.
        shape = _shapes.record({name: item for name, item in self._fields.items() if name not in fixed}, self._others)
        schema = _encode_schema(self._describer.complete(_schemas.without(shape.schema, fixed)))
        defaults = self._field_defaults

        def convert(value: dict[str, Any]) -> dict[str, Any]:
            made = {name: make() for name, make in defaults.items() if name not in value}
            return {**made, **shape.convert(value)}

        return schema, convert if defaults else shape.convert

    def exact_types(self) -> dict[str, type | None] | None:
        return None if self._field_defaults else {name: field.shape.exact for name, field in self._fields.items()}

    def _add(self, parameter: Parameter) -> None:
        if parameter.kind in (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL):
            raise Undescribable("arguments arrive as keywords, which it cannot take")
        hint = self._resolve(parameter.annotation)
        if is_pydantic_field(parameter.default):
            self._add_pydantic_field(parameter.name, hint, parameter.default)
        elif parameter.kind is not Parameter.VAR_KEYWORD:
            shape = self._describer.shape(hint)
            is_required = parameter.default is Parameter.empty
            if not is_required:
                shape = _shapes.with_default(shape, parameter.default)
            self._fields[parameter.name] = Field(with_note(shape, self._notes.get(parameter.name)), is_required)
        elif repr(typing.get_origin(hint)).endswith(".Unpack"):
            self._fields |= self._describer.typed_dict_fields(typing.get_args(hint)[0])
        else:
            self._others = self._describer.shape(hint)

    def _add_pydantic_field(self, name: str, hint: Any, field: Any) -> None:
        """As in `limit: int = Field(10, le=100)`. Left out of a call, the parameter would be the Field itself."""
        shape = self._describer.shape(typing.Annotated[hint, field])
        if not field.is_required():
            self._field_defaults[name] = functools.partial(field.get_default, call_default_factory=True)
            if field.default_factory is None:
                shape = _shapes.with_default(shape, field.default)
        self._fields[name] = Field(with_note(shape, self._notes.get(name)), field.is_required())

    def result(self, signature: inspect.Signature) -> bytes:
        """The schema of a result only informs, so a return type that has none is left out."""
        describer = Describer(self._local, is_result=True)
        try:
            schema = describer.shape(self._resolve(signature.return_annotation)).schema
            return encode(describer.complete(schema)) if schema else b""
        except (Undescribable, TypeError, ValueError):
            return b""

    def _resolve(self, hint: object) -> Any:
        return Any if hint is Parameter.empty else resolve(hint, self._module, self._local)
