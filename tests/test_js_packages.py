"""Real packages, from a mounted node_modules. Node 20 prints the same for each script."""

import pytest
from support import BUILD, nacre

SCRIPTS = {
    "lodash": (
        "const _ = require('lodash'), fp = require('lodash/fp');"
        "const chunk = (await import('lodash/chunk.js')).default;"
        "console.log(_.mapValues(_.groupBy([1.2, 1.5, 2.1], Math.floor), 'length'),"
        "fp.map(fp.add(1))([1]), chunk([1, 2], 1),"
        "_.template('<%= a %>!')({a: _.camelCase('x y')}), _.cloneDeep(new Map([[1, [2]]])))",
        "{ '1': 2, '2': 1 } [ 2 ] [ [ 1 ], [ 2 ] ] xY! Map(1) { 1 => [ 2 ] }\n",
    ),
    "papaparse": (
        "import Papa from 'papaparse';"
        "const {data} = Papa.parse('a,b\\n1,\"x, y\"', {header: true, dynamicTyping: true});"
        "console.log(data, JSON.stringify(Papa.unparse(data)))",
        '[ { a: 1, b: \'x, y\' } ] "a,b\\r\\n1,\\"x, y\\""\n',
    ),
    "date-fns": (
        "import {addBusinessDays, format, parseISO} from 'date-fns'; const {de} = require('date-fns/locale/de');"
        "console.log(format(addBusinessDays(parseISO('2024-02-28'), 3), 'EEEE, d. MMMM yyyy', {locale: de}))",
        "Montag, 4. März 2024\n",
    ),
    "zod": (
        "import {z} from 'zod'; const user = z.object({mail: z.email(), age: z.number().int().min(0).default(7)});"
        "console.log(user.parse({mail: 'a@example.com'}), user.safeParse({mail: 1}).error.issues[0].message,"
        "require('zod').string().parse('both'))",
        "{ mail: 'a@example.com', age: 7 } Invalid input: expected string, received number both\n",
    ),
    "yaml": (
        "import YAML, {parse} from 'yaml'; const value = parse('a: &x [1, two]\\nb: *x\\nc: |\\n  text\\n');"
        "console.log(value, YAML.stringify({k: [null]}))",
        "{ a: [ 1, 'two' ], b: [ 1, 'two' ], c: 'text\\n' } k:\n  - null\n\n",
    ),
}


def run_with(package, script):
    mount = f"{(BUILD / 'deps' / package).resolve()}:/workspace/node_modules/{package}:ro"
    return nacre("js", "--mount", mount, "--limit", "cpu_ms=60000", "-e", script)


@pytest.mark.parametrize("package", SCRIPTS)
def test_package(package):
    script, expected = SCRIPTS[package]
    done = run_with(package, script)
    assert (done.stdout.decode(), done.stderr) == (expected, b"")


def test_a_missing_package_lists_what_there_is():
    message = run_with("yaml", "require('axios')").stderr.decode()
    assert "Cannot find module 'axios'" in message
    assert "Present: yaml." in message
    assert "child_process" in message
