"""The build backend (PEP 517). It needs only the standard library, and make."""

from pathlib import Path

import archives
import native


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    return archives.write_wheel(Path(wheel_directory), native.build()).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return archives.write_sdist(Path(sdist_directory)).name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """Lets an installer resolve dependencies without compiling."""
    for name, data in archives.dist_info().items():
        path = Path(metadata_directory, archives.DIST_INFO, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return archives.DIST_INFO


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    raise SystemExit("Nacre has no editable install. Leave out -e, or run `make python`, which links build/venv here.")
