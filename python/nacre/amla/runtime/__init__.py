"""The layer beneath Sandbox, which runs shell lines under a token."""

from .wasm import Runtime, RuntimeConfig, RuntimeError, RuntimeStatus

__all__ = ["Runtime", "RuntimeConfig", "RuntimeError", "RuntimeStatus"]
