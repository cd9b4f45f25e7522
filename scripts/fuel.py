"""The fuel pass: rewrite a guest so that it cannot run for long, or recurse deeply, without meeting the engine.

- Each function that calls another begins with `nacre.enter`, which burns fuel and checks the native stack.
- Each loop begins with `nacre.tick`, which burns fuel.
- memory.copy and memory.fill become calls, which the engine charges by size and can interrupt.

An interpreter's dispatch loop is the one exception. A function that calls `nacre.jump` promises to do so wherever
its program counter, a local that no write to memory can reach, moves other than forward. The loops around its
opcode switch are then left alone.

The pass also takes the data out of the module: the engine starts every memory from an image instead.
"""

from dataclasses import dataclass

import wasm
from wasm import Instruction, Reader, UnsupportedError

IMPORTS = {"enter", "tick", "jump", "copy", "fill", "stack_left", "syscall"}
DISPATCH_TARGETS = 200
MUTABLE_I32 = b"\x7f\x01"


@dataclass
class Metered:
    module: bytes
    stack_size: int  # the guest's C stack is memory[0:stack_size]
    memory_size: int
    table_size: int
    data: bytes  # memory[stack_size:] before any code has run


def read_imports(section: bytes) -> dict[str, int]:
    reader = Reader(section)
    found = {}
    for index in range(reader.number()):
        module, name, kind = reader.sized().decode(), reader.sized().decode(), reader.byte()
        if module != "nacre" or name not in IMPORTS or kind != 0:
            raise UnsupportedError(f"it imports {module}.{name}; define that in guest/runtime")
        reader.number()
        found[name] = index
    return found


def dispatch_loops(code: list[Instruction]) -> set[int]:
    """Return the positions of the loops around a function's one opcode switch."""
    open_blocks: list[int] = []
    around_switches = []
    for position, instruction in enumerate(code[:-1]):
        if instruction.opcode in (wasm.BLOCK, wasm.LOOP, wasm.IF):
            open_blocks.append(position)
        elif instruction.opcode == wasm.END:
            open_blocks.pop()
        elif instruction.opcode == wasm.BR_TABLE and instruction.operand >= DISPATCH_TARGETS:
            around_switches.append({block for block in open_blocks if code[block].opcode == wasm.LOOP})
    if len(around_switches) != 1:
        raise UnsupportedError(f"a function calls nacre.jump but has {len(around_switches)} opcode switches")
    return around_switches[0]


def meter_function(body: bytes, imports: dict[str, int]) -> bytes:
    def call(name: str) -> bytes:
        return bytes([wasm.CALL]) + wasm.number(imports[name])

    reader = Reader(body)
    for _ in range(2 * reader.number()):
        reader.number()
    out = [body[: reader.at]]
    code = list(wasm.instructions(reader))
    callees = {instruction.operand for instruction in code if instruction.opcode == wasm.CALL}
    if callees - set(imports.values()) or any(instruction.opcode == wasm.CALL_INDIRECT for instruction in code):
        out.append(call("enter"))
    exempt = dispatch_loops(code) if imports.get("jump") in callees else set()
    bulk = {wasm.MEMORY_COPY: call("copy"), wasm.MEMORY_FILL: call("fill")}
    for position, instruction in enumerate(code):
        out.append(bulk.get(instruction.opcode, instruction.code))
        if instruction.opcode == wasm.LOOP and position not in exempt:
            out.append(call("tick"))
    return b"".join(out)


def meter_code(section: bytes, imports: dict[str, int]) -> bytes:
    reader = Reader(section)
    bodies = [wasm.sized(meter_function(reader.sized(), imports)) for _ in range(reader.number())]
    return wasm.number(len(bodies)) + b"".join(bodies)


def read_stack_size(section: bytes) -> int:
    """The stack pointer must be the only mutable global, as it is the only one that the engine resets."""
    reader = Reader(section)
    found = [(reader.take(2), reader.constant()) for _ in range(reader.number())]
    if found[0][0] != MUTABLE_I32 or any(kind[1] for kind, _ in found[1:]):
        raise UnsupportedError("it has a mutable global besides the stack pointer")
    return found[0][1]


def read_initial_size(section: bytes, type_bytes: int) -> int:
    reader = Reader(section)
    count, _, flags = reader.number(), reader.take(type_bytes), reader.byte()
    if count != 1 or flags > 1:
        raise UnsupportedError("it needs one table and one unshared 32-bit memory")
    return reader.number()


def read_data(section: bytes, stack_size: int) -> bytes:
    reader = Reader(section)
    data = bytearray()
    for _ in range(reader.number()):
        if reader.number() != 0:
            raise UnsupportedError("it has a passive data segment")
        start, content = reader.constant() - stack_size, reader.sized()
        if start < len(data):
            raise UnsupportedError("its stack does not come first in memory")
        data += bytes(start - len(data)) + content
    return bytes(data)


def meter(module: bytes) -> Metered:
    sections = list(wasm.sections(module))
    by_id = dict(sections)
    if wasm.START in by_id:
        raise UnsupportedError("it has a start function")
    imports = read_imports(by_id[wasm.IMPORT])
    out = [wasm.MAGIC]
    for kind, content in sections:
        if kind in (wasm.DATA, wasm.DATA_COUNT) or (kind == wasm.CUSTOM and Reader(content).sized() != b"name"):
            continue
        if kind == wasm.CODE:
            content = meter_code(content, imports)
        elif kind == wasm.CUSTOM:
            content = keep_code_names(content)
        out.append(bytes([kind]) + wasm.sized(content))
    stack_size = read_stack_size(by_id[wasm.GLOBAL])
    return Metered(
        module=b"".join(out),
        stack_size=stack_size,
        memory_size=read_initial_size(by_id[wasm.MEMORY], 0) * 65536,
        table_size=read_initial_size(by_id[wasm.TABLE], 1),
        data=read_data(by_id.get(wasm.DATA, b"\0"), stack_size),
    )


def keep_code_names(section: bytes) -> bytes:
    """Keep the names of functions, for profiles, and of globals, by which the engine finds the stack pointer."""
    function_names, global_names = 1, 7
    reader = Reader(section)
    out = [wasm.sized(reader.sized())]
    while reader.more():
        kind, content = reader.byte(), reader.sized()
        if kind in (function_names, global_names):
            out.append(bytes([kind]) + wasm.sized(content))
    return b"".join(out)
