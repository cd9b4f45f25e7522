"""Take a guest's start image, and write the C that holds it and the guest's assets.

usage: embed.py NAME FOLDER COMMANDS [ASSET_NAME=FILE...]
FOLDER has NAME.data and NAME.imager. An asset whose file ends in .js is compiled by the guest first, and one that
is a folder stands for all the files in it. Writes NAME.image.c, which defines nc_guest_NAME.
"""

import hashlib
import os
import shlex
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = """\
/* Written by scripts/embed.py. */
#include "engine/engine.h"

__asm__(".section .rodata.nc_image_{name}, \\"a\\"\\n"
        ".p2align 6\\nimage: .incbin \\"{folder}/{name}.image\\"\\n"
        ".p2align 6\\nassets: .incbin \\"{folder}/{name}.assets\\"\\n"
        ".previous");
__attribute__((visibility("hidden"))) extern const char image[], assets[];
extern const nc_code nc_code_{name};

const nc_guest nc_guest_{name} = {{
    "{name}", &nc_code_{name}, {{image, {image_size}}}, {memory_size}, {{assets, {assets_size}}}, "{commands}",
    "{digest}"}};
"""


def run_guest(name: str, folder: Path, *args: str | Path) -> bytes:
    imager: list[str | Path] = [*shlex.split(os.environ.get("EMULATOR", "")), folder / f"{name}.imager"]
    done = subprocess.run([*imager, folder / f"{name}.data", *args], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"embed: the {name} guest could not {' '.join(map(str, args))}")
    return done.stdout


def list_assets(pairs: list[str]) -> Iterator[tuple[str, Path]]:
    for pair in pairs:
        prefix, _, text = pair.partition("=")
        source = Path(text)
        for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if path.is_file():
                yield (
                    (prefix + ("" if path == source else path.relative_to(source).as_posix().removesuffix(".js"))),
                    path,
                )


def pack(assets: dict[bytes, bytes]) -> bytes:
    """The format that src/kernel/assets.c reads."""
    names = sorted(assets)
    name_at = 4 + 16 * len(names)
    content_at = name_at + sum(map(len, names))
    rows = []
    for name in names:
        rows.append(struct.pack("<4I", name_at, len(name), content_at, len(assets[name])))
        name_at += len(name)
        content_at += len(assets[name])
    return b"".join([struct.pack("<I", len(names)), *rows, *names, *(assets[name] for name in names)])


def main(name: str, folder: Path, commands: list[str], pairs: list[str]) -> None:
    assets = pack(
        {
            asset.encode(): run_guest(name, folder, "compile", asset, path)
            if path.suffix == ".js"
            else path.read_bytes()
            for asset, path in list_assets(pairs)
        }
    )
    (folder / f"{name}.assets").write_bytes(assets)
    taken = run_guest(name, folder, "prepare", folder / f"{name}.assets")
    (folder / f"{name}.image").write_bytes(taken[4:])
    source = SOURCE.format(
        name=name,
        folder=folder,
        commands="".join(f"{command} " for command in commands),
        digest=hashlib.sha256((folder / f"{name}.wasm").read_bytes() + taken + assets).hexdigest(),
        memory_size=int.from_bytes(taken[:4], "little"),
        image_size=len(taken) - 4,
        assets_size=len(assets),
    )
    (folder / f"{name}.image.c").write_text(source)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3].split(), sys.argv[4:])
