"""Conditions on a call's parameters. Nacre's gate judges them; this module builds, compares and words them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from . import _where

ConstraintType = Literal[
    "lt", "le", "gt", "ge", "eq", "ne", "in", "not_in",
    "starts_with", "ends_with", "contains", "exists", "not_exists", "and", "or",
]  # fmt: skip

_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_TEXT_FIELDS = {"starts_with": "prefix", "ends_with": "suffix", "contains": "substring"}


class ConstraintError(Exception):
    """The parameters do not meet a constraint."""


class MissingParamError(ConstraintError):
    """A constrained parameter is absent or null."""

    def __init__(self, param: str) -> None:
        super().__init__(f"Missing parameter: {param}")
        self.param = param


class TypeMismatchError(ConstraintError):
    """A test for strings met something else."""

    def __init__(self, param: str, expected: str, actual: str) -> None:
        super().__init__(f"Type mismatch for {param}: expected {expected}, got {actual}")
        self.param, self.expected, self.actual = param, expected, actual


class ViolationError(ConstraintError):
    """A parameter's value breaks a rule."""

    def __init__(self, param: str, rule: str, actual: str) -> None:
        super().__init__(f"Constraint violation: {param} {rule}, actual: {actual}")
        self.param, self.rule, self.actual = param, rule, actual


@dataclass
class Constraint:
    """One test of the parameter at `param`, a path such as "user/tags/0", or an "and" or "or" of tests."""

    type: ConstraintType
    param: str = ""
    value: Any = None
    values: list[Any] = field(default_factory=list)
    prefix: str = ""
    suffix: str = ""
    substring: str = ""
    constraints: list[Constraint] = field(default_factory=list)

    @classmethod
    def lt(cls, param: str, value: Any) -> Constraint:
        return cls("lt", param, value)

    @classmethod
    def le(cls, param: str, value: Any) -> Constraint:
        return cls("le", param, value)

    @classmethod
    def gt(cls, param: str, value: Any) -> Constraint:
        return cls("gt", param, value)

    @classmethod
    def ge(cls, param: str, value: Any) -> Constraint:
        return cls("ge", param, value)

    @classmethod
    def eq(cls, param: str, value: Any) -> Constraint:
        return cls("eq", param, value)

    @classmethod
    def ne(cls, param: str, value: Any) -> Constraint:
        return cls("ne", param, value)

    @classmethod
    def is_in(cls, param: str, values: list[Any]) -> Constraint:
        return cls("in", param, values=_listed(values))

    @classmethod
    def not_in(cls, param: str, values: list[Any]) -> Constraint:
        return cls("not_in", param, values=_listed(values))

    @classmethod
    def starts_with(cls, param: str, prefix: str) -> Constraint:
        return cls("starts_with", param, prefix=prefix)

    @classmethod
    def ends_with(cls, param: str, suffix: str) -> Constraint:
        return cls("ends_with", param, suffix=suffix)

    @classmethod
    def contains(cls, param: str, substring: str) -> Constraint:
        return cls("contains", param, substring=substring)

    @classmethod
    def exists(cls, param: str) -> Constraint:
        return cls("exists", param)

    @classmethod
    def not_exists(cls, param: str) -> Constraint:
        return cls("not_exists", param)

    @classmethod
    def and_(cls, constraints: list[Constraint]) -> Constraint:
        return cls("and", constraints=list(constraints))

    @classmethod
    def or_(cls, constraints: list[Constraint]) -> Constraint:
        return cls("or", constraints=list(constraints))

    @property
    def param_name(self) -> str | None:
        """The parameter's path, or None for an "and" or an "or"."""
        return None if self.type in ("and", "or") else self.param

    def referenced_params(self) -> list[str]:
        """The path of each test within, in order."""
        if self.param_name is not None:
            return [self.param]
        return [name for part in self.constraints for name in part.referenced_params()]

    def evaluate(self, params: dict[str, Any]) -> None:
        """Raises a ConstraintError unless the gate would let these parameters pass."""
        if not self._holds(params):
            raise self._objection(params)

    def subsumes(self, other: Constraint) -> bool:
        """Whether this is sure to allow all that the other allows."""
        if self.param_name is None:
            if self.type != other.type:
                return False
            if self.type == "and":
                return all(any(map(mine.subsumes, other.constraints)) for mine in self.constraints)
            return all(any(mine.subsumes(theirs) for mine in self.constraints) for theirs in other.constraints)
        if other.param_name is None:
            return (any if other.type == "and" else all)(map(self.subsumes, other.constraints))
        if self.param != other.param:
            return False
        if other.type == "eq" and self.type in ("le", "ge", "eq"):
            return self._admits(other.value)
        return self.type == other.type and self._is_no_tighter_than(other)

    def _is_no_tighter_than(self, other: Constraint) -> bool:
        match self.type:
            case "lt" | "le":
                return Constraint.le("x", self.value)._admits(other.value)
            case "gt" | "ge":
                return Constraint.ge("x", self.value)._admits(other.value)
            case "ne":
                return Constraint.eq("x", self.value)._admits(other.value)
            case "in":
                return all(self._admits(value) for value in other.values if value is not None)
            case "not_in":
                return Constraint.is_in("x", other.values).subsumes(Constraint.is_in("x", self.values))
            case "starts_with":
                return other.prefix == self.prefix or self._admits(other.prefix)
            case "ends_with":
                return other.suffix.endswith(self.suffix)
            case "contains":
                return self.substring in other.substring
        return self.type in ("exists", "not_exists")

    def _holds(self, params: object) -> bool:
        return _where.holds(_where.from_constraint(self), "", params)

    def _admits(self, value: Any) -> bool:
        for key in reversed(_path(self.param)):
            value = {key: value}
        return self._holds(value)

    def _objection(self, params: dict[str, Any]) -> ConstraintError:
        """Says why the gate refused."""
        if self.type == "or" and not self.constraints:
            return ViolationError("(or)", "at least one constraint must match", "empty Or")
        if self.param_name is None:
            parts = self.constraints if self.type == "and" else self.constraints[-1:]
            failing = next((part for part in parts if not part._holds(params)), None)
            return failing._objection(params) if failing else ConstraintError("The parameters are not JSON")
        actual = _look_up(params, self.param)
        if actual is None:
            return MissingParamError(self.param)
        if self.type in _TEXT_FIELDS:
            if not isinstance(actual, str):
                return TypeMismatchError(self.param, "string", type(actual).__name__)
            rule = f'{self.type.replace("_", " ")} "{getattr(self, _TEXT_FIELDS[self.type])}"'
            strays = self.type == "starts_with" and actual.startswith(self.prefix)
            return ViolationError(self.param, f"{rule} and stays there" if strays else rule, actual)
        if self.type in _SIGNS:
            return ViolationError(self.param, f"{_SIGNS[self.type]} {self.value!r}", repr(actual))
        rules = {"in": f"in {self.values!r}", "not_in": f"not in {self.values!r}", "not_exists": "must not exist"}
        return ViolationError(self.param, rules.get(self.type, "must be JSON"), repr(actual))


