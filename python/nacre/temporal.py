"""Sandboxes as Temporal activities, with approvals as signals. It needs the extra `temporal`.

No worker holds a sandbox between activities: each loads a save and gives a new one. So any worker can take the next
step, and none need be alive while a run waits for a person.
"""

from __future__ import annotations

import asyncio
import base64
import hashlib
import hmac
import json
import zlib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError

from ._decisions import Decision
from ._native import ConfigError, Error
from ._result import Result
from ._sandbox import Sandbox

__all__ = ["Activities", "Session"]

_VERSION = 1
_SHORTEST_KEY = 16
_LARGEST_INLINE = 1 << 20  # Temporal refuses a payload over 2 MB, and the result shares this one.
_LARGEST_SAVE = 1 << 32
_BEATS_PER_TIMEOUT = 4

Json = dict[str, Any]


class Activities:
    """The worker's side: pass `run` among its activities. Every worker of a task queue needs the same arguments.

    Args:
        key: Signs the saves, each for its own workflow id. Give some 32 random bytes.
        store: Keeps the saves, where all workers can reach them. Without it they go in the workflow's history.
        name: Names the activity, and is the `name` of the sessions that use it.
        options: As for Sandbox(). The approver is the workflow.
    """

    def __init__(
        self, key: bytes, *, store: MutableMapping[str, bytes] | None = None, name: str = "nacre", **options: Any
    ) -> None:
        if not isinstance(key, bytes) or len(key) < _SHORTEST_KEY:
            raise ConfigError(f"the key must be at least {_SHORTEST_KEY} random bytes")
        if "approve" in options:
            raise ConfigError("approvals come as signals to the workflow; remove approve=")
        self._key = key
        self._store = store
        self._options = {**options, "approve": "suspend"}
        Sandbox(**self._options).close()  # A mistake should stop the worker, not each workflow.

        @activity.defn(name=f"{name}.run")
        async def run(step: Json) -> Json:
            beating = asyncio.create_task(_beat())
            try:
                return await self._take(step)
            except Error as problem:
                raise ApplicationError(str(problem), type=type(problem).__name__, non_retryable=True) from None
            finally:
                beating.cancel()

        self.run: Callable[[Json], Any] = run

    async def _take(self, step: Json) -> Json:
        if step.get("version") != _VERSION:
            raise Error("the workflow runs a newer release of Nacre than this worker")
        info = activity.info()
        key = hmac.digest(self._key, json.dumps([info.workflow_namespace, info.workflow_id]).encode(), "sha256")
        with await asyncio.to_thread(self._open, step["state"], key) as box:
            if "decisions" in step:
                decisions = {
                    each["id"]: Decision(each["approved"], reason=each["reason"]) for each in step["decisions"]
                }
                result = await box.resume_async(decisions, trace_id=info.workflow_run_id)
            else:
                box.files.update(step["files"])
                start = box.js_async if step["language"] == "js" else box.sh_async
                result = await start(step["code"], stdin=step["stdin"], trace_id=info.workflow_run_id)
            return {"result": _to_json(result), "state": await asyncio.to_thread(self._keep, box, key)}

    def _open(self, state: str | None, key: bytes) -> Sandbox:
        if state is None:
            return Sandbox(**self._options)
        place, _, text = state.partition(":")
        try:
            packed = self._store[text] if place == "store" and self._store is not None else base64.b64decode(text)
            save = zlib.decompressobj().decompress(packed, _LARGEST_SAVE)
        except (KeyError, ValueError, zlib.error):
            raise Error("the session's save is damaged, or is not in this worker's store") from None
        return Sandbox.load(save, key, **{name: value for name, value in self._options.items() if name != "files"})

    def _keep(self, box: Sandbox, key: bytes) -> str:
        packed = zlib.compress(box.save(key), 1)
        if self._store is not None:
            name = hashlib.sha256(packed).hexdigest()
            self._store[name] = packed
            return f"store:{name}"
        text = base64.b64encode(packed).decode()
        if len(text) > _LARGEST_INLINE:
            raise Error(
                "the script ran, but its sandbox is too large for the workflow's history; give Activities a store"
            )
        return f"inline:{text}"


async def _beat() -> None:
    """It is also how the activity hears that it is cancelled."""
    timeout = activity.info().heartbeat_timeout
    while timeout:
        activity.heartbeat()
        await asyncio.sleep(timeout.total_seconds() / _BEATS_PER_TIMEOUT)


def _to_json(result: Result) -> Json:
    return {
        **{name: getattr(result, name) for name in ("status", "exit_code", "stdout", "stderr", "has_value")},
        "value": json.loads(result._done.json or b"null"),
        "truncated": result.truncated,
        "state_lost": result.state_lost,
        "error": result.error and vars(result.error),
        "calls": [vars(call) for call in result.calls],
        "pending": json.loads(result._done.pending),
        "usage": vars(result.usage),
    }


