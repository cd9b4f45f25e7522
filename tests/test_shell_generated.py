"""Seeded expansions, patterns, arithmetic, printf, read and control flow, compared with the real bash."""

import os
import random
import shlex

import pytest
from differential import check_same

SEEDS = range(int(os.environ.get("NACRE_SEEDS", "2")))
COUNT = 400
SHOW = "show() { printf '<%s>' $# \"$@\"; }; shopt -s extglob"


def text(rng, alphabet, longest):
    return "".join(rng.choices(alphabet, k=rng.randint(0, longest)))


def pattern(rng, depth=1):
    atoms = ["a", "b", "é", ".", "*", "?", "[ab]", "[!a]", "[a-c]", "[[:alpha:]]", r"\*", "'?'", '"a"', "$p", '"$p"']
    if depth:
        atoms += [f"{kind}({pattern(rng, 0) or 'a'}|b.)" for kind in "@+?"]
    return text(rng, atoms, 3)


def parameter(rng, depth, *, has_lists):
    # Inside an operand, bash joins an unquoted list with spaces that it then fails to split on.
    name = rng.choice(["s", "t", "e", "u", "1", "3", "a[1]", "a[-1]", "!r"] + ["@", "*", "a[@]", "a[*]"] * has_lists)
    operator = rng.choice(["", "#", "##", "%", "%%", "/", "//", "/#", "/%", ":", "^^", ",", "@Q", "-", ":-", "+", ":+"])
    if operator == ":":
        operand = rng.choice(["1", "2", " -1", " -2:1", "1:2", "9", "1:0"])
    elif operator.endswith(("-", "+")):
        operand = word(rng, depth - 1) if depth else "x"
    elif operator.startswith("/"):
        operand = text(rng, ["a", "b", "?", "[ab]", "b*", "é", r"\ "], 2) + "/" + text(rng, ["X", "&", r"\&", "' '"], 2)
    else:
        operand = pattern(rng) if operator[:1] in ("#", "%") else ""
    return f"${{{name}{operator}{operand}}}"


def word(rng, depth=1):
    plain = ["x", ":", "''", '""', r"\ ", "'a b'", "$s", "$e", '"$t"', "$((1+1))", '$(echo "$t")']
    bare, quoted = parameter(rng, depth, has_lists=depth > 0), parameter(rng, 0, has_lists=depth > 0)
    return "".join(rng.choices([rng.choice(plain), bare, f'"{quoted}"'], k=rng.randint(1, 3)))


def expansion(rng):
    s, t, first, second = (shlex.quote(rng.choice("ab") + text(rng, "ab .:é", 5)) for _ in range(4))
    separators = rng.choice([r"$' \t\n'", ":", "' :'", "' '"])
    setup = f"s={s} t={t} e= p='a*' r=s a=({first} {second}); set -- {second} {first}; IFS={separators}"
    return f"(set -f; {setup}; show {word(rng)})"


def splitting(rng):
    s, t = (shlex.quote(text(rng, "a  ::,", 6)) for _ in range(2))
    separators = shlex.quote(rng.choice([" ", ":", " :", ":,", ", ", ""]))
    use = rng.choice(
        [
            "show " + "".join(rng.choices(["$s", "$t", '"$t"', "x"], k=2)),
            'read -r x y <<< "$s$t"; show "$x" "$y"',
            'read -ra v <<< "$s$t"; show "${v[@]}"',
        ]
    )
    return f"(s={s} t={t} IFS={separators}; {use})"


def matching(rng):
    subject, wanted = shlex.quote(text(rng, "aab.é*", 4)), pattern(rng) or "a"
    group = f"{rng.choice('*!')}({pattern(rng, 0) or 'a'})"
    return f"p='a*'; [[ {subject} == {rng.choice([wanted, group, 'a' + group])} ]]"


def braces(rng):
    ends = [str(rng.randint(-3, 12)).zfill(rng.choice([1, 1, 3])) for _ in range(2)]
    pieces = ["{a,b}", "{,c}", "{a,{b,c}d}", "{x}", "x", r"\,", "'{a,b}'", "{e..a..2}", "{{{}..{}..3}}".format(*ends)]
    return "show " + text(rng, pieces, 3)


