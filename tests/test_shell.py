"""What the shell does that real bash cannot be asked about: sessions, stopping, advice and bad input."""

import random
import uuid
from pathlib import Path

import nacre
import pytest
import support


@pytest.fixture
def box():
    with nacre.Sandbox() as sandbox:
        yield sandbox


def test_variables_functions_and_the_folder_last(box):
    assert box.sh("x=1; a=(p q); f() { echo f$1; }; mkdir d; cd d; exit 3").exit_code == 3
    assert box.sh("echo $x ${a[1]} $PWD; f 2; touch here; ls /workspace/d").stdout == "1 q /workspace/d\nf2\nhere\n"


def test_options_traps_and_redirections_do_not_last(box):
    first = box.sh("set -euo pipefail; shopt -s nullglob; trap 'echo bye' EXIT; trap '' TERM; exec 2>&1 >out")
    second = box.sh("false; echo $unset z* $-; trap; cat out")
    assert (first.stdout, second.stdout) == ("", "z* hB\nbye\n")


def test_a_later_run_may_declare_a_name_again(box):
    script = "readonly r=1; f() { :; }; readonly -f f; getopts a o -a; echo $r $o"
    assert [box.sh(script).stdout for _ in range(2)] == ["1 a\n"] * 2
    box.sh("m=(1 2)")
    assert box.sh("declare -A m; m[k]=v; echo ${!m[@]}").stdout == "k\n"
    assert "readonly variable" in box.sh("UID=0").stderr


@pytest.mark.parametrize("ending", ["exec echo done", "echo done; kill $$", "echo done; : ${u?}", "echo done\nfi"])
def test_state_outlives_every_ending(box, ending):
    result = box.sh(f"x=kept; {ending}\necho not reached")
    assert (result.stdout, result.state_lost) == ("done\n", False)
    assert box.sh("echo $x").stdout == "kept\n"


def test_background_jobs_are_drained(box):
    assert box.sh("{ sleep 0.01; echo late; } & echo early").stdout == "early\nlate\n"
    assert box.sh("jobs; wait").stdout == ""


@pytest.mark.parametrize(
    "endless",
    ["while :; do :; done", "y=$(while :; do :; done)", "sleep 100", "sleep 100 & wait", "read < <(sleep 100)"],
)
def test_a_stopped_run_keeps_the_session(endless):
    with nacre.Sandbox(limits={"steps": 3_000_000, "wall_ms": 300}) as box:
        result = box.sh(f"trap 'echo trap' EXIT; x=global; f() {{ local x=local; {endless}; }}; f >out 3>three")
        assert (result.status, result.state_lost, result.stdout) == ("limit", False, "")
        assert box.sh("echo $x $# ${FUNCNAME-none}; echo >&3 || cat out").stdout == "global 0 none\n"


def test_random_numbers_differ_between_subshells(box):
    assert len(set(box.sh("for i in 1 2 3; do (echo $RANDOM$RANDOM$RANDOM); done").stdout.split())) == 3


def test_common_substitutions_and_stages_need_no_copy_of_the_shell():
    with nacre.Sandbox(limits={"processes": 1}) as box:
        assert (
            box.sh('f() { local x=$1; n=$((x * 2)); echo "$n"; }; echo $(f $(f 3)) ${n-unset}').stdout == "12 unset\n"
        )
    with nacre.Sandbox(limits={"processes": 2}) as box:
        assert box.sh("x=$(echo a | tr a b); echo $x").stdout == "b\n"


def test_many_short_jobs_stay_under_the_limit_on_processes(box):
    assert box.sh("for i in {1..1200}; do echo $i & done > f; wait; wc -l < f").stdout == "1200\n"


@pytest.mark.parametrize(
    ("command", "advice"),
    [("python3 x.py", "`node`"), ("ssh a", "tool --list"), ("git log", "diff"), ("pip install x", "`help`")],
)
def test_a_missing_command_says_what_to_use(box, command, advice):
    result = box.sh(command)
    assert result.exit_code == 127
    assert f"{command.split()[0]}: command not found\n" in result.stderr
    assert advice in result.stderr


@pytest.mark.parametrize(
    "script", ["```bash\necho a\necho b\n```", "\ufeffecho a\necho b", "if true; then\r\n echo a\r\nfi\r\necho b\r\n"]
)
def test_a_fence_a_byte_order_mark_and_crlf_are_removed(box, script):
    assert box.sh(script).stdout == "a\nb\n"


def test_a_syntax_error_names_its_line(box):
    result = box.sh("echo a\n\nif true; fi")
    assert (result.stdout, result.exit_code, result.error.kind, result.error.line) == ("a\n", 2, "syntax", 3)


@pytest.mark.parametrize(
    ("first_line", "body"),
    [
        ("#!/bin/bash\r", "echo ok\r"),
        ("#!/usr/bin/env node", "console.log('ok')"),
        ("#!/usr/bin/awk -f", 'BEGIN { print "ok" }'),
        ("", "echo ok"),
    ],
)
def test_scripts_run_by_path(box, first_line, body):
    box.files["s"] = f"{first_line}\n{body}\n".encode()
    assert box.sh("chmod +x s; ./s").stdout == "ok\n"


