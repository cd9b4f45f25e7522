"""A sandbox for each conversation, kept as a save between runs, so that any process can take the next turn.

A script runs in rounds: the first starts it, and each later one resumes it with answers. A framework may ask for a
round again, as LangGraph does after an interrupt. It then gets the outcome that was kept, and nothing runs twice.
"""

import asyncio
import json
import threading
import weakref
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ._decisions import Decision
from ._native import Error, decode, encode
from ._result import Result
from ._sandbox import Sandbox
from ._scripts import Script

_VERSION = 1
_POLL_SECONDS = 0.005
_BUSY = "Nothing ran: another script of the same message needed approval. Send this one again."
_STALE = "The script did not go on: a later script has replaced it."
_INTERRUPTED = "The script was interrupted. Calls that it had made may have taken effect."


class Store(Protocol):
    """Holds one conversation's record."""

    def read(self) -> bytes | None: ...
    def write(self, data: bytes) -> None: ...
    async def read_async(self) -> bytes | None: ...
    async def write_async(self, data: bytes) -> None: ...


class MappingStore:
    _lock = threading.Lock()  # A shelf is not safe across threads.

    def __init__(self, saves: MutableMapping[str, bytes], conversation: str) -> None:
        self._saves = saves
        self._conversation = conversation

    def read(self) -> bytes | None:
        with self._lock:
            return self._saves.get(self._conversation)

    def write(self, data: bytes) -> None:
        with self._lock:
            self._saves[self._conversation] = data

    async def read_async(self) -> bytes | None:
        return self.read()

    async def write_async(self, data: bytes) -> None:
        self.write(data)


class Outcome(NamedTuple):
    text: str
    is_error: bool = True
    pending: str = ""  # As JSON.
    is_new: bool = False

    @classmethod
    def of(cls, result: Result) -> "Outcome":
        calls = [{"id": call.id, "tool": call.tool, "args": call.args} for call in result.pending]
        return cls(result.text(), not result.ok, encode(calls).decode() if calls else "", True)

    def calls(self) -> list[dict[str, Any]]:
        return list(decode(self.pending.encode()))


class Round(NamedTuple):
    conversation: str
    store: Store
    step: str  # The same for the calls of one message of the model's.
    call: str
    script: Script
    number: int = 0
    decisions: Mapping[int, Decision] = {}

    def key(self, back: int = 0) -> str:
        return f"{self.call}/{self.number - back}"


@dataclass
class _Record:
    """Stored as a line of JSON, and then the save."""

    step: str = ""
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # Of that step.
    save: bytes = b""

    @classmethod
    def parse(cls, data: bytes | None) -> "_Record":
        if data is None:
            return cls()
        try:
            head, _, save = data.partition(b"\n")
            fields = json.loads(head)
            if fields["version"] == _VERSION and save:
                return cls(fields["step"], {key: Outcome(*row) for key, row in fields["outcomes"].items()}, save)
        except (ValueError, TypeError, KeyError, AttributeError):
            pass
        raise Error("this thread's saved sandbox is damaged or from a later Nacre; delete it, or use a new thread")

    def to_bytes(self) -> bytes:
        outcomes = {key: outcome[:3] for key, outcome in self.outcomes.items()}
        return json.dumps({"version": _VERSION, "step": self.step, "outcomes": outcomes}).encode() + b"\n" + self.save

    def recall(self, round: Round) -> Outcome | None:
        """Gives None if the round is to be run."""
        known = self.outcomes if self.step == round.step else {}
        if round.key() in known:
            return known[round.key()]
        if round.number:
            return None if round.key(back=1) in known else Outcome(_STALE)
        # Even once it has its answer: a framework that matches answers to questions by their order could mix up two.
        return Outcome(_BUSY) if any(outcome.pending for outcome in known.values()) else None


class Conversations:
    def __init__(self, options: dict[str, Any], key: str | bytes | None, claim: Any) -> None:
        # They are read for each run, and a generator would be empty after the first.
        self._options: dict[str, Any] = {
            name: list(item) if isinstance(item, Iterator) else item for name, item in options.items()
        }
        self._key, self._claim = key, claim
        self._locks: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
        self._locks_lock = threading.Lock()
        with self.new_sandbox() as box:  # A wrong option is to raise now, and not in some later run.
            self._load(box.save(key)).close()

    def new_sandbox(self) -> Sandbox:
        return Sandbox(**self._options)

    def play(self, round: Round) -> Outcome:
        with self._lock_of(round):
            record = _Record.parse(round.store.read())
            if outcome := record.recall(round):
                return outcome
            with self._open(record, round) as box:
                try:
                    outcome = Outcome.of(box.resume(round.decisions) if round.number else round.script.run(box))
                finally:
                    if self._update(record, round, box, outcome):
                        round.store.write(record.to_bytes())
            return record.outcomes[round.key()]

    async def play_async(self, round: Round) -> Outcome:
        lock = self._lock_of(round)
        while not lock.acquire(blocking=False):  # Its holder may be on any thread or loop.
            await asyncio.sleep(_POLL_SECONDS)
        try:
            record = _Record.parse(await round.store.read_async())
            if outcome := record.recall(round):
                return outcome
            with self._open(record, round) as box:
                try:
                    run = box.resume_async(round.decisions) if round.number else round.script.run_async(box)
                    outcome = Outcome.of(await run)
                finally:
                    if self._update(record, round, box, outcome):
                        await asyncio.shield(round.store.write_async(record.to_bytes()))
            return record.outcomes[round.key()]
        finally:
            lock.release()

    def _lock_of(self, round: Round) -> threading.Lock:
        with self._locks_lock:
            return self._locks.setdefault(round.conversation, threading.Lock())

    def _load(self, save: bytes) -> Sandbox:
        options = {name: item for name, item in self._options.items() if name != "files"}
        return Sandbox.load(save, self._key, claim=self._claim, **options)

    def _open(self, record: _Record, round: Round) -> Sandbox:
        box = self._load(record.save) if record.save else self.new_sandbox()
        if box.pending and not round.number:
            box.cancel()  # The conversation has gone on without an answer.
        return box

    def _update(self, record: _Record, round: Round, box: Sandbox, outcome: Outcome | None) -> bool:
        """There is no outcome if the run raised. What it had spent by then stays spent."""
        if outcome is None:
            if round.number and {call.id for call in box.pending} == round.decisions.keys():
                return False  # The resume was refused, and nothing has changed.
            box.cancel()
            outcome = Outcome(_INTERRUPTED)
        try:
            record.save = box.save(self._key)
        except Error as problem:
            if not outcome.pending:
                raise
            box.cancel()
            outcome = Outcome(f"{_INTERRUPTED} It could not wait for approval: {problem}")
            record.save = box.save(self._key)
        record.outcomes = {**(record.outcomes if record.step == round.step else {}), round.key(): outcome}
        record.step = round.step
        return True
