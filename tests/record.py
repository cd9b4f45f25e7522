"""Record what the real bash and GNU tools do, as cases in tests/cases/shell/NAME.jsonl.

    record.py NAME FILE     run the cases in FILE and add them, replacing any with the same id
    record.py NAME          run NAME's cases again
    record.py NAME --show   print NAME's cases in the form that FILE takes

RECORD_PATH goes before PATH. Set it for awk (gawk 5.4), jq (1.8) and sqlite, or older tools will rewrite their cases.

FILE looks like this. Files before the first case are given to each case whose script mentions their top folder or name.

    === wc-lines
    printf 'a\\nb\\n' | wc -l
    === wc-missing +stderr        also compare standard error
    --- file data/a.txt
    one line
    --- script
    wc data/a.txt nothing

RECORD_PATH names a folder of tools to prefer to the machine's. The cases of jq need version 1.8.

The scripts really run, in a scratch folder: give this only scripts that you know to be harmless.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "cases/shell"
NOBODY = 65534
PATH = ":".join(filter(None, [os.environ.get("RECORD_PATH"), "/usr/bin:/bin"]))
ENVIRONMENT = {"PATH": PATH, "LC_ALL": "C.UTF-8", "TZ": "UTC"}


def real_tool(name):
    found = shutil.which(name, path=PATH)
    is_hidden = found and os.geteuid() == 0 and any(not up.stat().st_mode & 1 for up in Path(found).resolve().parents)
    return None if is_hidden else found  # from the user nobody; see below


def give_away(folder):
    """Root passes every permission check and the sandbox's user does not, so root runs scripts as nobody."""
    if os.geteuid() != 0:
        return {}
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, NOBODY, NOBODY)
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def run_real(script, files=None):
    """Return the standard output, standard error and exit status of a script in the real bash."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch).resolve() / "workspace"
        workspace.mkdir(mode=0o755)
        for name, text in (files or {}).items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_bytes(text.encode(errors="surrogateescape"))
        source = workspace.with_name("case.sh")
        source.write_bytes(script.encode(errors="surrogateescape"))
        done = subprocess.run(
            [real_tool("bash"), source],
            cwd=workspace,
            env={**ENVIRONMENT, "HOME": str(workspace)},
            umask=0o022,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=False,
            **give_away(Path(scratch)),
        )
    stdout, stderr = (
        stream.decode(errors="surrogateescape").replace(str(workspace), "/workspace")
        for stream in (done.stdout, done.stderr)
    )
    return stdout, stderr, done.returncode if done.returncode >= 0 else 128 - done.returncode


def parse_body(body):
    """Return the files and the script."""
    script, *rest = re.split(r"^--- (file .+|script)\n", body, flags=re.MULTILINE)
    parts = dict(zip(rest[::2], rest[1::2], strict=True))
    script = parts.pop("script", script)
    return {name.removeprefix("file "): text for name, text in parts.items()}, script


def parse(text):
    preface, *rest = re.split(r"^=== (\S+)( \+stderr)?\n", text, flags=re.MULTILINE)
    shared = parse_body(preface)[0]
    cases = {}
    for name, wants_stderr, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        files, script = parse_body(body)
        if name in cases or not script.strip():
            sys.exit(f"record: {name} is there twice, or has no script")
        mentioned = {path: content for path, content in shared.items() if path.split("/")[0] in script}
        cases[name] = {"id": name, "lang": "sh", "script": script.rstrip("\n") + "\n", "files": mentioned | files}
        if wants_stderr:
            cases[name]["stderr"] = ""
    return cases


def show(case):
    files = "".join(f"--- file {name}\n{text}" for name, text in case["files"].items())
    head = f"=== {case['id']}{' +stderr' if 'stderr' in case else ''}\n"
    return head + (f"{files}--- script\n" if files else "") + case["script"]


def record(case):
    case["stdout"], stderr, case["exit"] = run_real(case["script"], case["files"])
    if "stderr" in case:
        case["stderr"] = stderr
    if "command not found" in stderr:
        print(f"record: {case['id']}: {stderr.strip()}", file=sys.stderr)


def main(name, source=None):
    target = FOLDER / f"{name}.jsonl"
    rows = map(json.loads, target.read_bytes().splitlines()) if target.exists() else []
    cases = {case["id"]: case for case in rows}
    if source == "--show":
        sys.stdout.buffer.write("".join(map(show, cases.values())).encode(errors="surrogateescape"))
        return
    fresh = parse(Path(source).read_bytes().decode(errors="surrogateescape")) if source else cases
    if not fresh:
        sys.exit("record: there are no cases")
    for case in fresh.values():
        record(case)
    FOLDER.mkdir(exist_ok=True)
    lines = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in (cases | fresh).values())
    # A byte that is not UTF-8 is a lone surrogate, and this writes it as JSON's escape.
    target.write_bytes(lines.encode(errors="backslashreplace"))
    print(f"recorded {len(fresh)} in {target.name}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