def expression(rng, depth):
    if not depth:
        return rng.choice(
            ["0", "1", "2", "7", "63", "010", "0x1f", "3#21", "9223372036854775807", "x", "y", "v[1]", "f"]
        )
    a, b, c = (expression(rng, rng.randrange(depth)) for _ in range(3))
    binary = rng.choice("+ - * / % << >> < <= > >= == != & ^ | && || ,".split())  # noqa: SIM905
    update = rng.choice(["x", "y", "v[1]"]) + rng.choice(["++", "--", f" = {a}", f" += {a}", f" *= {a}", f" ^= {a}"])
    forms = [f"{rng.choice('-+!~')} {a}", f"({a})", f"({a} ? {b} : {c})", f"({update})", f"{a} ** 3"]
    return rng.choice(forms + [f"{a} {binary} {b}"] * 5)


def arithmetic(rng):
    return f"(x=3 y=-5 v=(1 2) f='x+1'; echo $(({expression(rng, 4)})) $x $y ${{v[1]}}) 2>&-"


def formatting(rng):
    numbers = ["0", "7", "-42", "0x1f", "017", "'é", "123456789012", "", "1x"]
    reals = [f"{rng.uniform(-99, 99):.3f}", f"{rng.randint(0, 999)}.{rng.randint(0, 99)}5", "1e-7", "2.5e20", "0"]
    strings = ["", "a b", "héllo", r"a\tb\0101", "it's", "~#x", "\n"]
    letter, values = rng.choice([("diuoxX", numbers), ("feEgG", reals), ("sbq", strings)])
    size = rng.choice(["", "", "3", "12"]) + rng.choice(["", "", ".", ".1", ".2", ".8"])
    conversion = f"%{text(rng, '-+ 0#', 2)}{size}{rng.choice(letter)}|"
    return shlex.join(["printf", conversion, *rng.choices(values, k=2)]) + " 2>&-"


SETTINGS = ["set -e", "set -o pipefail", "set -E", "trap 'echo err $?' ERR", "trap 'echo exit $?' EXIT"]
STATEMENTS = [
    *(
        "true",
        "false",
        'echo "$? ${x-u} ${y-u} $#"',
        'echo "${v[@]} ${PIPESTATUS[*]}"',
        "x=1",
        "x+=a",
        "y=$x",
        "v+=(1)",
    ),
    *("local x", "local y=2", "declare x=3", "declare -g y=4", "unset x", "export y", "shift", "((y++))", "[[ $x ]]"),
    *("return 3", "exit 4", "break", "continue", "set +e", "false", "false", *SETTINGS),
]
FORMS = [
    *("A; B", "A; B", "A; B", "A && B", "A || B", "! { A; }", "{ A; }", "( :; A )", "{ A; } | { cat; B; }"),
    *("if A; then B; fi", "for i in 1 2; do A; B; done", "case a in a) A ;& b) B ;; esac"),
    *("y=$( A )", 'echo "<$( A )>"', "fN() { A; }; fN 1 2", "fN() { A; }; x=t fN", "fN() { A; B; }; y=$(fN)"),
]


def statements(rng, depth):
    if not depth:
        return rng.choice(STATEMENTS)
    parts = {"A": statements(rng, depth - 1), "B": statements(rng, rng.randrange(depth)), "N": str(depth)}
    return "".join(parts.get(letter, letter) for letter in rng.choice(FORMS))


def program(rng):
    setup = "; ".join(rng.sample(SETTINGS, 2))
    return f'({setup}; {statements(rng, 3)}; echo "$? ${{x-u}} ${{y-u}}") 2>/dev/null'


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate", [expansion, splitting, matching, braces, arithmetic, formatting, program])
def test_as_in_bash(generate, seed, tmp_path):
    rng = random.Random(seed)
    check_same([SHOW, *(generate(rng) for _ in range(COUNT))], tmp_path)
