"""The tables that guest/intl/collate.c reads, from Unicode's default collation table and a few of CLDR's tailorings.

All are little-endian 32-bit words. An element has its primary weight in the top 16 bits, then 9 of secondary, 5 of
tertiary, a zero, and a bit for spaces and punctuation. order/N has a word for each character from N * 256: an element,
all ones for a character that sorts last by its code, or the place (top 16 bits) and count (from bit 2) of several
elements further on, with bit 1 set. tailoring/N has pairs of a character and an element, in order.
"""

import re
import struct
import unicodedata
from collections.abc import Iterator
from pathlib import Path

Element = tuple[float, int, int]
Order = dict[str, list[Element]]

IMPLICIT = 0xFB00
PLAIN, ACCENTED, SMALL, CAPITAL = 0x20, 0x1F0, 2, 8


def read_default(path: Path) -> tuple[Order, set[float]]:
    """Returns the order, and the primary weights of spaces and punctuation. The historic scripts are left out."""
    order: Order = {}
    punctuation: set[float] = set()
    for found in re.finditer(r"^([0-9A-F]+) *; (\S+)", path.read_text(), flags=re.MULTILINE):
        code = int(found[1], 16)
        elements: list[Element] = [
            (int(a, 16), int(b, 16), int(c, 16)) for a, b, c in re.findall(r"[.*](\w+)\.(\w+)\.(\w+)", found[2])
        ]
        if (code < 0x10000 or 0x1D400 <= code < 0x1D800 or 0x1F000 <= code < 0x20000) and all(
            primary < IMPLICIT or primary == 0xFFFD for primary, _, _ in elements
        ):
            order[chr(code)] = elements
            if found[2][1] == "*" and len(elements) == 1 and is_punctuation(chr(code)):
                punctuation.add(elements[0][0])
    return order, punctuation


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PZC" and unicodedata.category(character) != "Cn"


def letters(order: Order, anchor: str, groups: list[str]) -> Order:
    """Each group is a new letter just before the anchor, and its accented forms."""
    table: Order = {}
    for index, group in enumerate(groups):
        primary = order[anchor][0][0] - 0.9 + index / 10
        for rank, letter in enumerate(group):
            for form, case in ((letter, SMALL), (letter.upper(), CAPITAL)):
                table[form] = [(primary, PLAIN, case)] + [(0, ACCENTED + rank, SMALL)] * bool(rank)
    return table


def spelled(order: Order, spellings: dict[str, str]) -> Order:
    """Each letter sorts as an accented form of its spelling."""
    return {
        form: [element for part in text for element in order[part]] + [(0, ACCENTED + rank, SMALL)]
        for rank, (letter, spelling) in enumerate(spellings.items())
        for form, text in ((letter, spelling), (letter.upper(), spelling.capitalize()))
    }


def japanese(order: Order) -> Order:
    """Katakana equal hiragana, and the kanji of JIS X 0208 come in its order."""
    table = {chr(code + 0x60): order[chr(code)] for code in range(0x3041, 0x3097)}
    for index in range(69 * 94):
        if kanji := bytes([0xB0 + index // 94, 0xA1 + index % 94]).decode("euc_jp", errors="ignore"):
            table[kanji] = [(IMPLICIT + index / 100, PLAIN, SMALL)]
    return table


def tailorings(order: Order) -> list[Order]:
    """In the order of guest/js/lib/intl/collator.js."""
    swedish = letters(order, "ǀ", ["å", "äæę", "öøőœô"]) | spelled(order, {"ü": "y", "ű": "y", "đ": "d", "ð": "d"})
    phone_book = spelled(order, {"ä": "ae", "ö": "oe", "ü": "ue"})
    return [letters(order, "ŋ", ["ñ"]), swedish, japanese(order), phone_book]


def tables(path: Path) -> Iterator[tuple[str, bytes]]:
    order, punctuation = read_default(path)
    tailored = tailorings(order)
    primaries = {element[0] for table in (order, *tailored) for elements in table.values() for element in elements}
    ranks = {primary: rank for rank, primary in enumerate(sorted(primaries))}

    def word(element: Element) -> int:
        return ranks[element[0]] << 16 | element[1] << 7 | element[2] << 2 | (element[0] in punctuation)

    for page in sorted({ord(character) >> 8 for character in order}):
        words = [0xFFFFFFFF] * 256
        for index in range(256):
            elements = order.get(chr(page << 8 | index), [])
            if len(elements) == 1:
                words[index] = word(elements[0])
            elif elements:
                words[index] = len(words) << 16 | len(elements) << 2 | 2
                words += map(word, elements)
        yield f"order/{page}", struct.pack(f"<{len(words)}I", *words)
    for number, table in enumerate(tailored, 1):
        pairs = [(ord(character), word(element)) for character in sorted(table) for element in table[character]]
        yield f"tailoring/{number}", b"".join(struct.pack("<2I", *pair) for pair in pairs)
