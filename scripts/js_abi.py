"""Print the constants and struct layouts of abi.h as a module for guest/js/lib.

usage: js_abi.py HEADER
NC_SYS_READ becomes SYS_READ, ERRORS maps an error's number to its name, and each struct maps fields to offsets.
"""

import json
import re
import sys
from pathlib import Path


def read_constants(header: str) -> dict[str, int]:
    constants = {}
    for body in re.findall(r"\benum \{(.*?)\}", header, flags=re.DOTALL):
        value = -1
        for item in filter(str.strip, body.split(",")):
            name, _, expression = item.partition("=")
            base, _, shift = expression.partition("<<")
            value = int(base, 0) << int(shift or 0) if expression else value + 1
            constants[name.strip().removeprefix("NC_")] = value
    return constants


def read_layout(body: str) -> dict[str, int]:
    layout, end = {}, 0
    for bits, names in re.findall(r"u?int(\d+)_t ([\w, ]+);", body):
        size = int(bits) // 8
        for name in names.split(","):
            layout[name.strip()] = -(-end // size) * size
            end = layout[name.strip()] + size
    return layout | {"SIZE": end}


def main(path: Path) -> None:
    header = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
    constants = read_constants(header)
    errors = {value: name for name, value in constants.items() if re.fullmatch("E[A-Z0-9]+", name)}
    structs = re.findall(r"typedef struct \{(.*?)\} nc_(\w+);", header, flags=re.DOTALL)
    layouts = {name: read_layout(body) for body, name in structs}
    print(f"module.exports = {json.dumps({**constants, **layouts, 'ERRORS': errors})};")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
