"""The TypeScript reader, against the real tsc on the sources of a real package."""

import json
import subprocess
from pathlib import Path

import pytest
from fetch import node
from support import BUILD, nacre

TESTS = Path(__file__).parent
DEPS = (BUILD / "deps").resolve()


def test_zod_is_stripped_as_tsc_strips_it():
    sources = [path for path in (DEPS / "zod/src").rglob("*.ts") if not {"tests", "benchmarks"} & set(path.parts[-3:])]
    command = [node(DEPS), TESTS / "compare_typescript.cjs", DEPS / "typescript", *sources]
    verdicts = json.loads(subprocess.check_output(command))
    assert {file: verdict for file, verdict in verdicts.items() if verdict not in ("same", "read")} == {}
    assert list(verdicts.values()).count("same") > 100


def test_zod_runs_from_its_sources():
    script = (
        "import {z} from './v3/index.ts'; const user = z.object({id: z.number().int(), tags: z.string().array()});"
        "return [user.parse({id: 1, tags: []}), user.safeParse({id: 1.5}).error.issues.map((issue) => issue.message)]"
    )
    done = nacre("js", "--mount", f"{DEPS / 'zod/src'}:ro", "-e", script)
    assert json.loads(done.stdout) == [{"id": 1, "tags": []}, ["Expected integer, received float", "Required"]]


@pytest.mark.parametrize(
    "code", ["1 + 2 as number * 3", "1 < 2 as any + 1", "1 + 2 * 3 as any as 1 * 4", "2 ** 1 as 1 ** 3"]
)
def test_an_assertion_that_groups_operators_is_refused(code):
    assert b"in parentheses" in nacre("js", "-e", code).stderr


def test_an_assertion_that_groups_nothing_runs():
    code = "[2 * 3 as number + 1, 0 || 1 as number * 2, 1 + (2 as number) * 3, 5 - 2 as number - 1, 1 + 1 as 2 === 2]"
    assert json.loads(nacre("js", "-e", code).stdout) == [7, 2, 7, 2, True]
