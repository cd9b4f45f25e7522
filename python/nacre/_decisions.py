"""What an approver is asked, and what it may answer."""

from __future__ import annotations

import math
import sys
import time

from ._config import to_json
from ._native import ConfigError
from ._result import _Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from datetime import datetime, timedelta
    from typing import Any, Literal

    Scope = Literal["once", "run", "always"]

SCOPES = ("once", "run", "always")
_LONGEST_MS = 2**62


class ApprovalRequest(_Record):
    """A call that a guard asks about. `args` is what the handler would get, and `fingerprint` their SHA-256."""

    def __init__(self, id: int, tool: str, args: dict[str, Any], fingerprint: str) -> None:
        self.id = id
        self.tool = tool
        self.args = args
        self.fingerprint = fingerprint

    def __hash__(self) -> int:
        return hash((self.id, self.fingerprint))


class Decision(_Record):
    """An approver's answer, when True or False does not say enough.

    Args:
        approved: True or False.
        scope: How long it holds: "once", "run" or "always". By default "once", or with `where` or `expiry` "run".
        where: Which later calls of the same tool it covers. If left out, only this exact call.
        expiry: When it stops holding: seconds from the answer, a timedelta or a datetime.
        reason: Why. The script sees the reason for a rejection.
    """

    def __init__(
        self,
        approved: bool = True,
        *,
        scope: Scope | None = None,
        where: Mapping[str, Any] | None = None,
        expiry: float | timedelta | datetime | None = None,
        reason: str = "",
    ) -> None:
        lasts = where is not None or expiry is not None
        self.approved = approved
        self.scope: Scope = ("run" if lasts else "once") if scope is None else scope
        self.where = where
        self.expiry = expiry
        self.reason = reason
        self._encode()

    def __bool__(self) -> bool:
        return self.approved

    def _encode(self) -> tuple[int, int, bytes, int, bytes]:
        """Gives the fields of nacre_decision."""
        if not isinstance(self.approved, bool) or not isinstance(self.reason, str):
            raise ConfigError("a Decision's approved must be True or False, and its reason a str")
        if self.scope not in SCOPES:
            raise ConfigError('a Decision\'s scope must be "once", "run" or "always"; put conditions in where=')
        if self.scope == "once" and (self.where is not None or self.expiry is not None):
            raise ConfigError('a Decision with where or expiry needs the scope "run" or "always"')
        where = b"" if self.where is None else to_json(self.where, "a Decision's where")
        reason = self.reason.encode(errors="replace")
        expiry_ms = 0 if self.expiry is None else _milliseconds(self.expiry)
        if self.expiry is not None and expiry_ms <= 0:  # It has expired already, so it answers this call alone.
            return self.approved, 0, b"", 0, reason
        return self.approved, SCOPES.index(self.scope), where, expiry_ms, reason


def _milliseconds(expiry: Any) -> int:
    dates = sys.modules.get("datetime")
    if dates and isinstance(expiry, dates.datetime):
        expiry = expiry.timestamp() - time.time()
    elif dates and isinstance(expiry, dates.timedelta):
        expiry = expiry.total_seconds()
    if isinstance(expiry, bool) or not isinstance(expiry, int | float) or not math.isfinite(expiry):
        raise ConfigError("a Decision's expiry must be seconds, a timedelta or a datetime")
    return min(int(expiry * 1000), _LONGEST_MS)
