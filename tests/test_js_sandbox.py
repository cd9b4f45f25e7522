"""Where the sandbox is not Node: what a script is told, TypeScript, steps and shell()."""

import json

import pytest
from support import nacre, write_files


def result_of(script, *options):
    return json.loads(nacre("js", "--json", *options, "-", stdin=script.encode()).stdout)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("ls -la /workspace", "looks like shell"),
        ("cat a.txt | grep x | wc -l", "looks like shell"),
        ("```bash\nfor f in *.txt; do echo $f; done\n```", "looks like shell"),
        ("export NAME=value\necho $NAME", "looks like shell"),
        ("#!/bin/bash\nset -e\nmkdir out", "looks like shell"),
        ("pwd", "looks like shell"),
        ("Here is the code:\n```js\nconsole.log(1)\n```", "send one block of code"),
        ("```js\nconsole.log(1)\n```\nand then\n```js\nconsole.log(2)\n```", "send one block of code"),
        ("import os\nprint(os.getcwd())", "looks like Python"),
        ("print('hello')", "looks like Python"),
        ("require('https')", "use fetch()"),
        ("import {Worker} from 'node:worker_threads'", "one thread"),
        ("require('fs').watch('.')", "fs.watch is not available in this sandbox: call fs.stat"),
        ("require('crypto').createSign()", "crypto.createSign is not available"),
        ("require('zlib').brotliCompressSync('')", "use gzip"),
        ("require('child_process').fork('a.js')", "use spawn("),
        ("await crypto.subtle.generateKey({name: 'ECDSA'})", "A key for ECDSA is not available"),
        ("crypto.createCipheriv('des', 'key', 'iv')", "use one of aes-128-cbc"),
        ("process.setuid(0)", "process.setuid is not available in this sandbox: there is one user"),
        ("new assert.CallTracker()", "assert.CallTracker is not available"),
        ("stream.duplexPair()", "use two PassThrough"),
        ("new events.EventEmitterAsyncResource()", "use EventEmitter"),
        ("require('module').register('x')", "no loader hooks"),
        ("document.title", "not a browser"),
        ("new XMLHttpRequest()", "use fetch()"),
        ("class A { @logged run() {} }", "Decorators are not supported"),
        ("await fetch('https://example.com/')", "no network was granted"),
        ("function f() { const a = await g() }", "await is only valid in async functions"),
        ("function f() { let a; let a }", "Identifier 'a' has already been declared"),
    ],
)
def test_the_error_says_what_to_do(script, words):
    result = result_of(script)
    assert words in result["error"]["message"]
    assert words in result["stderr"]


@pytest.mark.parametrize("script", ["const find = (;", "head.x", "let a = 1\nmissing"])
def test_javascript_is_not_taken_for_shell(script):
    assert "looks like" not in result_of(script)["error"]["message"]


TYPES = "interface A {\n  a: number\n}\nenum E {\n  X,\n  Y\n}\nnamespace N {\n  export const n = 1\n}\n"


@pytest.mark.parametrize(
    ("last_line", "kind"),
    [("throw new RangeError(E[N.n] as string)", "RangeError"), ("let a: = 1", "SyntaxError"), ("1 = 2", "SyntaxError")],
)
def test_typescript_keeps_its_lines(last_line, kind, tmp_path):
    error = result_of(TYPES + last_line)["error"]
    assert (error["kind"], error["line"]) == (kind, 11)
    write_files(tmp_path, {"lib.ts": TYPES + last_line})
    assert "/workspace/lib.ts:11" in result_of("require('./lib')", "--mount", tmp_path)["stderr"]


def test_typescript_keeps_its_columns():
    assert "script.js:1:42" in result_of("const a: Array<number> = [1] as never[]; missing")["stderr"]


def test_nested_parentheses_in_typescript_do_not_take_exponential_time():
    script = "let a: number; return " + "(a = " * 60 + "1" + ")" * 60
    assert result_of(script, "--limit", "steps=10000000")["value"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("const b = [1 2];", "Unexpected number"),
        ("f(a, g(b);", "missing ) after argument list"),
        ("f('a);\nf(1);", "Invalid or unexpected token"),
        ("a.;", "Unexpected token ';'"),
    ],
)
def test_a_fault_in_javascript_is_reported_as_that(line, message):
    error = result_of("const a = 1;\n" + line)["error"]
    assert (error["message"], error["line"]) == (message, 2)


def test_javascript_does_not_load_the_typescript_parser():
    plain, typed = (
        result_of(f"const f = (a{kind}) => a<2 && a>(1) && 'x<b>(y)'; f(2)")["usage"]["steps"]
        for kind in ("", ": number")
    )
    assert plain * 20 < typed


@pytest.mark.parametrize(
    "loop", ["for (let i = 0; i < 100; i++) { BODY }", "function f() { BODY } for (let i = 0; i < 100; i++) f()"]
)
def test_long_straight_code_uses_steps(loop):
    script = "var a = 0; " + loop.replace("BODY", "a = a + 1 | 0;" * 5000)
    few, many = (result_of(script.replace("100", turns))["usage"]["steps"] for turns in ("100", "200"))
    assert many - few > 100 * 50


def test_shell_gives_both_outputs_and_the_status():
    script = "return await shell('cat; pwd; echo $X >&2; exit 3', {stdin: 'in ', cwd: '/tmp', env: {X: 1}})"
    assert result_of(script)["value"] == {"stdout": "in /tmp\n", "stderr": "1\n", "exitCode": 3}


def test_the_node_command_runs_typescript_and_shares_only_files():
    script = (
        "const kept = 1; fs.writeFileSync('a.ts', 'enum E { A }; console.log(E[0] as string, typeof kept)');"
        "return (await shell('node a.ts')).stdout"
    )
    assert result_of(script)["value"] == "A undefined\n"
