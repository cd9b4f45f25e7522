"""Installs the package, as links to this checkout, into the environment of the Python that runs this.

Usage: develop.py EXTENSION
"""

import compileall
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main(extension: Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    site = Path(sysconfig.get_path("platlib"))
    package = site / "nacre"
    stem = project["name"].replace("-", "_")
    for old in [package, *site.glob(f"{stem}-*.dist-info")]:
        shutil.rmtree(old, ignore_errors=True)

    sources = ROOT / "python/nacre"
    targets = {path.relative_to(sources): path for path in sources.rglob("*") if "__pycache__" not in path.parts}
    for name, target in {**targets, Path(extension.name): extension.resolve()}.items():
        if target.is_file():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).symlink_to(target)
    compileall.compile_dir(package, quiet=1)

    info = site / f"{stem}-{project['version']}.dist-info"
    info.mkdir()
    (info / "INSTALLER").write_text("make\n")
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
        f"Summary: {project['description']}\nRequires-Python: {project['requires-python']}\n"
    )
    installed = [path for path in [*package.rglob("*"), *info.iterdir()] if path.is_file()] + [info / "RECORD"]
    (info / "RECORD").write_text("".join(f"{path.relative_to(site)},,\n" for path in sorted(installed)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
