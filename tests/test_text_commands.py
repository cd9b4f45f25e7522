"""The text commands beside the real ones, on seeded input and options, and on more than fits in memory."""

import random
import shlex

import pytest
from differential import check_same
from support import nacre

# There is no NaN here, because GNU's sort 9.1 orders equal ones by the padding in a long double.
WORDS = [
    *["", "a", "B", "b", "ab", "aB", "a.b", "a~", "a1", "a01", "a10", "a2.tar.gz", ".x", ".", "..", "_a", "é", "a\x01"],
    *[
        "0",
        "-0",
        "1",
        "01",
        "2",
        "10",
        "-1",
        "-10",
        "1.5",
        "1.50",
        ".5",
        "-.5",
        "1.10",
        "1e2",
        "+3",
        "0x1F",
        "-",
        "9" * 30,
    ],
    *[
        "1K",
        "2k",
        "1.5M",
        "-1K",
        "0K",
        "jan",
        "FEB",
        "March",
        "\udcff",
        "a\0b",
        "same-long-start-1",
        "same-long-start-2",
    ],
]
PROSE = ["a", "an", "the", "(so)", "end.", "Mr.", "why?", "comma,", "'quoted.'", "longer", "considerably", "#", "é"]
GAPS = [" ", " ", " ", "  ", "\t", ",", ",", " ,"]


def make_lines(pick, count, words=WORDS, gaps=GAPS, most=4):
    def line():
        text = "".join(pick.choice(gaps) + pick.choice(words) for _ in range(pick.randint(0, most)))
        return text if pick.random() < 0.2 else text[1:]

    return "".join(line() + "\n" for _ in range(count))[: pick.choice([None, None, -1])]


def some(pick, *options):
    return " ".join(option for option in options if pick.random() < 0.3)


def ordering(pick):
    kind = pick.choice(["", "", "", "n", "n", "g", "h", "M", "V", "d", "i", "dV"])
    return kind + "".join(letter for letter in "bfr" if pick.random() < 0.2)


def position(pick, least_byte):
    byte = f".{pick.randint(least_byte, 4)}" if pick.random() < 0.3 else ""
    return f"{pick.randint(1, 4)}{byte}"


def sort_options(pick):
    keys = [
        f"-k{position(pick, 1)}{pick.choice(['', ordering(pick)])}"
        + pick.choice(["", f",{position(pick, 0)}", f",{position(pick, 0)}b"])
        for _ in range(pick.choice([0, 1, 1, 2, 3]))
    ]
    flags = [f"-{letter}" for letter in ordering(pick)]
    return " ".join([*flags, *keys, some(pick, "-s", "-u", "-r"), pick.choice(["", "", "-t,", "-t' '"])])


@pytest.mark.parametrize("seed", range(3))
def test_sort(seed, tmp_path):
    pick = random.Random(seed)
    files = {"few": make_lines(pick, 30), "many": make_lines(pick, 400)}
    commands = []
    for _ in range(60):
        sort = f"sort {sort_options(pick)}"
        commands += [f"{sort} few many", f"{sort} -c few 2>&1", f"{sort} few > a; {sort} -o b many; {sort} -m a b a"]
    check_same(commands, tmp_path, needs=["sort"], files=files)


def test_sort_merges_its_blocks(tmp_path):
    files = {"part": make_lines(random.Random(1), 5000) + "\n"}
    commands = [f"cat {'part ' * 55} > big"]
    for options in ["", "-r", "-u -k2,2", "-s -t, -k2,2nr", "-r -k2,2V -S 1M"]:
        commands.append(f"sort {options} big | uniq -c | sed -n 1~50p")
    check_same(commands, tmp_path, needs=["sort"], files=files)


def ranges(pick):
    bounds = [sorted([pick.randint(1, 6), pick.randint(1, 6)]) for _ in range(pick.randint(1, 3))]
    return ",".join(pick.choice([f"{a}", f"{a}-{b}", f"{b}-", f"-{a}"]) for a, b in bounds)


def number(pick):
    return f"{pick.uniform(-1, 3) * 10 ** pick.randint(0, 10):.{pick.choice([0, 0, 1, 3])}f}"


