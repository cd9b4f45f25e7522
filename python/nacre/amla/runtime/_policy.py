"""From capabilities and tool definitions to the grants and schemas that Nacre's gate enforces.

Amla lets a script call any name that a capability matches, registered or not. So every call is one of a single tool of
Nacre's, with the name among its arguments, and each capability is one grant of that tool.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..._schemas import rewrite
from ..capabilities import Constraint, ToolCallCap, _where
from ..schema import Guess
from ..tools.conversion import global_name, method_of
from ..tools.definition import ToolDefinition

Schema = dict[str, Any]

CALL = "amla.call"
PROBE = "amla.call.probe"  # Has the same grants, but not the tools' own schemas.
EXPLAIN = "amla.explain"


def catalog(tools: list[ToolDefinition]) -> list[dict[str, Any]]:
    """What scripts know of the tools. Those that would have the same global keep their providers in it."""
    uses = Counter(global_name(tool.name) for tool in tools)
    entries: dict[str, dict[str, Any]] = {}
    for tool in tools:
        name = global_name(tool.name if uses[global_name(tool.name)] == 1 else tool.name.replace(":", "_"))
        if name in entries:
            raise ValueError(f"the tools {entries[name]['name']!r} and {tool.name!r} would both be {name} in scripts")
        entries[name] = {
            "name": tool.name,
            "id": method_of(tool.name),
            "global": name,
            "description": tool.description or "",
            "schema": rewrite(tool.parameters, _without_guess),
        }
    return list(entries.values())


def grants(capabilities: list[ToolCallCap], token: _where.Where) -> list[dict[str, Any]]:
    """The first ones stand for the capabilities, in order."""
    made = []
    for each in capabilities:
        constraints = _where.from_constraint(Constraint.and_(each.constraints.constraints))
        where = _where.all_of([_where.from_pattern(each.method_pattern), constraints, token])
        budget = {} if each.max_calls is None else {"max_calls": each.max_calls}
        made.append({"tool": f"{CALL}.**", "where": where, **budget})
    return [*made, {"tool": EXPLAIN}]


def request_schema(capabilities: list[ToolCallCap], tools: list[ToolDefinition]) -> Schema:
    """Holds each call to the schema of its tool, and of every capability whose pattern matches it."""
    rules = [(_where.shapes(each.method_pattern), each.input_schema) for each in capabilities if each.input_schema]
    rules += [([_shape_of(tool.name)], _allowing_null(tool.parameters)) for tool in tools if tool.parameters]
    # Or a name could be judged in one form and served in another.
    segment = {"type": "string", "pattern": f"^(?!{_where.PREFIX * 2})[^/]*$"}
    path = {"type": "array", "items": segment, "minItems": 1, "maxItems": _where.MAX_SEGMENTS}
    conditions = [
        {
            "if": {"properties": {"path": {"anyOf": [_path_schema(*shape) for shape in shapes]}}},
            "then": {"properties": {"params": _embedded(schema, f"urn:amla:{at}")}},
        }
        for at, (shapes, schema) in enumerate(rules)
    ]
    return {
        "type": "object",
        "properties": {"path": path, "params": {"type": "object"}},
        "required": ["path", "params"],
        "additionalProperties": False,
        **({"allOf": conditions} if conditions else {}),
    }


def _shape_of(name: str) -> _where.Shape:
    """A handler cannot tell a name with the prefix from one without, so the schema is for both."""
    first, *rest = name.removeprefix(_where.PREFIX).split("/")
    return [[first, _where.PREFIX + first], *([segment] for segment in rest)], False


def _path_schema(form: list[list[str] | None], is_open: bool) -> Schema:
    items = {"prefixItems": [{"enum": names} if names else {} for names in form]} if form else {}
    return {**items, "minItems": len(form), **({} if is_open else {"maxItems": len(form)})}


def _embedded(schema: Schema, address: str) -> Any:
    """References start at the nearest `$id`, so each part with definitions, such as a Pydantic model, gets one."""
    count = 0

    def identify(part: Schema) -> Schema:
        nonlocal count
        count += 1
        return {"$id": f"{address}:{count}", **part} if "$defs" in part else part

    return {"$id": address, **rewrite(rewrite(schema, _without_guess), identify)}


def _without_guess(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if not isinstance(value, Guess)}


def _allowing_null(schema: Schema) -> Schema:
    """For Amla null is missing, so an optional parameter may be null."""
    properties, required = schema.get("properties"), schema.get("required") or ()
    if not isinstance(properties, dict):
        return schema
    optional = {
        name: {**each, "nullable": True}
        for name, each in properties.items()
        if name not in required and isinstance(each, dict) and "type" in each
    }
    return {**schema, "properties": {**properties, **optional}}
