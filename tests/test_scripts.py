"""The build's own trusted parts: the fuel pass, and checking what is fetched."""

import fetch
import fuel
import patching
import pytest
import wasm
from support import BUILD

IMPORTS = {"enter": 0, "tick": 1, "jump": 2, "copy": 3, "fill": 4}
ENTER, TICK, JUMP, COPY, FILL, CALL_OTHER = (bytes([wasm.CALL, index]) for index in range(6))
LOOP, END = b"\x03\x40", b"\x0b"
OPCODE_SWITCH = b"\x0e" + wasm.number(256) + bytes(257)


@pytest.mark.parametrize(
    ("code", "metered"),
    [
        (b"\x41\x03", b"\x41\x03"),
        (b"\x44" + LOOP * 4, b"\x44" + LOOP * 4),
        (CALL_OTHER, ENTER + CALL_OTHER),
        (b"\x11\x00\x00", ENTER + b"\x11\x00\x00"),
        (LOOP + LOOP + END + END, LOOP + TICK + LOOP + TICK + END + END),
        (b"\xfc\x0a\x00\x00\xfc\x0b\x00", COPY + FILL),
        (LOOP + OPCODE_SWITCH + END, LOOP + TICK + OPCODE_SWITCH + END),
        (LOOP + OPCODE_SWITCH + JUMP + LOOP + END + END, LOOP + OPCODE_SWITCH + JUMP + LOOP + TICK + END + END),
    ],
)
def test_functions_are_metered(code, metered):
    assert fuel.meter_function(b"\0" + code + END, IMPORTS) == b"\0" + metered + END


@pytest.mark.parametrize("code", [b"\x12\x05", b"\x26\x00", b"\xfc\x0f\x00", b"\xfd\x00", b"\x08\x00", JUMP])
def test_what_cannot_be_metered_or_reset_is_refused(code):
    with pytest.raises(wasm.UnsupportedError):
        fuel.meter_function(b"\0" + code + END, IMPORTS)


def test_a_guest_may_import_nothing_but_the_engine():
    with pytest.raises(wasm.UnsupportedError, match="sock_send"):
        fuel.read_imports(b"\1" + wasm.sized(b"wasi_snapshot_preview1") + wasm.sized(b"sock_send") + b"\0\0")


def test_quickjs_moves_its_program_counter_only_forward_or_with_fuel():
    """The dispatch loop has no counter, so a new kind of jump in a later QuickJS must not slip through."""
    source = (BUILD / "deps/quickjs/quickjs.c").read_text()
    lines = [
        line.strip() for line in source[source.index("\n restart:\n") : source.index("\nJSValue JS_Call(")].split("\n")
    ]
    moves = [at for at, line in enumerate(lines) if line.startswith(("pc = ", "pc -", "--pc", "pc += "))]
    jumps = [at for at in moves if not lines[at].removeprefix("pc += ").rstrip(";").isdigit()]
    assert len(jumps) >= 11
    assert [lines[at] for at in jumps if lines[at + 1] != "NC_JUMPED();"] == []


def test_an_archive_with_another_checksum_is_refused(tmp_path):
    (tmp_path / "archives").mkdir()
    (tmp_path / "archives" / fetch.LOCK["wabt"]["sha256"][0]).write_text("tampered")
    with pytest.raises(SystemExit, match="does not list"):
        fetch.fetch(tmp_path, "wabt")
    assert not (tmp_path / "wabt").exists()


def test_a_patch_applies_exactly_or_not_at_all(tmp_path):
    patch = "Why.\n--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n a\n+new\n b\n@@ -4 +5 @@\n-d\n+D\n"
    (tmp_path / "f").write_text("a\nb\nc\nd\n")
    patching.apply_patch(patch, tmp_path)
    assert (tmp_path / "f").read_text() == "a\nnew\nb\nc\nD\n"
    with pytest.raises(SystemExit, match="line 4"):
        patching.apply_patch(patch, tmp_path)
