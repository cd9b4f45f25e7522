"""Record what the real Node 20 does, as cases in tests/cases/js/NAME.jsonl.

    record_node.py NAME FILE     run the cases in FILE and add them, replacing any with the same id
    record_node.py NAME          run NAME's cases again
    record_node.py NAME --show   print NAME's cases in the form that FILE takes, which record.py describes

A case whose id begins with ts- is TypeScript, which `tsc` (5.7 or later, on the PATH) compiles first.
The scripts really run, as you, in a scratch folder: give this only scripts that you know to be harmless.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from record import ENVIRONMENT, parse, show

FOLDER = Path(__file__).resolve().parent / "cases/js"
NODE = shutil.which("node") or "node"
# A script here may use `require` beside `import`.
PRELOAD = "globalThis.require = require('module').createRequire(process.cwd() + '/');"


def has_real_node():
    return bool(shutil.which(NODE)) and subprocess.check_output([NODE, "--version"]).startswith(b"v20.")


def compile_typescript(workspace):
    sources = [path for path in workspace.rglob("*") if path.suffix in (".ts", ".mts", ".cts")]
    options = ["--noCheck", "--target", "es2022", "--module", "preserve", "--rewriteRelativeImportExtensions"]
    subprocess.run(["tsc", *options, *sources], check=True)


def run_real(script, files=None, *, is_typed=False):
    """Return the standard output and exit status of a script in the real Node."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch).resolve() / "workspace"
        main_file = "case.ts" if is_typed else "case.js"
        for name, text in {**(files or {}), "../preload.cjs": PRELOAD, main_file: script}.items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_bytes(text.encode())
        if is_typed:
            compile_typescript(workspace)
        done = subprocess.run(
            [NODE, "--no-warnings", "--require", "../preload.cjs", "case.js"],
            cwd=workspace,
            env={**ENVIRONMENT, "PATH": f"{ENVIRONMENT['PATH']}:{Path(NODE).parent}"},
            umask=0o022,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=False,
        )
    if done.returncode:
        print(f"record: exit {done.returncode} for {script[:60]!r}: {done.stderr.decode()[-400:]}", file=sys.stderr)
    return done.stdout.decode().replace(str(workspace), "/workspace"), done.returncode


def main(name, source=None):
    target = FOLDER / f"{name}.jsonl"
    rows = map(json.loads, target.read_bytes().splitlines()) if target.exists() else []
    cases = {case["id"]: case for case in rows}
    if source == "--show":
        sys.stdout.write("".join(map(show, cases.values())))
        return
    if not has_real_node():
        sys.exit("record: this needs Node 20 on the PATH")
    fresh = parse(Path(source).read_text()) if source else cases
    for case in fresh.values():
        case["lang"] = "js"
        case["stdout"], case["exit"] = run_real(case["script"], case["files"], is_typed=case["id"].startswith("ts-"))
    FOLDER.mkdir(exist_ok=True)
    target.write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in (cases | fresh).values()))
    print(f"recorded {len(fresh)} in {target.name}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
