"""Signed tokens (PCAs) that bound what a sandbox may call, and until when. The format is Amla's, version 0.1."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from . import _cbor, _ed25519
from .capabilities.tool_call import TOOL_CALL_CAP_TYPE

__all__ = ["PCA", "EphemeralAuthority", "TestAuthority"]

_VERSION = [0, 1]
_FIELDS = ["version", "capabilities", "designated_executor", "expires_at", "issuer", "signature"]
_MAX_TOKEN_BYTES = 1 << 20


@dataclass
class PCA:
    """A signed token."""

    cbor_bytes: bytes = field(repr=False)

    def to_cbor(self) -> bytes:
        return self.cbor_bytes


@dataclass
class EphemeralAuthority:
    """An Ed25519 key that is kept only in memory, and signs tokens."""

    __test__ = False  # pytest would collect its alias.

    _private_key: bytes = field(default=b"", repr=False)
    _public_key: bytes = field(default=b"", repr=False)

    def __post_init__(self) -> None:
        self._private_key = self._private_key or os.urandom(32)
        self._public_key = _ed25519.public_key(self._private_key)

    @classmethod
    def from_seed(cls, seed: bytes) -> EphemeralAuthority:
        """The same seed always gives the same key."""
        if len(seed) != 32:
            raise ValueError("Seed must be exactly 32 bytes")
        return cls(bytes(seed))

    def public_key_bytes(self) -> bytes:
        return self._public_key

    def public_key_hex(self) -> str:
        """The form that `trusted_authorities` takes."""
        return f"ed25519:{self._public_key.hex()}"

    def create_pca(
        self,
        capabilities: list[str] | None = None,
        expires_in_secs: int = 3600,
        designated_executor: str | None = None,
    ) -> PCA:
        """Signs a token for patterns such as "tool_call:stripe/**". If they are left out, it is for every tool."""
        executor = self._public_key if designated_executor is None else parse_key(designated_executor)
        body = {
            "version": _VERSION,
            "capabilities": [
                {
                    "key": f"cap:{at}",
                    "type": TOOL_CALL_CAP_TYPE,
                    "data": _cbor.encode({"tool": tool, "constraints": []}),
                }
                for at, tool in enumerate(patterns_of(capabilities))
            ],
            "designated_executor": {"type": "pubkey", "value": [0, executor]},
            "expires_at": (datetime.now(UTC) + timedelta(seconds=expires_in_secs)).isoformat(timespec="seconds"),
            "issuer": self.public_key_hex(),
        }
        signature = _ed25519.sign(self._private_key, self._public_key, _cbor.encode(body))
        return PCA(_cbor.encode({**body, "signature": f"ed25519:{signature.hex()}"}))


TestAuthority = EphemeralAuthority


class Claims(NamedTuple):
    patterns: list[str]
    expires_at: datetime

    def has_expired(self) -> bool:
        return datetime.now(UTC) >= self.expires_at


def patterns_of(capabilities: list[str] | None) -> list[str]:
    if isinstance(capabilities, str):
        raise TypeError("capabilities must be a list of strings")
    return ["**"] if capabilities is None else [each.removeprefix("tool_call:") for each in capabilities]


def parse_key(text: str, size: int = 32) -> bytes:
    if not text.startswith("ed25519:"):
        raise ValueError(f"Unknown key algorithm in: {text}")
    if not re.fullmatch(f"ed25519:[0-9a-fA-F]{{{2 * size}}}", text):
        raise ValueError(f"Expected {size} bytes in hexadecimal in: {text}")
    return bytes.fromhex(text.removeprefix("ed25519:"))


def verify(token: bytes, trusted_keys: list[bytes]) -> Claims:
    """Gives what the token allows, or raises a ValueError that says what is wrong with it."""
    if len(token) > _MAX_TOKEN_BYTES:
        raise ValueError("it is over 1 MiB")
    try:
        body = _cbor.decode(token)
        if list(body) != _FIELDS or body["version"] != _VERSION:
            raise ValueError("its version or one of its fields is unknown")
        issuer, signature = parse_key(body["issuer"]), parse_key(body.pop("signature"), 64)
        if issuer not in trusted_keys:
            raise ValueError("its issuer is not trusted")
        if not _ed25519.verify(issuer, _cbor.encode(body), signature):
            raise ValueError("its signature is wrong")
        claims = Claims(
            [_pattern_in(each) for each in body["capabilities"]], datetime.fromisoformat(body["expires_at"])
        )
        if claims.has_expired():
            raise ValueError("it has expired")
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it is malformed") from None
    return claims


def _pattern_in(capability: Any) -> str:
    data = _cbor.decode(capability["data"])
    pattern = data["tool"]
    is_plain = isinstance(pattern, str) and data == {"tool": pattern, "constraints": []}
    if capability["type"] not in (TOOL_CALL_CAP_TYPE, "method") or not is_plain:
        raise ValueError("it has a capability that is more than a pattern of tools, which cannot be enforced")
    return str(pattern)
