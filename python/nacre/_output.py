"""Output as it is written."""

from __future__ import annotations

import codecs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Stream = Literal["stdout", "stderr"]


class Output(str):
    """A piece of output, in whole characters. `stream` is "stdout" or "stderr"."""

    stream: Stream


class OutputDecoder:
    """Holds back the start of a character until the rest of it is written."""

    def __init__(self) -> None:
        self._held: dict[Stream, bytes] = {"stdout": b"", "stderr": b""}

    def feed(self, stream: Stream, data: bytes, is_last: bool = False) -> list[Output]:
        data = self._held[stream] + data
        text, used = codecs.utf_8_decode(data, "replace", is_last)
        self._held[stream] = data[used:]
        piece = Output(text)
        piece.stream = stream
        return [piece] if piece else []

    def finish(self) -> list[Output]:
        return self.feed("stdout", b"", True) + self.feed("stderr", b"", True)
