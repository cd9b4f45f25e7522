"""Turn IANA's compiled time zones (RFC 8536) into the assets that guest/time/zone.c reads.

usage: zones.py ZONEINFO_FOLDER OUT_FOLDER
An alias is "=" and the name of its zone. A zone is its POSIX rule for the times after its last change and a NUL; its
periods, each an offset, whether it is daylight time, an abbreviation and a NUL; and its changes, each a distance from
the one before and the index of a period. Lists begin with their length. Numbers are signed LEB128.
"""

import shutil
import struct
import sys
from pathlib import Path

HEADER = struct.Struct(">20x6I")
QUARTER_HOUR = 900


def number(value: int) -> bytes:
    low, rest = value & 0x7F, value >> 7
    return bytes([low]) if rest == -(low >> 6) else bytes([low | 0x80]) + number(rest)


def distance(seconds: int) -> bytes:
    """Nearly all are whole quarters of an hour, which the lowest bit says."""
    return number(seconds * 2 if seconds % QUARTER_HOUR else seconds // QUARTER_HOUR * 2 + 1)


def compact(data: bytes) -> bytes:
    universal, standard, leaps, changes, periods, letters = HEADER.unpack_from(data)
    data = data[HEADER.size + changes * 5 + periods * 6 + letters + leaps * 8 + standard + universal :]
    changes, periods = HEADER.unpack_from(data)[3:5]
    periods_at = HEADER.size + changes * 9
    names = data[periods_at + periods * 6 :]
    out = data.split(b"\n")[-2] + b"\0" + number(periods)
    for offset, is_dst, name_at in struct.iter_unpack(">iBB", data[periods_at : periods_at + periods * 6]):
        out += number(offset) + number(is_dst) + names[name_at:].partition(b"\0")[0] + b"\0"
    out += number(changes)
    times = struct.unpack_from(f">{changes}q", data, HEADER.size)
    for before, time, period in zip((0, *times), times, data[periods_at - changes : periods_at], strict=False):
        out += distance(time - before) + number(period)
    return out


def main(source: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    first_name: dict[bytes, str] = {}
    for path in sorted(source.rglob("*")):
        data = path.read_bytes() if path.is_file() else b""
        if not data.startswith(b"TZif"):
            continue
        name = path.relative_to(source).as_posix()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        same = first_name.setdefault(data, name)
        (folder / name).write_bytes(compact(data) if same == name else f"={same}".encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
