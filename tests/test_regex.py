"""Generated patterns, options and sed scripts, against the real grep, sed and rg."""

import random
from shlex import quote

import pytest
from differential import check_same

ATOMS = ["a", "a", "b", "b", "c", "ab", "A", "é", " ", ".", "[ab]", "[^a]", "[a-c]", r"\w", r"\W", r"\s", "[[:upper:]]"]
QUANTIFIERS = ["*", "+", "?", "{2}", "{1,2}", "{0,2}", "{2,}"]


def text(rng, lines=12):
    return "".join("".join(rng.choices("aaabbbc AéÉ", k=rng.randrange(12))) + "\n" for _ in range(lines))


def pattern(rng, perl=False, depth=0, repeated=False):
    """An extended pattern. glibc gets assertions and empty rounds wrong within a repeat, so there are none there."""
    branches = []
    for _ in range(rng.choice([1, 1, 1, 2, 3, 9] if depth == 0 else [1, 1, 2])):
        branch = ""
        for index in range(rng.randint(1, 3)):
            quantifier = rng.choice(QUANTIFIERS) if rng.random() < 0.35 and not (repeated and index == 0) else ""
            if depth < 2 and rng.random() < 0.2:
                branch += f"({pattern(rng, perl, depth + 1, repeated or bool(quantifier))})"
            else:
                branch += rng.choice(ATOMS)
            branch += quantifier + ("?" if perl and quantifier and rng.random() < 0.3 else "")
        if depth == 0 and rng.random() < 0.3:
            branch = rng.choice(["^{}", "{}$", r"\b{}", r"{}\b", "^{}$"]).format(branch)
        branches.append(branch)
    return "|".join(branches)


def basic(extended):
    return "".join("\\" + char if char in "(){}|+?" else char for char in extended)


def options(rng, choices):
    return " ".join(rng.sample(choices, rng.randrange(4)))


def grep_matches(rng):
    extended = pattern(rng)
    syntax = rng.choice([f"-E {quote(extended)}", quote(basic(extended))])
    return f"grep {rng.choice(['-n', '-ob', '-ob', '-obi', '-nx', '-nw'])} {syntax} text"


def grep_back_references(rng):
    source = f"({rng.choice(ATOMS)}{rng.choice(['', '+', '{2}'])}){rng.choice(ATOMS)}{rng.choice('*?')}\\1"
    return f"grep -Eob {quote(source)} text"


def grep_perl(rng):
    before, after = (rng.choice(ATOMS) for _ in range(2))
    shapes = ["{}", "{}", f"(?<={before})(?:{{}})", f"(?:{{}})(?!{after})", rf"{before}\K(?:{{}})", f"(?>{{}}){after}"]
    source = rng.choice(shapes).format(pattern(rng, perl=True, depth=1, repeated=True))
    # In grep 3.8, \W fails to match beyond ASCII.
    return f"grep -Pob {quote(source)} {'ascii' if 'W' in source else 'text'}"


def grep_options(rng):
    choices = ["-v", "-n", "-b", "-c", "-o", "-H", "-m2", "-A1", "-B2", "-C1", "-i", "-l", "--color=always"]
    return f"grep {options(rng, choices)} {rng.choice(['ab', 'cc', '^a', 'b$', 'a.c', 'A'])} text text"


def rg_matches(rng):
    choices = ["-n", "-b", "-i", "-S", "-o", "--column", "-C1", "-r '<$1>'"]
    return f"rg {options(rng, choices)} -e {quote(pattern(rng, perl=True, depth=1, repeated=True))} text"


def sed_groups(rng):
    parts = [f"({rng.choice(ATOMS)}{rng.choice(['', '|b', *QUANTIFIERS])})" for _ in range(3)]
    script = f"s/{rng.choice(['', '^'])}{''.join(parts)}/<\\1,\\2,\\3>/{rng.choice(['', 'g', '2', 'I'])}"
    return f"sed -E {quote(script)} ascii"


def sed_command(rng, depth=0):
    addresses = ["2", "3", "5", "$", "/a/", "/^b/", "/c$/", "2~3"]
    first, last = rng.choice(addresses), rng.choice([*addresses, "+1", "~3"])
    address = rng.choice(["", first, first, f"{first},{last}"]) + rng.choice(["", "", "", "!"])
    if depth < 2 and rng.random() < 0.15:
        return f"{address}{{\n{sed_command(rng, depth + 1)}\n{sed_command(rng, depth + 1)}\n}}"
    commands = [*"pPdnNgGhHxlz=", "a A", "i I", "c C", "y/ab/ba/", "s/a/X/", "s/b*/-/g", r"s/\n/+/p", r"s/.$/\u&/M"]
    return address + rng.choice([*commands, "t end", "T end", "b end", "R open"])


def sed_scripts(rng):
    script = "\n".join([*(sed_command(rng) for _ in range(rng.randint(1, 5))), ":end"])
    return f"sed {rng.choice(['', '', '-n', '-s'])} {quote(script)} {rng.choice(['ascii', 'open ascii', 'ascii open'])}"


GENERATORS = [grep_matches, grep_back_references, grep_perl, grep_options, rg_matches, sed_groups, sed_scripts]


def generate(generator, seed, count):
    rng = random.Random(seed)
    plain = text(rng, 8).replace("é", "e").replace("É", "E")
    return [generator(rng) for _ in range(count)], {"text": text(rng, 30), "ascii": plain, "open": "ab\nc\nba"}


@pytest.mark.parametrize("generator", GENERATORS)
def test_same_as_the_real_tool(generator, tmp_path):
    commands, files = generate(generator, seed=1, count=200)
    check_same(commands, tmp_path, needs=[generator.__name__.split("_")[0]], files=files)
