"""The right to call the tools that a pattern names."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, Self

from . import _where
from .constraints import Constraint, ConstraintError, ConstraintSet
from .patterns import pattern_is_subset

TOOL_CALL_CAP_TYPE = "tool-call"


class CapabilityError(Exception):
    """A capability does not allow a call."""


class CallLimitExceededError(CapabilityError):
    """A capability has no calls left."""

    def __init__(self, capability_key: str, max_calls: int) -> None:
        super().__init__(f"Call limit exceeded for '{capability_key}': max {max_calls} calls allowed")
        self.capability_key, self.max_calls = capability_key, max_calls


@dataclass
class ToolCallCap:
    """Allows up to `max_calls` calls, in a sandbox's life, whose method and parameters fit. It becomes a grant."""

    method_pattern: str
    constraints: ConstraintSet = field(default_factory=ConstraintSet)
    max_calls: int | None = None
    input_schema: dict[str, Any] | None = None

    def key(self) -> str:
        """Names this capability's budget."""
        return f"cap:{TOOL_CALL_CAP_TYPE}:{self.method_pattern}"

    def validate_call(self, method: str, params: dict[str, Any]) -> None:
        """Raises CapabilityError unless the pattern and the constraints hold. Budget and schema are a sandbox's."""
        if not _where.holds(_where.from_pattern(self.method_pattern), method, {}):
            raise CapabilityError(f"method '{method}' does not match pattern '{self.method_pattern}'")
        try:
            self.constraints.evaluate(params)
        except ConstraintError as problem:
            raise CapabilityError(str(problem)) from problem

    def is_subset_of(self, parent: ToolCallCap) -> bool:
        """Whether this allows nothing that the parent does not."""
        return (
            pattern_is_subset(self.method_pattern, parent.method_pattern)
            and parent.constraints.subsumes(self.constraints)
            and (parent.max_calls is None or (self.max_calls is not None and self.max_calls <= parent.max_calls))
            and parent.input_schema in (None, self.input_schema)
        )

    def to_dict(self) -> dict[str, Any]:
        """As JSON, without the fields that are not set."""
        data = {
            "method_pattern": self.method_pattern,
            "constraints": [_constraint_to_dict(each) for each in self.constraints.constraints] or None,
            "max_calls": self.max_calls,
            "input_schema": self.input_schema,
        }
        return {key: value for key, value in data.items() if value is not None}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        constraints = ConstraintSet([_constraint_from_dict(each) for each in data.get("constraints") or ()])
        return cls(data["method_pattern"], constraints, data.get("max_calls"), data.get("input_schema"))


def _constraint_to_dict(constraint: Constraint) -> dict[str, Any]:
    blank = vars(Constraint(constraint.type))
    data = {key: value for key, value in vars(constraint).items() if key == "type" or value != blank[key]}
    if constraint.constraints:
        data["constraints"] = [_constraint_to_dict(each) for each in constraint.constraints]
    return data


def _constraint_from_dict(data: dict[str, Any]) -> Constraint:
    if unknown := data.keys() - {each.name for each in fields(Constraint)}:
        raise ValueError(f"a constraint has no field {min(unknown)!r}")
    return Constraint(**{**data, "constraints": [_constraint_from_dict(each) for each in data.get("constraints", ())]})