def generate(pick):
    n, width = pick.randint(0, 40), pick.randint(1, 60)
    tabs = pick.choice(["", "-t3", "-t1", "-t2,7,9", "-t4,/3", "-t3,+5"])
    step = pick.choice(["0.1", "0.25", "1", "0.3", "1e-1", "0.007"])
    text = pick.choice(["mixed", "prose"])
    return [
        f"cut {some(pick, '-s', '--complement', '--output-delimiter=::')} -d, -f{ranges(pick)} mixed",
        f"cut {some(pick, '-z', '--complement', '--output-delimiter=::')} -b{ranges(pick)} mixed",
        f"sort mixed | uniq {some(pick, '-c', '-d', '-u', '-i', '-f1', '-s1', '-w2')}",
        f"cat {text} | {pick.choice(['head', 'tail'])} -{pick.choice('nc')} {pick.choice(['', '+', '-'])}{n}",
        f"{pick.choice(['head', 'tail'])} -{pick.choice('nc')} {pick.choice(['', '+', '-'])}{n} {text}",
        f"wc {some(pick, '-l', '-w', '-m', '-c', '-L')} mixed prose",
        f"fold {some(pick, '-s', '-b')} -w{width} {text}",
        f"fmt {some(pick, '-c', '-t', '-u', '-s')} {pick.choice(['', '', '-p#'])} -w{width} prose",
        f"expand {some(pick, '-i')} {tabs} {text}",
        f"expand {text} | unexpand {some(pick, '-a')} {tabs} - {text}",
        f"join {some(pick, '-a1', '-a2', '-i', '-t,', '-eX', '-oauto', '--header')}"
        " <(sort mixed) <(sort other) 2>/dev/null",
        f"comm {some(pick, '-1', '-2', '-3', '--total')} <(sort mixed) <(sort {some(pick, '-f')} other) 2>&1",
        f"seq {some(pick, '-w', '-s,')} -- {pick.randint(-20, 5) / 10} {step} {pick.randint(0, 30) / 10}",
        f"numfmt --to={pick.choice(['none', 'si', 'iec', 'iec-i'])} {some(pick, '--round=nearest', '--format=%.2f')}"
        f" {some(pick, '--to-unit=7', '--padding=9')} -- {' '.join(number(pick) for _ in range(8))}",
        f"split {pick.choice(['-l', '-b9', '-C', '-C1', '-n', '-nl/', '-nr/'])}{n % 9 + 5} {text}; wc -c x*; rm x*",
        f"shuf --random-source=prose {some(pick, f'-n{n}')} mixed",
        f"printf '%s\\n' {shlex.join(pick.choices('abcdefgh', k=n // 2 * 2))} | tsort 2>&1",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_other_commands(seed, tmp_path):
    pick = random.Random(seed)
    files = {
        "mixed": make_lines(pick, 30),
        "other": make_lines(pick, 30),
        "prose": make_lines(pick, 40, PROSE, [" "] * 12 + ["  ", "\t", "    "], 14),
    }
    check_same([command for _ in range(8) for command in generate(pick)], tmp_path, needs=["numfmt"], files=files)


@pytest.mark.parametrize(
    "command",
    ["cat -n", "head -n -3", "tail -n 3", "tail -c 9", "cut -c2-", "tr a b", "uniq -c", "rev", "shuf -n 3", "sort -c"],
)
def test_streams_more_than_fits_in_memory(command):
    script = f"set -o pipefail; {{ yes {'a' * 99} || :; }} | head -c 40M | tail -n +2 | head -n -1 | {command} | wc -c"
    done = nacre("sh", "--limit", "memory_mb=24", "-c", script)
    assert (done.returncode, done.stderr) == (0, b"")


def test_iconv_in_place_keeps_a_file_that_it_cannot_convert():
    done = nacre("sh", "-c", "echo aéb > f; iconv -t ascii -o f f; cat f; iconv -t ascii//TRANSLIT -o f f; cat f")
    assert done.stdout.decode() == "aéb\naeb\n"


def test_rev_passes_bytes_that_are_no_characters():
    assert nacre("sh", "-c", r"printf 'a\377é\0b\n' | rev").stdout == "b\0é".encode() + b"\xffa\n"
