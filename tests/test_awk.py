"""Generated programs, against the real gawk and bc."""

import random
from shlex import quote

import pytest
from differential import check_same
from support import nacre

# gawk 5.2 lets its hash chains grow only to 2, which shows in the order of a large array.
GAWK = "STR_CHAIN_MAX=10 INT_CHAIN_MAX=10 gawk"
WORDS = ["a", "ab", "B", "é", "10", "9", "-3", "2.50", "1e2", "0", "0.0", "+4", "x7", "7x", ".", "007"]
REGEXES = ["a", "[0-9]+", "^.", ".$", "^b*", "[a-z]|0", r"\.", "[^0-9 ]", " +", "(1|2)[0.]"]
VARIABLES = ["x", "y", "z", "v[1]", 'v["k"]', "$1", "$2", "$3", "$NF"]


def table(rng):
    return "".join(" ".join(rng.choices(WORDS, k=rng.randint(3, 5))) + "\n" for _ in range(6))


def expression(rng, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*VARIABLES, "NF", "NR", "$0", "2", "0.1", "17", f'"{rng.choice(WORDS)}"'])
    a, b, c = (expression(rng, depth - 1) for _ in range(3))
    regex = rng.choice(REGEXES)
    return rng.choice(
        [
            f"({a} {rng.choice('+-*')} {b})",
            f"({a} {rng.choice('/%')} {rng.choice(['3', '0.7', '-8'])})",
            f"({a} {rng.choice(['<', '<=', '==', '!=', '>', '>='])} {b})",
            f"({a} {rng.choice(['&&', '||'])} {b})",
            f"({a} {b} {c})",
            f"({a} ? {b} : {c})",
            f"({rng.choice('!-+')}{a})",
            f"({a} {rng.choice(['~', '!~'])} /{regex}/)",
            f"{rng.choice(['length', 'int', 'toupper', 'same'])}({a})",
            f"substr({a}, {rng.randint(1, 3)}, {b} % 5)",
            f'index({a}, {b} "0")',
            f"match({a}, /{regex}/)",
            f'gensub(/{regex}/, "<&>", {rng.choice(["1", "2", chr(34) + "g" + chr(34)])}, {a} "")',
            f"split({a}, parts, /{regex}/)",
        ]
    )


def statement(rng):
    target, value = rng.choice(VARIABLES), expression(rng)
    return rng.choice(
        [
            f"{target} = {value}",
            f"{target} {rng.choice('+-')}= {value}",
            f"{target} = {target} {value}",
            f"{target}{rng.choice(['++', '--'])}",
            f'{rng.choice(["sub", "gsub"])}(/{rng.choice(REGEXES)}/, "[&]", {target})',
            f"if ({value}) NF = {rng.randint(3, 6)}",
            f"print {value}, {expression(rng)}",
            f'count[{value} ""]++',
        ]
    )


def programs(rng):
    body = "; ".join(statement(rng) for _ in range(4))
    start = "function same(p) {return p} BEGIN {v[1] = 1} {x = x % 99; y = substr(y, 1, 9); z = $3"
    end = "print x, y, z, $0} END {for (k in count) print k, count[k]}"
    return f"{GAWK} {quote(f'{start}; {body}; {end}')} table"


def formats(rng):
    lines = []
    for _ in range(12):
        flags = "".join(rng.sample("-+ 0", rng.randrange(3)))
        precision = rng.choice(["", "", ".1", ".2", ".3", ".10", ".17"])
        directive = f"%{flags}{rng.choice(['', '1', '9', '14'])}{precision}{rng.choice('diffffeggggxos')}"
        number = rng.choice([1, -1]) * round(rng.uniform(1, 10), rng.randrange(9)) * 10 ** rng.randint(-6, 17)
        if directive[-1] in "dixo":
            number = number + (1 if number > 0 else -1)
        lines.append(f'printf "{directive}|", {number:.15g}; print {number:.12g}, "{number:.9g}" + 0')
    return f"gawk {quote('BEGIN {' + '; '.join(lines) + '}')}"