class Session:
    """The workflow's side: one sandbox, whose files, variables and budgets last from run to run. Runs take turns.

    It gives the workflow the query NAME.pending and the signal NAME.decide.

    Args:
        state: The `state` of a session of the same workflow id, as after continue-as-new.
        approval_timeout: How long a suspended run waits for any decision before its calls are rejected.
        attempts: How often an activity may be tried. Above 1, a tool may be called again, with the same call id.
        timeout: The longest that one activity may take.
        heartbeat_timeout: How soon a dead worker is noticed.
        task_queue: Where the activities go, if not to the workflow's own queue.
    """

    def __init__(
        self,
        name: str = "nacre",
        *,
        state: str | None = None,
        approval_timeout: timedelta | None = None,
        attempts: int = 1,
        timeout: timedelta = timedelta(minutes=10),
        heartbeat_timeout: timedelta = timedelta(seconds=30),
        task_queue: str | None = None,
    ) -> None:
        if attempts < 1:
            raise ApplicationError("attempts must be at least 1", non_retryable=True)
        if workflow.get_signal_handler(f"{name}.decide"):
            raise ApplicationError(f"this workflow has a session named {name!r} already", non_retryable=True)
        self.state = state
        self._name = name
        self._approval_timeout = approval_timeout
        self._how: dict[str, Any] = {
            "start_to_close_timeout": timeout,
            "heartbeat_timeout": heartbeat_timeout,
            "retry_policy": RetryPolicy(maximum_attempts=attempts),
            "task_queue": task_queue,
        }
        self._turn = asyncio.Lock()
        self._is_broken = False
        self._pending: list[Json] = []
        self._decisions: list[Json] = []
        workflow.set_signal_handler(f"{name}.decide", self._decide)
        workflow.set_query_handler(f"{name}.pending", self._list_pending)

    async def js(self, code: str, *, stdin: str = "", files: Mapping[str, str] | None = None) -> Json:
        """Writes the files, and runs JavaScript to its end, through any approvals. Gives the result object."""
        return await self._run({"language": "js", "code": code, "stdin": stdin, "files": dict(files or {})})

    async def sh(self, code: str, *, stdin: str = "", files: Mapping[str, str] | None = None) -> Json:
        """Like js(), for bash."""
        return await self._run({"language": "sh", "code": code, "stdin": stdin, "files": dict(files or {})})

    async def _run(self, step: Json) -> Json:
        async with self._turn:
            # Going on from the last save would give back the budgets, and forget the marks, of what ran since.
            if self._is_broken:
                raise ApplicationError("a run of this session did not finish, so it has no more", non_retryable=True)
            self._is_broken = True
            try:
                while (result := await self._take(step))["status"] == "suspended":
                    step = {"decisions": await self._await_decisions()}
            finally:
                self._pending, self._decisions = [], []
            self._is_broken = False
            return result

    async def _take(self, step: Json) -> Json:
        argument = {"version": _VERSION, "state": self.state, **step}
        answer = await workflow.execute_activity(f"{self._name}.run", argument, **self._how)
        self.state = answer["state"]
        result: Json = answer["result"]
        # Decisions go on arriving during the activity.
        decided, waiting = {each["id"] for each in self._decisions}, {call["id"] for call in result["pending"]}
        self._decisions = [each for each in self._decisions if each["id"] in waiting]
        self._pending = [call for call in result["pending"] if call["id"] not in decided]
        return result

    async def _await_decisions(self) -> list[Json]:
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: bool(self._decisions), timeout=self._approval_timeout)
        if not self._decisions:
            for call in self._pending:
                self._decide({**call, "approved": False, "reason": "nobody decided in time"})
        decisions, self._decisions = self._decisions, []
        return decisions

    def _list_pending(self) -> list[Json]:
        return self._pending

    def _decide(self, *arguments: Any) -> None:
        """An exception here would stop the workflow, so what is not understood is logged and decides nothing."""
        given = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], dict) else {}
        number, approved, reason = given.get("id"), given.get("approved"), given.get("reason", "")
        others = [
            call for call in self._pending if (call["id"], call["fingerprint"]) != (number, given.get("fingerprint"))
        ]
        is_understood = (type(number), type(approved), type(reason)) == (int, bool, str) and given.keys() <= {
            *("id", "tool", "args", "fingerprint", "approved", "reason")
        }
        if not is_understood or len(others) == len(self._pending):
            workflow.logger.warning("%s.decide needs a pending call's id and fingerprint, and approved", self._name)
            return
        self._pending = others
        self._decisions.append({"id": number, "approved": approved, "reason": reason})
