"""Writes all that a release publishes.

usage: release.py WHEEL_PARTS FOLDER
"""

import hashlib
import sys
from pathlib import Path

import archives
import sbom
from project import STEM


def main(parts: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bill = folder / f"{STEM}.cdx.json"
    bill.write_bytes(sbom.document())
    written = [archives.write_wheel(folder, parts), archives.write_sdist(folder), bill]
    sums = folder / "SHA256SUMS"
    sums.write_text("".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in written))
    for path in [*written, sums]:
        print(f"  dist    {path} ({path.stat().st_size:,} bytes)")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
