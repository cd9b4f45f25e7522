"""A runtime's audit records, until a collector takes them."""

from __future__ import annotations

import json
import re
from collections import deque
from datetime import UTC, datetime
from hashlib import sha256
from itertools import count
from typing import Any

from ..._result import Result
from ..audit import AuditCollector

_KEPT = 16_384
_PROGRAM = re.compile(r"\s*([a-z][a-z0-9_-]{0,15})(?:\s|$)")
_runtime_ids = count(1)


class Log:
    def __init__(self) -> None:
        self.runtime_id = next(_runtime_ids)
        self.capture: AuditCollector | None = None  # Set if content is to be recorded.
        self._handles = count(1)
        self._records: deque[dict[str, Any]] = deque(maxlen=_KEPT)

    def take(self) -> str:
        return "".join(f"{json.dumps(self._records.popleft())}\n" for _ in range(len(self._records)))

    def begin(self, command: str) -> int:
        """Gives the command's handle."""
        handle, program = next(self._handles), _PROGRAM.match(command)
        preview = command[:256] if self.capture is not None else program[1] if program else ""
        digest = _digest(command.encode(errors="replace"))
        self._add("command_create", handle, command_preview=preview, command_hash=digest)
        return handle

    def call(self, handle: int, tool: str | None, params: object, error: str | None) -> None:
        digest = _digest(json.dumps(params, sort_keys=True, default=repr).encode())
        self._add("tool_call", handle, tool=tool, params_hash=digest, success=error is None, error=error)

    def end(self, handle: int, result: Result) -> None:
        for stream, data in ("stdout", result.stdout_bytes), ("stderr", result.stderr_bytes):
            if data and self.capture is not None:
                digest = _digest(data)
                path = self.capture.capture_binary(digest, data)
                kept = {"binary_path": str(path)} if path else {}
                self._add("stream_chunk", handle, stream=stream, size_bytes=len(data), content_hash=digest, **kept)
        self._add("command_exit", handle, exit_code=result.exit_code, duration_nanos=int(result.usage.wall_ms * 1e6))

    def _add(self, kind: str, handle: int, **fields: object) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        head = {"type": kind, "session_id": f"rt-{self.runtime_id}", "timestamp": now}
        self._records.append({**head, "runtime_id": self.runtime_id, "command_handle": handle, **fields})


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]
