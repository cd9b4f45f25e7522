"""What the host library asks for, and what a service must do for it."""

from dataclasses import dataclass
from typing import Protocol

UNLIMITED = 2**63 - 1
_TRANSFER_SECONDS = 600
_LONGEST_LIFE_SECONDS = 24 * 3600


class RemoteError(Exception):
    """Its message is fit for the script to see."""


@dataclass(frozen=True)
class Job:
    name: str
    image: str
    network: bool
    timeout_ms: int
    output_bytes: int
    memory_mb: int
    cpus: int
    files_bytes: int
    file_count: int

    @property
    def life_seconds(self) -> int:
        """When the service should delete the sandbox by itself, in case this process is killed."""
        return min(self.timeout_ms // 1000 + _TRANSFER_SECONDS, _LONGEST_LIFE_SECONDS)


class Service(Protocol):
    def create(self, job: Job) -> None: ...

    def upload(self, local: str, remote: str) -> None: ...

    def run(self, argv: list[str]) -> int:
        """Gives the exit code."""

    def download(self, remote: str, local: str) -> None: ...

    def delete(self) -> None:
        """Follows create(), even one that failed."""
