"""What must hold before a suspended run goes on. Nothing here has an effect but the claim, which comes last."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ._decisions import Decision
from ._native import ConfigError, Error

if TYPE_CHECKING:
    from ._native import Box


class Resumption:
    def __init__(self, box: Box, decisions: object) -> None:
        suspension = box.suspension()
        if suspension is None:
            raise Error("no run is suspended in this sandbox")
        if not isinstance(decisions, Mapping):
            raise ConfigError("resume() takes a mapping from a pending call's id to True, False or a nacre.Decision")
        self._box = box
        self._id: str = suspension["id"]
        self.pending: set[int] = {call["id"] for call in suspension["pending"]}
        self.decisions: dict[int, bool | Decision] = {}
        for key, decision in decisions.items():
            number = self._find(key)
            if number in self.decisions or not isinstance(decision, bool | Decision):
                raise ConfigError(f"the call {number} needs one decision: True, False or a nacre.Decision")
            self.decisions[number] = decision

    def _find(self, key: object) -> int:
        """An id that has been the key of a JSON object comes back as text."""
        for number in self.pending:
            if isinstance(key, int | str) and str(key) == str(number):
                return number
        raise ConfigError(f"no pending call has the id {key!r}; the ids are {sorted(self.pending)}")

    def claim(self, claim: Callable[[str], object] | None) -> None:
        outcome = True if claim is None else claim(self._id)
        if inspect.iscoroutine(outcome):
            outcome.close()
            raise ConfigError("claim is async, so it needs resume_async()")
        self._require(outcome)

    async def claim_async(self, claim: Callable[[str], object] | None) -> None:
        outcome = True if claim is None else claim(self._id)
        self._require(await outcome if inspect.isawaitable(outcome) else outcome)

    def _require(self, outcome: object) -> None:
        if outcome is not True:
            raise Error(f"the save {self._id} is already claimed: claim() did not return True")

    def check_current(self) -> None:
        """Another thread may have resumed the run while this one waited for its turn."""
        suspension = self._box.suspension()
        if suspension is None or suspension["id"] != self._id:
            raise Error("the run has been resumed already")
