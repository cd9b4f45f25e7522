"""--suspend and nacre resume."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, nacre


@pytest.fixture
def run(tmp_path):
    config = {
        "tools": {"pay": {"command": ["tee", "-a", "paid"]}},
        "grants": [{"tool": "pay"}],
        "guards": [{"tool": "pay", "then": "ask"}],
    }
    (tmp_path / "c.json").write_text(json.dumps(config))
    (tmp_path / "paid").write_text("")

    def run(command, *args, home="home", **options):
        env = {**os.environ, "NACRE_HOME": str(tmp_path / home)}
        return nacre(command, "--config", "c.json", *args, cwd=tmp_path, env=env, **options)

    return run


def paid(tmp_path):
    return [json.loads(line)["n"] for line in (tmp_path / "paid").read_text().splitlines()]


def test_a_pipeline_goes_on_in_later_processes(run, tmp_path):
    code = "echo before; for n in 1 2; do tool pay --n $n; done | grep -o '[0-9]'; cat; exit 3"
    first = run("sh", "--suspend", "s", "-c", code, stdin=b"input\n")
    assert (first.returncode, first.stdout) == (75, b"before\n")
    assert b'1  pay {"n":1}' in first.stderr
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("s", "home/resume.key")] == [0o600] * 2
    second = run("resume", "s", "--approve", "1", "--suspend", "s")
    last = run("resume", "s", "--approve", "2")
    assert (second.returncode, last.returncode, second.stdout + last.stdout) == (75, 3, b"1\n2\ninput\n")
    assert paid(tmp_path) == [1, 2]


def test_a_call_with_no_decision_stays_pending(run, tmp_path):
    code = "const f = n => pay({n}).then(r => r.n, e => e.code); [...await Promise.all([f(1), f(2)]), await f(3)]"
    first = json.loads(run("js", "--json", "--suspend", "s", "-e", code).stdout)
    assert (first["status"], [call["id"] for call in first["pending"]]) == ("suspended", [1, 2])
    assert run("resume", "s", "--reject", "1").returncode == 75
    last = json.loads(run("resume", "s", "--json", "--approve", "2").stdout)
    assert (last["value"], paid(tmp_path)) == (["rejected", 2, "rejected"], [2])


def test_a_refusal_does_not_use_the_save_up(run, tmp_path):
    run("js", "--suspend", "s", "-e", "await pay({n: 1})")
    run("js", "--suspend", "foreign", "-e", "await pay({n: 2})", home="elsewhere")
    data = (tmp_path / "s").read_bytes()
    (tmp_path / "cut").write_bytes(data[:-1])
    (tmp_path / "altered").write_bytes(data.replace(b'"n":1', b'"n":9'))
    for args, why in [
        (["s"], "these calls wait"),
        (["s", "--approve", "7"], "no pending call"),
        (["s", "--approve", "1", "--reject", "1"], "twice"),
        (["s", "--approve", "1", "--suspend", "no/folder"], "cannot save"),
        (["s", "--approve", "1", "--mount", ROOT / "docs"], "no mount at"),
        (["cut", "--approve", "1"], "cut short"),
        (["altered", "--approve", "1"], "altered"),
        (["foreign", "--approve", "1"], "another key"),
        (["c.json", "--approve", "1"], "not a save"),
        (["--approve", "1"], "one FILE"),
    ]:
        done = run("resume", *args)
        assert (done.returncode, done.stdout, why in done.stderr.decode()) == (125, b"", True), done.stderr
    assert paid(tmp_path) == []
    with ThreadPoolExecutor(4) as pool:
        racers = list(pool.map(lambda _: run("resume", "s", "--approve", "1"), range(4)))
    assert (sorted(done.returncode for done in racers), paid(tmp_path)) == ([0, 125, 125, 125], [1])
    assert sum(b"already claimed" in done.stderr for done in racers) == 3


def test_a_run_that_could_not_be_saved_does_not_start(run, tmp_path):
    for target in ("no/folder", "."):
        done = run("js", "--suspend", target, "-e", "console.log(1)")
        assert (done.returncode, done.stdout) == (125, b"")
    assert run("js", "--suspend", "s", "-e", "1").returncode == 0
    assert not (tmp_path / "s").exists()
    assert run("js", "--approve", "1", "-e", "1").returncode == 125
