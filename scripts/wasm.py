"""Just enough of the WebAssembly binary format to rewrite a guest. Whatever is not listed here is refused."""

from collections.abc import Iterator
from dataclasses import dataclass

MAGIC = b"\0asm\1\0\0\0"
CUSTOM, IMPORT, TABLE, MEMORY, GLOBAL, START, CODE, DATA, DATA_COUNT = 0, 2, 4, 5, 6, 8, 10, 11, 12
BLOCK, LOOP, IF, END, BR_TABLE, CALL, CALL_INDIRECT, I32_CONST = 0x02, 0x03, 0x04, 0x0B, 0x0E, 0x10, 0x11, 0x41
MEMORY_COPY, MEMORY_FILL = 0xFC0A, 0xFC0B

# How many LEB128 numbers follow each opcode. Instructions that change a table, tail calls, exceptions,
# threads and SIMD are absent: the engine does not reset, meter or compile them.
NUMBERS_AFTER = {
    **dict.fromkeys([0x00, 0x01, 0x05, END, 0x0F, 0x1A, 0x1B, *range(0x45, 0xC5), *range(0xFC00, 0xFC08)], 0),
    **dict.fromkeys([BLOCK, LOOP, IF, 0x0C, 0x0D, CALL, *range(0x20, 0x25), 0x3F, 0x40, I32_CONST, 0x42], 1),
    **dict.fromkeys([CALL_INDIRECT, *range(0x28, 0x3F), MEMORY_COPY], 2),
    MEMORY_FILL: 1,
}
FLOAT_BYTES = {0x43: 4, 0x44: 8}


class UnsupportedError(Exception):
    """The module uses something that the engine could not confine."""


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def more(self) -> bool:
        return self.at < len(self.data)

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def sized(self) -> bytes:
        return self.take(self.number())

    def constant(self) -> int:
        """Read an initialiser that is one non-negative i32.const."""
        opcode, value, end = self.byte(), self.number(), self.byte()
        if (opcode, end) != (I32_CONST, END):
            raise UnsupportedError("an initialiser is not a constant")
        return value


@dataclass(slots=True)
class Instruction:
    opcode: int
    operand: int  # the first immediate; for br_table, the number of targets
    code: bytes


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def sections(module: bytes) -> Iterator[tuple[int, bytes]]:
    reader = Reader(module)
    if reader.take(len(MAGIC)) != MAGIC:
        raise UnsupportedError("not a WebAssembly module")
    while reader.more():
        yield reader.byte(), reader.sized()


def instructions(reader: Reader) -> Iterator[Instruction]:
    while reader.more():
        start = reader.at
        opcode, operand = reader.byte(), 0
        if opcode == 0xFC:
            opcode = 0xFC00 + reader.number()
        if opcode in NUMBERS_AFTER:
            operands = [reader.number() for _ in range(NUMBERS_AFTER[opcode])]
            operand = operands[0] if operands else 0
        elif opcode == BR_TABLE:
            operand = reader.number()
            for _ in range(operand + 1):
                reader.number()
        elif opcode in FLOAT_BYTES:
            reader.take(FLOAT_BYTES[opcode])
        else:
            raise UnsupportedError(f"instruction {opcode:#x} is not allowed in a guest")
        yield Instruction(opcode, operand, reader.data[start : reader.at])
