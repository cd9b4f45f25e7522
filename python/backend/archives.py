"""Writing the wheel and the sdist. The same files give the same bytes."""

import base64
import gzip
import hashlib
import io
import platform
import stat
import tarfile
import zipfile
from pathlib import Path

import sbom
from project import PROJECT, ROOT, SOURCES, STEM, date_time, files, metadata, timestamp

# mk/toolchain.mk targets this glibc, and python/native this version of the stable ABI.
TAG = f"cp311-abi3-manylinux_2_28_{platform.machine()}"
DIST_INFO = f"{STEM}.dist-info"


def dist_info() -> dict[str, bytes]:
    return {
        "METADATA": metadata(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: nacre\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode(),
        "sboms/nacre.cdx.json": sbom.document(),
        **{f"licenses/{name}": (ROOT / name).read_bytes() for name in PROJECT["license-files"]},
    }


def _record(members: dict[str, bytes]) -> bytes:
    rows = []
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.append(f"{name},sha256={digest},{len(data)}\n")
    return "".join([*rows, f"{DIST_INFO}/RECORD,,\n"]).encode()


def write_wheel(folder: Path, parts: Path) -> Path:
    programs = {
        "nacre/_native.abi3.so": (parts / "_native.abi3.so").read_bytes(),
        "nacre/libnacre-python.so": (parts / "libnacre-python.so").read_bytes(),
        f"{STEM}.data/scripts/nacre": (parts / "nacre").read_bytes(),
    }
    members = {
        **{name.removeprefix("python/"): (ROOT / name).read_bytes() for name in files("python/nacre")},
        **programs,
        **{f"{DIST_INFO}/{name}": data for name, data in dist_info().items()},
    }
    members[f"{DIST_INFO}/RECORD"] = _record(members)
    path = folder / f"{STEM}-{TAG}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name, date_time())
            entry.external_attr = (stat.S_IFREG | (0o755 if name in programs else 0o644)) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def write_sdist(folder: Path) -> Path:
    path = folder / f"{STEM}.tar.gz"
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, timestamp()) as compressed,
        tarfile.open(mode="w", fileobj=compressed, format=tarfile.PAX_FORMAT) as tar,
    ):

        def add(name: str, data: bytes, is_program: bool) -> None:
            entry = tarfile.TarInfo(f"{STEM}/{name}")
            entry.size, entry.mtime, entry.mode = len(data), timestamp(), 0o755 if is_program else 0o644
            tar.addfile(entry, io.BytesIO(data))

        add("PKG-INFO", metadata(), False)
        for name in files(*SOURCES):
            add(name, (ROOT / name).read_bytes(), bool((ROOT / name).stat().st_mode & stat.S_IXUSR))
    return path
