"""`python -m nacre.amla.cli`, which stands in for amla-precompile in build scripts."""

import argparse
import sys
from pathlib import Path

from .runtime.wasm import precompile_module


def precompile_main() -> int:
    parser = argparse.ArgumentParser("amla-precompile", description="Does nothing: Nacre has nothing to precompile.")
    parser.add_argument("-v", "--verbose", action="store_true", help="has no effect")
    parser.add_argument("--wasm-path", type=Path, help="must exist, but is not used")
    try:
        print(f"Already precompiled: {precompile_module(parser.parse_args().wasm_path)}")
    except OSError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    return 0


main = precompile_main

if __name__ == "__main__":
    sys.exit(main())
