"""usage: install_packages.py DEPS_FOLDER FOLDER. Installs FOLDER's package-lock.json, and links the Node that did."""

import sys
from pathlib import Path

from fetch import node, npm, run

deps, folder = (Path(arg).resolve() for arg in sys.argv[1:])
run([*npm(deps), "ci", "--ignore-scripts", "--no-audit", "--no-fund"], folder)
(folder / "node").unlink(missing_ok=True)
(folder / "node").symlink_to(node(deps))
