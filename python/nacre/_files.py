"""A sandbox's files as a mapping."""

from __future__ import annotations

import os
from collections.abc import Iterator, MutableMapping

from ._native import Box, ConfigError
from ._values import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._values import Data


class Files(MutableMapping[str, bytes]):
    """Paths start at /workspace unless they are absolute. Iteration gives the regular files beneath /workspace."""

    __slots__ = ("_box",)

    def __init__(self, box: Box) -> None:
        self._box = box

    def __getitem__(self, path: str | os.PathLike[str]) -> bytes:
        try:
            data = self._box.read_file(encode_path(path))
        except ConfigError as problem:  # A folder, or no path at all, is not in the mapping.
            raise KeyError(path) from problem
        if data is None:
            raise KeyError(path)
        return data

    def __setitem__(self, path: str | os.PathLike[str], data: Data) -> None:
        self._box.write_file(encode_path(path), to_bytes(data, f"the file {path!r}"))

    def __delitem__(self, path: str | os.PathLike[str]) -> None:
        if not self._box.remove_file(encode_path(path)):
            raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._list().decode(errors="surrogateescape").split("\0")[:-1])

    def __len__(self) -> int:
        return self._list().count(0)

    def __repr__(self) -> str:
        return f"<files {list(self)!r}>"

    def clear(self) -> None:
        for path in self:
            del self[path]

    def _list(self) -> bytes:
        return self._box.list_files(b"/workspace") or b""


def encode_path(path: object) -> bytes:
    return to_bytes(os.fspath(path) if isinstance(path, os.PathLike) else path, "a path")