@pytest.mark.parametrize(
    "script", ["fc -e vi", "shopt -s compat31", "ulimit -n 99999", "history -p !!", "kill -STOP $$"]
)
def test_what_is_not_implemented_is_an_error(box, script):
    result = box.sh(script)
    assert result.exit_code != 0
    assert result.stderr


@pytest.mark.parametrize("command", ["bash s", "bash < s", ". ./s", "chmod +x s; ./s"])
def test_a_file_saved_with_crlf_and_a_byte_order_mark_runs(box, command):
    box.files["s"] = "\ufeffif true; then\r\ncat <<E\r\na\r\nE\r\nfi\r\necho b \\\r\nc\r\n".encode()
    assert box.sh(command).stdout == "a\nb c\n"


def test_every_program_has_help_and_a_row_in_the_docs(box):
    table = (Path(__file__).parent.parent / "docs/commands.md").read_text()
    documented = "".join(line.split("|")[1] for line in table.splitlines() if line.startswith("| `"))
    programs = box.sh("ls /usr/bin").stdout.split()
    assert "grep" in programs
    for name in programs:
        assert f"`{name}`" in documented
        # `test` takes any word for a string, and `curl` is there only with a grant.
        if name not in ("test", "curl"):
            assert name in box.sh(f"/usr/bin/{name} --help 2>&1").stdout.replace("--help", ""), name


def test_a_limit_warns_and_lasts_for_one_run(box):
    result = box.sh("ulimit -n 20; ulimit -n; set -r")
    assert result.stdout == "20\n"
    assert "sandbox's own limits" in result.stderr
    assert box.sh("ulimit -n; cd /tmp").stdout == "1024\n"
    assert box.sh("pwd").stdout == "/tmp\n"


def test_uuidgen_gives_a_new_version_4_uuid(box):
    first, second = box.sh("uuidgen; uuidgen").stdout.split()
    assert first != second
    assert (uuid.UUID(first).version, str(uuid.UUID(first))) == (4, first)


def test_a_script_from_the_host_can_enter_its_folder(tmp_path):
    (tmp_path / "s.sh").write_text('cd "$(dirname "$0")" && echo $0 $PWD')
    assert support.nacre("sh", tmp_path / "s.sh").stdout == b"s.sh /workspace\n"


def test_a_long_document_on_standard_input_is_read_in_linear_time():
    with nacre.Sandbox(limits={"steps": 20_000_000}) as box:
        assert box.sh("{ echo 'wc -l <<E'; seq 20000; echo E; echo echo end; } | bash").stdout == "20000\nend\n"


def test_a_string_too_long_to_address_is_a_memory_limit(box):
    assert box.sh("printf %9999999999s x").error.kind == "memory_mb"


def test_help_lists_builtins_and_programs(box):
    assert {"mapfile", "grep", "node"} <= set(box.sh("help").stdout.split())


DEEP = 50_000


@pytest.mark.parametrize(
    "script",
    [
        "f() { f; }; f",
        'x="eval \\$x"; eval $x',
        "echo . ./s > s; . ./s",
        "( " * DEEP,
        "echo " + "${x:-" * DEEP + "}" * DEEP,
        "echo $((" + "(" * DEEP + "1" + ")" * DEEP + "))",
        "[[ " + "! " * DEEP + "a ]]",
        "[ " + "! \\( " * DEEP + "a ]",
        "f() { " + "true && " * DEEP * 4 + "true; }; declare -f f; f",
    ],
    ids=lambda script: script[:12],
)
def test_deep_nesting_is_an_error_and_not_a_crash(box, script):
    result = box.sh(script)
    assert (result.status, result.state_lost) == ("error", False), result.stderr[-200:]


PIECES = r"""
    $ ${ } { ( ) (( )) $(( $( ` ' " \ [ ] [[ ]] ; ;; & && | < > << <<< >& <( # ! * ? @ : - + = += % / , .. ~ ^ =~
    0 1 -1 é a a= a=( a[ $a ${a ${a[@] ${#a ${!a $@ if then fi for in do done while case esac f f() time select coproc
    echo printf read declare local unset -a -A -n -i -p -v eval set shift test let trap alias mapfile getopts
    pushd return
""".split()  # noqa: SIM905


@pytest.mark.parametrize("seed", range(3))
def test_nonsense_never_crashes_the_shell(seed):
    rng = random.Random(seed)
    with nacre.Sandbox(limits={"steps": 300_000, "wall_ms": 200}) as box:
        for _ in range(1500):
            script = "".join(piece + rng.choice(["", " ", " "]) for piece in rng.choices(PIECES, k=rng.randint(1, 9)))
            result = box.sh(script)
            assert "crashed" not in result.text(), script
