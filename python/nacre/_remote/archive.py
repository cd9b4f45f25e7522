"""The archives that go out and come back. The second was made where the program ran, so nothing in it is trusted."""

import os
import shutil
import tarfile
from pathlib import Path

from .job import Job, RemoteError

REPORTS = ("status", "stdout", "stderr")
_LONGEST_STATUS = 16


def pack(path: str) -> None:
    def disown(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name in ("start", "stdin", "workspace"):
            archive.add(name, filter=disown)


class _Unpacker:
    """Makes each name anew, in a folder that it made itself, so that nothing is written through a link."""

    def __init__(self, top: Path, job: Job) -> None:
        self._top = top
        self._job = job
        self._folders: dict[str, int] = {}
        self._sizes: dict[str, int] = {}
        self._count = self._bytes = 0

    def _charge(self, size: int) -> None:
        self._count += 1
        self._bytes += size
        if self._count > self._job.file_count:
            raise RemoteError(f"the workspace has more than {self._job.file_count} entries (limit file_count)")
        if size < 0 or self._bytes > self._job.files_bytes:
            raise RemoteError(f"the workspace has more than {self._job.files_bytes >> 20} MiB (limit files_mb)")

    def add(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        if member.name == "workspace" and member.isdir():
            self._folders[member.name] = 0o700
            return
        parent, _, last = member.name.rpartition("/")
        is_hard_link_astray = member.islnk() and member.linkname not in self._sizes
        if parent not in self._folders or last in ("", ".", "..") or is_hard_link_astray:
            raise RemoteError(f"the files that came back have a path outside the workspace, {member.name[:160]!r}")
        name = member.name.removeprefix("workspace/")
        size = self._sizes[member.linkname] if member.islnk() else member.size
        self._charge(size)
        if member.isdir():
            (self._top / name).mkdir()
            self._folders[member.name] = member.mode
        elif member.issym():
            (self._top / name).symlink_to(member.linkname)
        elif member.isreg() or member.islnk():
            self._add_file(self._top / name, archive, member)
            self._sizes[member.name] = size
        else:
            raise RemoteError(f'"{name[:160]}" is a pipe, socket or device, which a workspace cannot hold')

    def _add_file(self, path: Path, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        if member.islnk():
            os.link(self._top / member.linkname.removeprefix("workspace/"), path)
            return
        source = archive.extractfile(member)
        assert source
        with path.open("xb") as file:
            shutil.copyfileobj(source, file)
        os.utime(path, (member.mtime, member.mtime))
        path.chmod(member.mode & 0o777)

    def finish(self) -> None:
        if self._folders.pop("workspace", None) is None:
            raise RemoteError("the program removed or replaced the workspace itself")
        for name, mode in reversed(self._folders.items()):
            (self._top / name.removeprefix("workspace/")).chmod(mode & 0o777)


def unpack(path: str, top: Path, job: Job, preamble: int) -> dict[str, bytes]:
    """Puts the workspace in a new folder, and gives the reports. After a timeout, only they are of use."""
    top.mkdir()
    unpacker = _Unpacker(top, job)
    reports: dict[str, bytes] = {}
    room = job.output_bytes + preamble
    with tarfile.open(path, "r|") as archive:
        for member in archive:
            if member.name not in REPORTS:
                unpacker.add(archive, member)
                continue
            source = archive.extractfile(member) if member.isreg() else None
            if source is None or member.name in reports:
                raise tarfile.ReadError(f"{member.name} is not one file")
            if member.name != "status" and (room := room - member.size) < 0:
                raise RemoteError(
                    f"the program wrote more than {job.output_bytes} bytes (output_bytes); have it write a file"
                )
            reports[member.name] = source.read(_LONGEST_STATUS if member.name == "status" else member.size)
            if len(reports) == len(REPORTS) and reports["status"].strip() == b"timeout":
                return reports
    if len(reports) < len(REPORTS):
        raise tarfile.ReadError("the program's reports are missing")
    unpacker.finish()
    return reports