def _listed(values: list[Any]) -> list[Any]:
    if isinstance(values, str):
        raise TypeError(f"the values must be a list, not the string {values!r}")
    return list(values)


def _path(param: str) -> list[str]:
    return param.removeprefix("/").split("/")


def _look_up(value: Any, param: str) -> Any:
    for key in _path(param):
        if isinstance(value, list | tuple):
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


@dataclass(init=False)
class ConstraintSet:
    """Constraints that must all hold."""

    constraints: list[Constraint]

    def __init__(self, constraints: list[Constraint] | None = None) -> None:
        self.constraints = list(constraints or ())

    def __len__(self) -> int:
        return len(self.constraints)

    def is_empty(self) -> bool:
        return not self.constraints

    def evaluate(self, params: dict[str, Any]) -> None:
        """Raises the ConstraintError of the first constraint that does not hold."""
        if self.constraints:
            Constraint.and_(self.constraints).evaluate(params)

    def subsumes(self, child: ConstraintSet) -> bool:
        """Whether the child keeps each of these constraints, or a tighter one. It may add any others."""
        theirs = _conjuncts(child.constraints)
        return all(any(map(mine.subsumes, theirs)) for mine in _conjuncts(self.constraints))

    def extend(self, other: ConstraintSet) -> None:
        self.constraints.extend(other.constraints)

    def merge(self, other: ConstraintSet) -> ConstraintSet:
        """Gives a new set, with the constraints of both."""
        return ConstraintSet([*self.constraints, *other.constraints])


def _conjuncts(constraints: list[Constraint]) -> list[Constraint]:
    return [part for each in constraints for part in (_conjuncts(each.constraints) if each.type == "and" else [each])]


class Param:
    """Builds constraints with operators, as in `Param("amount") <= 100`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __lt__(self, value: Any) -> Constraint:
        return Constraint.lt(self.name, value)

    def __le__(self, value: Any) -> Constraint:
        return Constraint.le(self.name, value)

    def __gt__(self, value: Any) -> Constraint:
        return Constraint.gt(self.name, value)

    def __ge__(self, value: Any) -> Constraint:
        return Constraint.ge(self.name, value)

    def __eq__(self, value: object) -> Constraint:  # type: ignore[override]
        return Constraint.eq(self.name, value)

    def __ne__(self, value: object) -> Constraint:  # type: ignore[override]
        return Constraint.ne(self.name, value)

    __hash__ = None  # type: ignore[assignment]

    def is_in(self, values: list[Any]) -> Constraint:
        return Constraint.is_in(self.name, values)

    def not_in(self, values: list[Any]) -> Constraint:
        return Constraint.not_in(self.name, values)

    def starts_with(self, prefix: str) -> Constraint:
        return Constraint.starts_with(self.name, prefix)

    def ends_with(self, suffix: str) -> Constraint:
        return Constraint.ends_with(self.name, suffix)

    def contains(self, substring: str) -> Constraint:
        return Constraint.contains(self.name, substring)

    def exists(self) -> Constraint:
        return Constraint.exists(self.name)

    def not_exists(self) -> Constraint:
        return Constraint.not_exists(self.name)
