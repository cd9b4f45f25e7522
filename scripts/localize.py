"""Makes local every symbol that a relocatable ELF file defines, except those that begin with a prefix.

A static library then offers only its public names, as a shared one does. This is objcopy --keep-global-symbol, which
the build cannot assume is installed.

usage: localize.py PREFIX FILE
"""

import struct
import sys
from array import array
from pathlib import Path
from typing import NamedTuple

SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
SYMTAB, RELA, GROUP, SYMTAB_SHNDX = 2, 4, 17, 18
UNDEFINED, COMMON = 0, 0xFFF2
TYPE_BITS = 0xF  # of a symbol's `info`; the others are its binding, and zero is local
WORDS_PER_RELOCATION, SYMBOL_WORD = 6, 3


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + self.size)


def read_sections(elf: bytearray) -> tuple[int, list[Section]]:
    """Returns where the table of sections begins, and its rows."""
    if elf[:6] != b"\x7fELF\x02\x01":
        sys.exit("localize.py: expected a 64-bit little-endian ELF file")
    (start,) = struct.unpack_from("<Q", elf, 0x28)
    count = struct.unpack_from("<H", elf, 0x3C)[0] or Section(*SECTION.unpack_from(elf, start)).size
    return start, [Section(*SECTION.unpack_from(elf, start + i * SECTION.size)) for i in range(count)]


def localize_symbols(elf: bytearray, table: Section, names: Section, prefix: bytes) -> tuple[list[int], int]:
    """Returns the symbols' old indexes in their new order, and how many are local. ELF wants those first."""
    symbols = []
    for name, info, other, section, value, size in SYMBOL.iter_unpack(elf[table.span]):
        if section not in (UNDEFINED, COMMON) and not elf.startswith(prefix, names.offset + name):
            info &= TYPE_BITS
        symbols.append((name, info, other, section, value, size))
    order = sorted(range(len(symbols)), key=lambda i: symbols[i][1] > TYPE_BITS)
    elf[table.span] = b"".join(SYMBOL.pack(*symbols[i]) for i in order)
    return order, sum(symbol[1] <= TYPE_BITS for symbol in symbols)


def localize(elf: bytearray, prefix: bytes) -> None:
    start, sections = read_sections(elf)
    (table,) = (section for section in sections if section.type == SYMTAB)
    order, local_count = localize_symbols(elf, table, sections[table.link], prefix)
    moved = {old: new for new, old in enumerate(order)}
    for index, section in enumerate(sections):
        if section.type in (SYMTAB, GROUP):
            info = local_count if section.type == SYMTAB else moved[section.info]
            SECTION.pack_into(elf, start + index * SECTION.size, *section._replace(info=info))
        elif section.type == RELA:
            words, symbols = array("I", elf[section.span]), slice(SYMBOL_WORD, None, WORDS_PER_RELOCATION)
            words[symbols] = array("I", map(moved.__getitem__, words[symbols]))
            elf[section.span] = words.tobytes()
        elif section.type == SYMTAB_SHNDX:
            words = array("I", elf[section.span])
            elf[section.span] = array("I", (words[i] for i in order)).tobytes()


def main(prefix: str, path: str) -> None:
    elf = bytearray(Path(path).read_bytes())
    localize(elf, prefix.encode())
    Path(path).write_bytes(elf)


if __name__ == "__main__":
    main(*sys.argv[1:])
