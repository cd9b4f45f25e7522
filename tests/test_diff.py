"""diff and patch against the real ones, on generated files."""

import random

import pytest
from differential import check_same


def edited(chance, lines, words, edits):
    lines = list(lines)
    for _ in range(edits):
        at = chance.randint(0, len(lines))
        lines[at : at + chance.choice([0, 1, 1, 2, 9])] = [words() for _ in range(chance.choice([0, 1, 1, 2, 14]))]
    return lines


def versions(chance):
    """Three versions of a file: few different lines make ties, and code has many lone lines among frequent ones."""
    common = chance.choice([["a", "b"], list("abcdefgh"), ["", "}", "", " a", "a ", "A"]])
    rarity = chance.choice([0, 0.5, 0.8])

    def words():
        return f"line {chance.randrange(10**6)}" if chance.random() < rarity else chance.choice(common)

    first = [words() for _ in range(chance.choice([0, 3, 12, 40, 300]))]
    all_three = [first, *(edited(chance, first, words, chance.choice([1, 2, 6, 20])) for _ in range(2))]
    return ["".join(f"{line}\n" for line in lines)[: -1 if chance.random() < 0.1 else None] for lines in all_three]


def generate(seed, count):
    chance = random.Random(seed)
    return chance, {
        f"{name}{n}": text for n in range(count) for name, text in zip("abc", versions(chance), strict=True)
    }


@pytest.mark.parametrize("seed", range(2))
def test_diff_chooses_the_same_hunks(seed, tmp_path):
    chance, files = generate(seed, 150)
    options = ["", "-u", "-U1", "-c", "-d", "-uB", "-bi", "-uw", "-y -W 40", "-n", "-u -I ^a", "-Z -B"]
    commands = [f"diff -L a -L b {chance.choice(options)} a{n} b{n}" for n in range(150)]
    check_same(commands, tmp_path, needs=["diff"], files=files)


@pytest.mark.parametrize("seed", range(2))
def test_patch_places_hunks_in_the_same_way(seed, tmp_path):
    chance, files = generate(seed, 100)
    commands = [
        f"diff -L a -L b {chance.choice(['-u', '-u', '-U1', '-U0', '-c', ''])} a{n} b{n}"
        f" | patch {chance.choice(['', '-f', '-t', '-l -F3'])} -r - c{n} 2>&1; echo $?; cat c{n}"
        for n in range(100)
    ]
    check_same(commands, tmp_path, needs=["diff", "patch"], files=files)
