"""Daytona, through version 2 of its SDK."""

from contextlib import closing

from daytona import Daytona
from daytona.v2 import Resources

from .job import UNLIMITED, Job

_START_SECONDS = 120


class DaytonaService:
    def __init__(self) -> None:
        self._client = Daytona()

    def create(self, job: Job) -> None:
        cpus, memory = (None if limit == UNLIMITED else limit for limit in (job.cpus, job.memory_mb))
        self._name = job.name
        self._sandbox = self._client.v2.create(
            job.image,
            name=job.name,
            resources=Resources(cpu=cpus, cpu_max=cpus, memory_mib=memory, memory_max_mib=memory),
            lifecycle_policy={"timeout_seconds": job.life_seconds, "on_timeout": "delete"},
            network_policy={"block_all": not job.network},
            persistent=False,
            wait_seconds=0,
        )

    def upload(self, local: str, remote: str) -> None:
        self._sandbox.wait(timeout=_START_SECONDS)
        self._sandbox.fs.upload_file(local, remote)

    def run(self, argv: list[str]) -> int:
        code = self._sandbox.exec(argv=argv).exit_code
        return -1 if code is None else int(code)

    def download(self, remote: str, local: str) -> None:
        self._sandbox.fs.download_file(remote, local)

    def delete(self) -> None:
        """If the reply to create() was lost, the sandbox is found by its name."""
        with closing(self._client):
            for sandbox in [self._sandbox] if hasattr(self, "_sandbox") else self._client.v2.find_by_name(self._name):
                sandbox.delete()
