"""The file commands against the real ones, on generated input, and where the sandbox has no real counterpart."""

import random
import shlex

import pytest
from differential import check_same
from support import nacre


def words(rng, pieces, count, longest):
    made = {"".join(rng.choices(pieces, k=rng.randint(1, longest))) for _ in range(count)}
    return sorted(made - {".", "..", "-"})


def touch(names):
    return f"touch -- {shlex.join(names)}"


def test_modes(tmp_path):
    rng = random.Random(1)

    def clause():
        actions = [
            rng.choice("+-=") + rng.choice([rng.choice("ugo"), *["".join(rng.sample("rwxXst", rng.randint(0, 3)))] * 4])
            for _ in range(rng.randint(1, 2))
        ]
        return "".join(rng.sample("ugoa", rng.randint(0, 2)) + actions)

    modes = [",".join(clause() for _ in range(rng.randint(1, 2))) for _ in range(120)]
    commands = ["touch f; mkdir d", *(f"chmod -v -- {mode} f d 2>&1" for mode in modes), "chmod 700 d"]
    check_same(commands, tmp_path, needs=["chmod"])


def test_wildcards(tmp_path):
    rng = random.Random(2)
    # glibc's "?" also matches one byte of a longer character, so there are none here.
    names = words(rng, "abA.-]![*\\", 80, 3)
    pieces = [
        *"ab.*?*]é",
        "[ab]",
        "[!a]",
        "[^.]",
        "[]a]",
        "[a-]",
        "[A-b]",
        "[[:upper:]]",
        "\\*",
        "\\[",
        "[\\]]",
        "[é!]",
    ]
    commands = [
        f"find . {rng.choice(['-name', '-iname'])} {shlex.quote(pattern)} | sort"
        for pattern in words(rng, pieces, 120, 3)
    ]
    check_same([touch(names), *commands], tmp_path, needs=["find", "sort"])


def test_order_and_columns(tmp_path):
    rng = random.Random(3)
    names = words(rng, [*"aB.~-_0019日", "10", ".gz", "name"], 150, 5)
    commands = [f"ls -A {form} -w {rng.randint(1, 200)}" for form in ["-C", "-x", "-m", "-CF -T 4"] * 8]
    check_same([touch(names), "ls -Av", "ls -AX", *commands], tmp_path, needs=["ls"])


def test_quoting(tmp_path):
    names = words(random.Random(4), [*"ab '\"$#~{}\\=:]é\t\n\x01?"], 300, 3)
    # GNU 9.1 leaves out the "$" before the first escape of such a name.
    names = [name for name in names if not (name[0] < " " and "'" in name and name[-1] < " ")]
    styles = ["shell", "shell-always", "shell-escape", "shell-escape-always", "c", "c-maybe", "escape", "locale"]
    commands = [f"ls --quoting-style={style}" for style in styles]
    check_same([touch(names), *commands], tmp_path, needs=["ls"])


def test_resolving_paths(tmp_path):
    rng = random.Random(5)
    setup = "mkdir -p 1/2/3/4/5/d/e; cd 1/2/3/4/5; touch f; ln -s d/e l; ln -s no b; ln -s ../f d/k"
    paths = [
        "/".join(rng.choices([*"deflbkx", "..", "."], k=rng.randint(1, 4))) + rng.choice(["", "/"]) for _ in range(150)
    ]
    commands = [
        f"realpath {how} {' '.join(paths)} 2>&1" for how in ["", "-e", "-m", "-s", "-se", "-L", "--relative-to=l"]
    ]
    check_same([setup, *commands], tmp_path, needs=["realpath"])


def test_splitting_input(tmp_path):
    rng = random.Random(6)
    commands = [
        f"printf '%s\\n' {shlex.quote(text)} | xargs {rng.choice(['', '-n2', '-L1', '-L2', '-I.'])} printf '<%s>' ."
        for text in words(rng, ["a", "b", " ", " ", "\t", "\n", "\n", "'x y'", '""', "\\ ", "\\\n", "'"], 120, 8)
    ]
    check_same(commands, tmp_path, needs=["xargs"])


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "id; whoami; hostname; uname -a; nproc",
            "uid=1000(user) gid=1000(user) groups=1000(user)\nuser\nnacre\n"
            "Linux nacre 6.1.0-nacre #1 Nacre wasm32 GNU/Linux\n1\n",
        ),
        ("echo a > f; touch -d @0 f; ls -l f", "-rw-r--r-- 1 user user 2 Jan  1  1970 f\n"),
        ("mkdir d; touch d/{b,C,a}; find d", "d\nd/C\nd/a\nd/b\n"),
        ("rm -r / 2>&1 | head -1", "rm: it is dangerous to operate recursively on '/'\n"),
        (
            "ls -Z 2>&1; echo $?",
            "ls: option '-Z' is not supported in this sandbox\nTry 'ls --help' for more information.\n2\n",
        ),
        ("printf '%s\\n' {1..100} | xargs -P 100 -I{} sleep 0.01; echo $?", "0\n"),
        (
            "mkdir -p $(printf 'd/%.0s' {1..1500}); cp -r d e; tree -i e | tail -1; find e | wc -l; rm -r d e; ls",
            "1500 directories, 0 files\n1500\n",
        ),
    ],
)
def test_sandbox(script, expected):
    done = nacre("sh", "-c", script)
    assert (done.stdout.decode(), done.stderr) == (expected, b"")


def test_a_move_that_cannot_finish_keeps_its_source(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * (2 << 20))
    script = "mv big /tmp; echo $?"
    done = nacre("sh", "--mount", f"{tmp_path}:/workspace:rw", "--limit", "files_mb=1", "-c", script)
    assert (done.stdout, done.stderr) == (b"1\n", b"mv: error writing '/tmp/big': No space left on device\n")
    assert (tmp_path / "big").stat().st_size == 2 << 20
