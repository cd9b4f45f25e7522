"""A log of the commands that a sandbox ran and the calls that they made."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO

if TYPE_CHECKING:
    from .runtime.wasm import Runtime

# Past this, the oldest tenth leaves memory. The file keeps them all.
MAX_ENTRIES = 100_000


@dataclass
class AuditConfig:
    """Where entries go and what they are labelled with.

    Attributes:
        output_path: A JSON Lines file to append to.
        capture_binary: Record content too: the start of each command, and its output as a file in `binary_dir`.
        custom_enricher: Gets each entry's data, and gives the data to keep.
    """

    output_path: Path | None = None
    agent_id: str | None = None
    trace_id: str | None = None
    capture_binary: bool = False
    binary_dir: Path | None = None
    custom_enricher: Callable[[dict[str, Any]], dict[str, Any]] | None = None


@dataclass
class AuditEntry:
    """One event. `data` has the fields of its type."""

    type: str
    session_id: str
    timestamp: datetime
    data: dict[str, Any]
    agent_id: str | None = None
    trace_id: str | None = None
    turn_id: int | None = None
    binary_path: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        """One flat object, without the labels that are not set."""
        labels = {"agent_id": self.agent_id, "trace_id": self.trace_id, "turn_id": self.turn_id}
        labels["binary_path"] = None if self.binary_path is None else str(self.binary_path)
        head = {"type": self.type, "session_id": self.session_id, "timestamp": self.timestamp.isoformat()}
        return {**head, **self.data, **{key: value for key, value in labels.items() if value is not None}}

    def to_jsonl(self) -> str:
        return json.dumps(self.to_dict(), default=str)


class AuditCollector:
    """Keeps entries in memory, and in the configured file."""

    def __init__(self, config: AuditConfig | None = None) -> None:
        self._config = config or AuditConfig()
        self._entries: list[AuditEntry] = []
        self._file: TextIO | None = None
        self._turn_id = 0
        if self._config.binary_dir is not None:
            Path(self._config.binary_dir).mkdir(parents=True, exist_ok=True)
        if self._config.output_path is not None:
            self._file = open(self._config.output_path, "a", encoding="utf-8", opener=_open_privately)  # noqa: SIM115

    @property
    def entries(self) -> list[AuditEntry]:
        return self._entries

    @property
    def turn_id(self) -> int:
        return self._turn_id

    def new_turn(self) -> None:
        """Gives later entries the next turn's number."""
        self._turn_id += 1

    def drain_from_runtime(self, runtime: Runtime) -> list[AuditEntry]:
        """Takes the runtime's new records, labels and keeps them, and gives them."""
        entries = []
        for line in (runtime._drain_audit_buffer() or "").splitlines():
            try:
                record = json.loads(line)
            except ValueError:
                continue
            entries.append(self._label(record))
        self.add_entries(entries)
        return entries

    def _label(self, record: dict[str, Any]) -> AuditEntry:
        config = self._config
        try:
            timestamp = datetime.fromisoformat(record.get("timestamp", ""))
        except ValueError:
            timestamp = datetime.now(UTC)
        kind, session = record.get("type", "unknown"), record.get("session_id", "")
        path = Path(record.pop("binary_path")) if "binary_path" in record else None
        data = config.custom_enricher(record) if config.custom_enricher else record
        return AuditEntry(kind, session, timestamp, data, config.agent_id, config.trace_id, self._turn_id, path)

    def add_entry(self, entry: AuditEntry, *, write_to_file: bool = True) -> None:
        self.add_entries([entry], write_to_file=write_to_file)

    def add_entries(self, entries: list[AuditEntry], *, write_to_file: bool = True) -> None:
        self._entries.extend(entries)
        if len(self._entries) > MAX_ENTRIES:
            del self._entries[: -(MAX_ENTRIES * 9 // 10)]
        if write_to_file and self._file:
            self._file.write("".join(f"{entry.to_jsonl()}\n" for entry in entries))
            self._file.flush()

    def get_entries(self, entry_type: str | None = None, since: datetime | None = None) -> Iterator[AuditEntry]:
        """The entries of that type, from that time on."""
        for entry in tuple(self._entries):
            if entry_type in (None, entry.type) and (since is None or entry.timestamp >= since):
                yield entry

    def capture_binary(self, content_hash: str, data: bytes) -> Path | None:
        """Writes HASH.bin in `binary_dir`, if there is one, and gives its path."""
        if self._config.binary_dir is None:
            return None
        if not re.fullmatch(r"[^/\0]+", content_hash):
            raise ValueError(f"{content_hash!r} cannot be a file's name")
        path = Path(self._config.binary_dir) / f"{content_hash}.bin"
        with open(path, "wb", opener=_open_privately) as file:
            file.write(data)
        return path

    def clear(self) -> None:
        """Forgets the entries in memory. The file stays as it is."""
        self._entries.clear()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def __len__(self) -> int:
        return len(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
