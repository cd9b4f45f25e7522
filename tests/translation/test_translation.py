"""Our engine against V8, on the same modules: a check on wasm2c, the fuel pass, the tuning and the embedder."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

JS = """
const words = Array.from({length: 3000}, (_, i) => (Math.sin(i) * 1e9).toString(36)).sort();
const counts = new Map();
for (const word of words) for (const [part] of word.matchAll(/[a-f]+\\d/g))
  counts.set(part, (counts.get(part) ?? 0) + 1);
const floats = [0.1, -0, 5e-324, 1e21, 2 ** 53].map((x) => [x.toFixed(9), Math.fround(x) % 7, x | 0, Math.cbrt(x)]);
function* fibonacci(a = 0n, b = 1n) { for (;; [a, b] = [b, a + b]) yield a; }
class Shape { #sides = 3; get sides() { return this.#sides; } }
try { null.x } catch (error) { console.log(error.message) }
console.log(await echo(JSON.parse(JSON.stringify({floats, size: counts.size, sides: new Shape().sides}))));
console.log(fibonacci().drop(300).next().value % 1000003n, new Date(0).toISOString(), 'Straße'.toUpperCase());
"done"
"""
SH = r"""
declare -A seen; for ((i = 1; i < 400; i++)); do x=$(( (x * 31 + i) % 1009 )); seen[${x:0:2}]+=.; done
f() { case $1 in [0-4]*) printf '%05.1f|%q\n' "$1" "${2//./a b}";; esac; }
for key in "${!seen[@]}"; do f "$key" "${seen[$key]}"; done > a
sort -t'|' -k1,1n a | sed -E 's/(a\\ )+/<&>/' | grep -v '^00' | awk -F'|' '{s += sqrt($1)} END {print s}'
echo 'scale=40; 4 * a(1)' | bc -l; gzip < a | sha256sum; date -ud @1e9 2> /dev/null; diff a /dev/null | wc
jq -n '[range(99) | . * 1.1 | tostring] | map(select(test("9+"))) | length'
sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 99) select total(1.0 / i) from n'
echo done
"""


@pytest.fixture(scope="module")
def node():
    sys.path.insert(0, str(ROOT / "scripts"))
    import fetch

    return fetch.node(BUILD / "deps")


def compare(node, guest, *scripts):
    ours = subprocess.run([BUILD / "tests/record", guest, *scripts], capture_output=True, timeout=120, check=True)
    replay = [node, Path(__file__).with_name("replay.mjs"), BUILD]
    theirs = subprocess.run(replay, input=ours.stdout, capture_output=True, timeout=120, check=False)
    assert theirs.returncode == 0, theirs.stderr.decode()
    print(theirs.stdout.decode())
    return [json.loads(line) for line in ours.stderr.splitlines()], json.loads(theirs.stdout)


def test_javascript(node):
    [result], totals = compare(node, "js", JS)
    assert result["value"] == "done", result
    assert totals["fuel"] > 1_000_000


def test_the_shell_and_its_commands(node):
    [result], totals = compare(node, "sh", SH)
    assert (result["stdout"][-5:], result["stderr"]) == ("done\n", "")
    assert {"sh", "text", "search", "awk", "calc", "archive", "jq", "sqlite"} <= set(totals["guests"])


def test_each_instruction_on_its_edge_cases(node):
    [result], totals = compare(node, "numbers", "")
    assert result["status"] == "ok"
    assert totals["exits"] > 150


def test_divisions_and_conversions_trap_alike(node):
    results, totals = compare(node, "numbers", *map(str, range(720)))
    assert results[-1]["exit_code"] == 1, "there are more cases"
    assert totals["traps"] == sum(result["exit_code"] == 139 for result in results) > 300


def test_accesses_and_calls_trap_alike(node):
    acts = ["load_past_end", "load_across_end", "load_farthest", "store 0xFFFFFFFF", "copy_from_outside 9"]
    acts += ["copy_to_outside 9", "fill_outside 9", "reach_unreachable", "call_index 0", "call_index 9999"]
    _, totals = compare(node, "rogue", *acts, "call_wrong_type", "load_last_byte", "fill_outside 8", "grow 300")
    assert totals["traps"] == len(acts) + 1
