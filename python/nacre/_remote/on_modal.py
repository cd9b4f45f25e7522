"""Modal, through its SDK."""

from contextlib import suppress

import modal
from modal.exception import NotFoundError
from modal.stream_type import StreamType

from .job import UNLIMITED, Job

_APP = "nacre"


class ModalService:
    def __init__(self) -> None:
        self._app = modal.App.lookup(_APP, create_if_missing=True)

    def create(self, job: Job) -> None:
        self._name = job.name
        self._sandbox = modal.Sandbox.create(
            "sleep",
            str(job.life_seconds),
            app=self._app,
            name=job.name,
            image=modal.Image.from_registry(job.image).entrypoint([]),
            timeout=job.life_seconds,
            cpu=None if job.cpus == UNLIMITED else (job.cpus, job.cpus),
            memory=None if job.memory_mb == UNLIMITED else (job.memory_mb, job.memory_mb),
            block_network=not job.network,
        )

    def upload(self, local: str, remote: str) -> None:
        self._sandbox.filesystem.copy_from_local(local, remote)

    def run(self, argv: list[str]) -> int:
        return int(self._sandbox.exec(*argv, stdout=StreamType.DEVNULL, stderr=StreamType.DEVNULL).wait())

    def download(self, remote: str, local: str) -> None:
        self._sandbox.filesystem.copy_to_local(remote, local)

    def delete(self) -> None:
        """If the reply to create() was lost, the sandbox is found by its name."""
        with suppress(NotFoundError):
            sandbox = self._sandbox if hasattr(self, "_sandbox") else modal.Sandbox.from_name(_APP, self._name)
            sandbox.terminate(wait=True)
