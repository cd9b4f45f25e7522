"""The short way to a SandboxTool."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .capabilities import Constraint, ConstraintSet
from .langgraph import SandboxTool
from .tools.conversion import capability_from_function

__all__ = ["DEFAULT_MAX_CALLS", "SandboxTool", "create_sandbox_tool"]

DEFAULT_MAX_CALLS = 100

_OPERATORS = {
    "<=": Constraint.le, ">=": Constraint.ge, "==": Constraint.eq, "!=": Constraint.ne,
    "<": Constraint.lt, ">": Constraint.gt,
}  # fmt: skip
_COMPARISON = re.compile(r"\s*([<>=!]=|[<>])\s*([-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")
_LIKE_AN_OPERATOR = re.compile(r"\s*(?:[<>=!~]|\w+:(?!//))")


def create_sandbox_tool(
    tools: Sequence[Callable[..., Any]] | None = None,
    *,
    constraints: dict[str, dict[str, Any]] | None = None,
    max_calls: int | dict[str, int] | None = None,
    limits: Mapping[str, int | None] | None = None,
) -> SandboxTool:
    """Gives a sandbox in which scripts may call these functions.

    Args:
        constraints: By tool and then parameter: a comparison such as "<=100", "startswith:TEXT", a list of the
            values allowed, or the one value allowed. Anything else raises ValueError.
        max_calls: For each tool, or by tool. The default is 100.
        limits: Nacre's own, such as {"cpu_ms": 2000}.
    """
    functions, rules = list(tools or ()), constraints or {}
    budgets = max_calls if isinstance(max_calls, dict) else {}
    budget = DEFAULT_MAX_CALLS if max_calls is None or isinstance(max_calls, dict) else max_calls
    names = [function.__name__ for function in functions]
    for keyword, given in ("constraints", rules), ("max_calls", budgets):
        if unknown := given.keys() - names:
            raise ValueError(f"{keyword} names {min(unknown)!r}, which is not among the tools: {', '.join(names)}")
    capabilities = [
        capability_from_function(function, _parse_constraints(rules.get(name, {})), budgets.get(name, budget))
        for name, function in dict(zip(names, functions, strict=True)).items()
    ]
    return SandboxTool.from_functions(functions, capabilities=capabilities, limits=limits)


def _parse_constraints(rules: dict[str, Any]) -> ConstraintSet:
    return ConstraintSet([_parse_constraint(param, rule) for param, rule in rules.items()])


def _parse_constraint(param: str, rule: object) -> Constraint:
    if isinstance(rule, str):
        return _parse_string_constraint(param, rule)
    if isinstance(rule, list | tuple | set | frozenset):
        return Constraint.is_in(param, list(rule))
    if isinstance(rule, int | float):
        return Constraint.eq(param, rule)
    raise _unknown_rule(param, rule)


def _parse_string_constraint(param: str, rule: str) -> Constraint:
    if comparison := _COMPARISON.fullmatch(rule):
        return _OPERATORS[comparison[1]](param, _parse_number(comparison[2]))
    if rule.startswith("startswith:"):
        return Constraint.starts_with(param, rule.removeprefix("startswith:"))
    if _LIKE_AN_OPERATOR.match(rule):
        raise _unknown_rule(param, rule)
    return Constraint.eq(param, rule)


def _parse_number(text: str) -> int | float:
    try:
        return int(text)
    except ValueError:
        return float(text)


def _unknown_rule(param: str, rule: object) -> ValueError:
    forms = 'a comparison with a number such as "<=100", "startswith:TEXT", or a list of the values allowed'
    return ValueError(f"Invalid constraint for {param!r}: {rule!r}; write {forms}")