def orders(rng):
    keys = ["i", "-i", "i * 997", "i * 1000003 % 2147483647", '"k" i', "i % 1000 / 4", 'sprintf("é%x", i)']
    steps = []
    for _ in range(rng.randint(1, 4)):
        first = rng.choice([0, 1, 1000, 5000, 2**20])
        loop = f"for (i = {first}; i < {first + rng.choice([3, 20, 200, 1600])}; i += {rng.choice([1, 1, 3])})"
        steps.append(f"{loop} a[{rng.choice(keys)}]")
        if rng.random() < 0.4:
            steps.append(f"n = 0; for (k in a) if (n++ % {rng.choice([2, 3, 50])}) delete a[k]")
    program = f"BEGIN {{{'; '.join(steps)}; for (k in a) print k}}"
    return f"{GAWK} {quote(program)}"


def separators(rng):
    text = "".join(rng.choices(["a", "b", "é", ",", ",", ";", " ", " ", "\n", "\n"], k=40))
    fields = rng.choice(["FS=,", "FS= ", "FS=[,;]+", "FS=", "FS=, ?", "FPAT=[^,]*", "FPAT=[ab]+", "FIELDWIDTHS=1 2 *"])
    records = rng.choice(["RS=\\n", "RS=;", "RS=\\n+|;", "RS=" if fields[:3] == "FS=" else "RS=b"])
    program = '{printf "%s|%d", $2, NF; for (i = 1; i <= NF; i++) printf "<%s>", $i; print RT}'
    return f"printf %s {quote(text)} | gawk -v {quote(fields)} -v {quote(records)} {quote(program)}"


def bc_number(rng):
    digits = "".join(rng.choices("0123456789990", k=rng.choice([1, 2, 9, 10, 18, 30, 60, 500])))
    return f"{rng.choice(['', '-'])}{rng.randint(1, 9)}{digits}{rng.choice(['', '.5', '.001', '.' + digits[:20]])}"


def bc_arithmetic(rng):
    a, b = bc_number(rng), bc_number(rng)
    sums = f"a={a}; b={b}; a+b; a-b; a*b; a/b; b%a; a<b; sqrt(a*a*2); length(a); (a%7)^{rng.randint(0, 9)}+1"
    return f"echo 'scale={rng.choice([0, 2, 9, 40])}; {sums}; obase={rng.choice([2, 7, 16, 100])}; a/b' | bc"


@pytest.mark.parametrize("generate", [programs, formats, orders, separators])
def test_awk(generate, tmp_path):
    rng = random.Random(generate.__name__)
    files = {"table": table(rng)}
    check_same([generate(rng) for _ in range(150)], tmp_path, needs=["gawk"], files=files)


def test_bc(tmp_path):
    rng = random.Random(1)
    check_same([bc_arithmetic(rng) for _ in range(150)], tmp_path, needs=["bc"])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("""awk "BEGIN {print $(yes '(' | head -n 30000 | tr -d '\\n')1}" """, "nested too deeply"),
        ("awk 'function f() {a[1]; a[2]; asort(a, b, \"f\")} BEGIN {f()}'", "nested too deeply"),
        ("awk -M 'BEGIN {print 2^100}'", "not supported"),
        ("awk -l filefuncs 'BEGIN {}'", "cannot load `filefuncs'"),
        ("yes '(' | head -n 100000 | tr -d '\\n' | bc", "nested too deeply"),
        ("echo 'define f(n) {return f(n + 1)}; f(0)' | bc", "Recursion is too deep"),
    ],
)
def test_refusal_names_its_cause(script, message):
    done = nacre("sh", "-c", script)
    assert message in done.stderr.decode()
    assert not done.stdout


def test_a_stream_takes_constant_memory():
    program = """function f(s, t) {split(s, t, /0/); return t[1]}
        {gsub(/1/, "x"); $3 = f($1) NR; match($0, /(x)(.)/, m); c[NR][1] = $0; delete c[NR - 1]; n += $0 ~ NR % 999}
        END {print NR, length(c)}"""
    done = nacre("sh", "--limit", "memory_mb=12", "-c", f"seq 300000 | awk {quote(program)}")
    assert done.stdout == b"300000 1\n", done.stderr


def test_a_failed_edit_in_place_leaves_the_file():
    done = nacre("sh", "-c", "seq 3 > f; awk -i inplace '{print 1 / (2 - $1)}' f; echo $?; ls; cat f")
    assert done.stdout == b"2\nf\n1\n2\n3\n"
