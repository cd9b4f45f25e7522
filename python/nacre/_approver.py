"""Putting a call to the approver. Anything but a clear yes rejects it."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from ._decisions import ApprovalRequest, Decision
from ._native import Approval, ConfigError, Error, decode
from ._workers import spawn

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ._run import Run

_SUSPEND = (2, 0, b"", 0, b"")
_log = logging.getLogger("nacre")


class Asking:
    """One question. Like a handler, the approver runs off the run's thread unless `inline` is set."""

    def __init__(self, run: Run, approval: Approval) -> None:
        self._run = run
        self._approval = approval
        self._task: Future[None] | None = None

    def start(self) -> None:
        context = self._run.new_context()
        if self._run.inline:
            context.run(self._ask, Exception)  # A KeyboardInterrupt here is meant for the caller.
        else:
            spawn(lambda: context.run(self._ask, BaseException))

    def cancel(self) -> None:
        if self._task and not self._approval.is_open:
            self._task.cancel()

    def _ask(self, caught: type[BaseException]) -> None:
        resumption = self._run.resumption
        try:
            if resumption and self._approval.id in resumption.decisions:
                self._answer(resumption.decisions[self._approval.id])
            elif self._recall():
                self._run.wake()
            elif inspect.isawaitable(outcome := self._consult()):
                self._start_task(outcome)
            else:
                self._answer(outcome)
        except caught as problem:
            self._fail(problem)

    def _recall(self) -> bool:
        try:
            return bool(self._run.store) and self._approval.recall(self._run.store)
        except Error as problem:
            _log.warning("stored approvals are not used: %s", problem)
            return False

    def _consult(self) -> object:
        approve, approval = self._run.approve, self._approval
        if approve is None and self._run.resumption and approval.id in self._run.resumption.pending:
            return "suspend"
        if approve is None or not approval.is_open:
            return Decision(False, reason="there is nobody to ask")
        if isinstance(approve, str):
            return approve
        return approve(ApprovalRequest(approval.id, approval.tool, decode(approval.args), approval.fingerprint))

    def _start_task(self, outcome: Awaitable[object]) -> None:
        import asyncio

        self._task = asyncio.run_coroutine_threadsafe(self._wait(outcome), self._run.loop())
        self.cancel()  # The run may have ended before there was a task to cancel.

    async def _wait(self, outcome: Awaitable[object]) -> None:
        try:
            answer = await outcome
        except BaseException as problem:
            self._fail(problem)
        else:
            spawn(lambda: self._answer(answer))  # It may write to the store.

    def _answer(self, outcome: object) -> None:
        try:
            if isinstance(outcome, bool):
                outcome = Decision(outcome)
            if isinstance(outcome, Decision):
                self._approval.answer(self._run.store, *outcome._encode())
            elif isinstance(outcome, str) and outcome == "suspend":
                self._approval.answer(b"", *_SUSPEND)
            else:
                raise ConfigError(
                    f'it must give True, False, a nacre.Decision or "suspend", not {type(outcome).__name__}'
                )
        except Exception as problem:
            _log.warning(
                "%s is rejected, because the approver's answer cannot be used: %s", self._approval.tool, problem
            )
            self._approval.answer(b"", *Decision(False)._encode())
        self._run.wake()

    def _fail(self, problem: BaseException) -> None:
        """What went wrong is for the host's log, not for the script."""
        if self._approval.is_open:
            _log.warning("%s is rejected, because the approver raised", self._approval.tool, exc_info=problem)
        self._answer(False)
