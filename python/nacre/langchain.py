"""A sandbox as a tool of LangChain and LangGraph."""

import hashlib
import uuid
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

from . import _scripts
from ._conversations import Conversations, MappingStore, Outcome, Round, Store
from ._decisions import Decision
from ._native import ConfigError, Error
from ._sandbox import Sandbox

with _scripts.needs_extra("langchain", "langchain langgraph"):
    from langchain_core.runnables import RunnableConfig, ensure_config
    from langchain_core.tools import BaseTool, ToolException
    from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, empty_checkpoint
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import interrupt

__all__ = ["sandbox_tool"]

# Where a graph hands its checkpointer down to what it runs. LangGraph has no public name for it.
_CHECKPOINTER = "__pregel_checkpointer"
_NO_RUNTIME: Any = None  # Only a graph injects one.


def sandbox_tool(
    box: Sandbox | None = None,
    *,
    name: str = _scripts.NAME,
    description: str | None = None,
    saves: MutableMapping[str, bytes] | None = None,
    key: str | bytes | None = None,
    claim: Callable[[str], object] | None = None,
    **options: Any,
) -> BaseTool:
    """Gives an item for create_agent's `tools`, or a ToolNode's.

    Args:
        box: One sandbox for every call. Without it, each thread_id has its own, and an approval is an interrupt.
        description: By default, the sandbox's describe().
        saves: Keeps each thread's sandbox between calls, by thread_id. By default the graph's checkpointer does.
        key: Signs the saves.
        claim: As for Sandbox.load().
        options: The keywords of Sandbox(), for each thread's.
    """
    common: dict[str, Any] = {"name": name, "args_schema": _scripts.schema(), "handle_tool_error": True}
    if box is not None:
        if options or any(item is not None for item in (saves, key, claim)):
            raise ConfigError("pass a Sandbox for all threads, or the keywords to make one for each, but not both")
        _scripts.check_shared(box)
        shared = _SharedTool(description=_scripts.describe(box, description), **common)
        shared._box = box
        return shared
    if not isinstance(saves, MutableMapping | None):
        raise ConfigError("saves must be a mutable mapping from str to bytes, such as a dict or a shelf")
    if "guards" in options or "config" in options:
        options.setdefault("approve", "suspend")
    conversations = Conversations(options, key, claim)
    with conversations.new_sandbox() as sample:
        tool = _PerThreadTool(description=_scripts.describe(sample, description), **common)
    tool._conversations = conversations
    tool._saves, tool._uses_checkpointer = {} if saves is None else saves, saves is None
    return tool


def _report(text: str, is_error: bool) -> str:
    if is_error:
        raise ToolException(text)
    return text


class _SharedTool(BaseTool):
    _box: Sandbox

    def _run(self, /, **arguments: object) -> str:
        return _report(*_scripts.run(self._box, arguments))

    async def _arun(self, /, **arguments: object) -> str:
        return _report(*await _scripts.run_async(self._box, arguments))


class _PerThreadTool(BaseTool):
    _conversations: Conversations
    _saves: MutableMapping[str, bytes]
    _uses_checkpointer: bool

    @property
    def func(self) -> Callable[..., str]:
        """A ToolNode reads its signature to see what to inject."""
        return self._run

    def _run(self, /, runtime: ToolRuntime[Any, Any] = _NO_RUNTIME, **arguments: object) -> str:
        round = self._first_round(runtime, arguments)
        while (outcome := self._conversations.play(round)).pending:
            round = _ask(round, outcome)
        return _report(outcome.text, outcome.is_error)

    async def _arun(self, /, runtime: ToolRuntime[Any, Any] = _NO_RUNTIME, **arguments: object) -> str:
        round = self._first_round(runtime, arguments)
        while (outcome := await self._conversations.play_async(round)).pending:
            round = _ask(round, outcome)
        return _report(outcome.text, outcome.is_error)

    def _first_round(self, runtime: object, arguments: object) -> Round:
        settings = ensure_config().get("configurable", {})
        if settings.get("thread_id") is None:
            raise ConfigError(
                'each thread has its own sandbox, so pass config={"configurable": {"thread_id": ...}}; '
                "or make the tool with sandbox_tool(nacre.Sandbox(...)) to share one"
            )
        script = _scripts.read(arguments)
        if isinstance(script, _scripts.Answer):
            raise ToolException(script.text)
        thread = str(settings["thread_id"])
        store: Store = MappingStore(self._saves, thread)
        if self._uses_checkpointer and isinstance(settings.get(_CHECKPOINTER), BaseCheckpointSaver):
            store = _CheckpointStore(settings[_CHECKPOINTER], thread, f"nacre.{self.name}")
        if not isinstance(runtime, ToolRuntime) or runtime.execution_info is None:
            return Round(thread, store, uuid.uuid4().hex, "", script)
        call = hashlib.sha256(ascii((runtime.tool_call_id, *script)).encode()).hexdigest()
        return Round(thread, store, runtime.execution_info.checkpoint_id, call, script)


class _CheckpointStore:
    """A namespace of the thread's own, beside the graph's state: it is in no stream, and going back in the thread's
    history does not refill a budget."""

    def __init__(self, saver: BaseCheckpointSaver[Any], thread: str, namespace: str) -> None:
        self._saver = saver
        self._place: RunnableConfig = {"configurable": {"thread_id": thread, "checkpoint_ns": namespace}}
        self._last: CheckpointTuple | None = None

    def read(self) -> bytes | None:
        return self._take(self._saver.get_tuple(self._place))

    def write(self, data: bytes) -> None:
        self._saver.put(*self._next(data))

    async def read_async(self) -> bytes | None:
        return self._take(await self._saver.aget_tuple(self._place))

    async def write_async(self, data: bytes) -> None:
        await self._saver.aput(*self._next(data))

    def _take(self, last: CheckpointTuple | None) -> bytes | None:
        self._last = last
        return None if last is None else bytes(last.checkpoint["channel_values"].get("sandbox", b""))

    def _next(self, data: bytes) -> tuple[Any, Any, Any, Any]:
        last, checkpoint = self._last, empty_checkpoint()
        version = self._saver.get_next_version(last.checkpoint["channel_versions"]["sandbox"] if last else None, None)
        checkpoint["channel_values"], checkpoint["channel_versions"] = {"sandbox": data}, {"sandbox": version}
        metadata: dict[str, Any] = {
            "source": "update",
            "step": last.metadata.get("step", 0) + 1 if last else 0,
            "parents": {},
        }
        return last.config if last else self._place, checkpoint, metadata, {"sandbox": version}


def _ask(round: Round, outcome: Outcome) -> Round:
    """Asks in the form of LangChain's HumanInTheLoopMiddleware, so that what shows those requests shows these."""
    if not round.call:
        raise Error("a call needs approval, and only a graph can be interrupted; give approve= a function")
    calls = outcome.calls()
    requests = [{"name": call["tool"], "args": call["args"]} for call in calls]
    reviews = [{"action_name": call["tool"], "allowed_decisions": ["approve", "reject"]} for call in calls]
    answer = interrupt({"action_requests": requests, "review_configs": reviews})
    if outcome.is_new:  # As in a replay of an old checkpoint. Nobody has seen these calls.
        answer = {"decisions": [{"type": "reject", "message": "the answer was for an earlier request"}] * len(calls)}
    given = answer.get("decisions") if isinstance(answer, Mapping) else [answer] * len(calls)
    if not isinstance(given, list) or len(given) != len(calls):
        given = [None] * len(calls)
    decisions = {call["id"]: _decision(item) for call, item in zip(calls, given, strict=True)}
    return round._replace(number=round.number + 1, decisions=decisions)


def _decision(answer: object) -> Decision:
    """LangGraph keeps an answer for good, so raising on a bad one would leave the thread stuck."""
    if isinstance(answer, bool):
        return Decision(answer)
    if isinstance(answer, Mapping) and answer.get("type") in ("approve", "reject"):
        return Decision(answer["type"] == "approve", reason=str(answer.get("message") or ""))
    return Decision(False, reason="the approver's answer was not understood")
