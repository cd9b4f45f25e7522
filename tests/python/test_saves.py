"""Suspending, saving, loading and resuming."""

import asyncio
import hashlib
import hmac
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import nacre
import pytest

ASK = [{"tool": "pay", "then": "ask"}]
SAMPLES = Path(__file__).parent.parent / "cases/saves"


class Bank:
    def __init__(self):
        self.calls = []
        self.tools = {"pay": self.pay, "look": self.look}

    def pay(self, n: int):
        self.calls.append(("pay", n, nacre.current_call().id))
        return {"paid": n}

    def look(self, n: int):
        self.calls.append(("look", n, nacre.current_call().id))
        return n * n

    def open(self, **options):
        return nacre.Sandbox(self.tools, **{"guards": ASK, "approve": "suspend", **options})

    def load(self, data, **options):
        return nacre.Sandbox.load(data, **{"tools": self.tools, "approve": "suspend", **options})


@pytest.fixture
def bank():
    return Bank()


def approve_all(box, **options):
    return box.resume({call.id: True for call in box.pending}, **options)


def reseal(data):
    return data[:-32] + hashlib.sha256(data[:-32]).digest()


def test_a_resumed_run_repeats_nothing(bank):
    box = bank.open()
    first = box.js("console.log(await look({n: 3})); const r = await pay({n: 5}); console.log('after'); return r")
    assert (first.status, first.stdout, bank.calls) == ("suspended", "9\n", [("look", 3, 1)])
    assert [call.tool for call in first.calls] == ["look"]
    assert bank.load(box.save()).resume({}).calls == first.calls
    for each in (bank.load(box.save()), box):
        bank.calls.clear()
        pieces = []
        assert each.pending == first.pending
        result = each.resume({first.pending[0].id: True}, on_output=pieces.append)
        assert (result.value, result.stdout, [str(piece) for piece in pieces]) == (
            {"paid": 5},
            "9\nafter\n",
            ["after\n"],
        )
        assert [(call.tool, call.outcome) for call in result.calls] == [("look", "ok"), ("pay", "ok")]
        assert bank.calls == [("pay", 5, first.pending[0].id)]
        assert each.js("await look({n: 1}); r.paid").value == 5
        assert bank.calls[-1] == ("look", 1, 3)


JS_STEPS = [
    "log(await pay({n: N}))",
    "log(await Promise.all([pay({n: N}), look({n: N}), pay({n: N + 1}).then(r => look({n: r.paid}))]))",
    "await fs.appendFile('f', 'N,' + await look({n: N})); await pay({n: N}); log(await fs.readFile('f', 'utf8'))",
    "await Promise.all([pay({n: N}), new Promise(r => setTimeout(r, 2))])",
    "{ const r = Math.random() + Date.now(); log(r); await pay({n: N}); log(r, 'again') }",
    "log((await shell('tool pay --n N | tr a-z A-Z')).stdout)",
    "for (let i = 0, s = 0; i < 50000; i++) s += i",
    "kept.push(await pay({n: N})); log(kept.length)",
]
SH_STEPS = [
    "tool pay --n N | grep -o '[0-9]\\+' | sed 's/^/got /'",
    "seq 3 | while read i; do tool pay --n $((N + i)) | tr -d ' \\n'; echo; done | sort -r",
    "{ seq 30000; tool pay --n N; seq 30000; } | wc -c",
    "tool pay --n N > a & tool pay --n 1N > b & tool look --n N; wait; cat a b",
    "x=$(tool pay --n N); kept=$kept.${#x}; echo $kept >&2",
    "exec 3>> notes; echo N >&3; tool pay --n N >&3; exec 3>&-; wc -l < notes",
    "mkdir -p dN; cd dN; tool pay --n N > f; ln f g; mv g ..; cd ..; cat g; rm g",
    "read line; tool pay --n N > /dev/null; echo $line",
    "yes | { tool pay --n N; head -n 2; }",
]


def script(seed):
    rng = random.Random(seed)
    language, steps = ("sh", SH_STEPS) if seed % 2 else ("js", JS_STEPS)
    lines = [rng.choice(steps).replace("N", str(10 * i + 10)) for i in range(6)]
    return language, ";\n".join(lines)


def start(box, seed):
    language, code = script(seed)
    if seed % 4 < 2:
        getattr(box, language)("kept=k" if language == "sh" else "var kept = [0]")
    elif language == "js":
        code = "var kept = [];" + code
    return getattr(box, language)(code if language == "sh" else "var log = console.log;" + code, stdin="1\n2\n3\n")


def outcome(box, result):
    lines = result.stdout.splitlines()
    # A random number is printed before and after a suspension, and must be the same.
    for number, line in enumerate(lines):
        if line.endswith(" again"):
            assert line == lines[number - 1] + " again"
            lines[number - 1] = lines[number] = "random"
    calls = sorted((call.tool, call.outcome) for call in result.calls)
    return [
        result.status,
        result.exit_code,
        lines,
        result.stderr,
        [list(c) for c in calls],
        {path: data.hex() for path, data in box.files.items()},
    ]


@pytest.mark.parametrize("seed", range(24))
def test_suspending_at_every_call_gives_the_uninterrupted_result(seed):
    plain, bank = Bank(), Bank()
    everything = [{"tool": "*", "then": "ask"}] if seed % 3 == 0 else ASK
    whole = plain.open(guards=None)
    expected = outcome(whole, start(whole, seed))
    assert expected[:2] == ["ok", 0], expected
    box = bank.open(guards=everything)
    result = start(box, seed)
    streamed, rng = result.stdout, random.Random(seed)
    assert result.status == "suspended"
    while result.status == "suspended":
        box, pieces = bank.load(box.save("k"), key="k"), []
        result = box.resume({rng.choice(result.pending).id: True}, on_output=pieces.append)
        streamed += "".join(str(piece) for piece in pieces if piece.stream == "stdout")
    assert (outcome(box, result), streamed) == (expected, result.stdout)
    assert sorted(call[:2] for call in bank.calls) == sorted(call[:2] for call in plain.calls)
    assert len({call[2] for call in bank.calls}) == len(bank.calls)


@pytest.mark.parametrize("seed", range(4))
def test_another_process_gives_the_same_result(seed, bank):
    whole = Bank().open(guards=None)
    box = bank.open()
    start(box, seed)
    program = """if 1:
        import json, sys, test_saves as t
        box = t.Bank().load(sys.stdin.buffer.read(), approve=lambda request: True)
        print(json.dumps(t.outcome(box, box.resume({}))))"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        input=box.save(),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parent,
        check=True,
    )
    assert json.loads(done.stdout) == outcome(whole, start(whole, seed))


@pytest.mark.parametrize("mode", ["rw", "overlay"])
def test_a_replay_neither_reads_nor_writes_a_mount(bank, tmp_path, mode):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/in").write_text("then\n")
    (tmp_path / "sub/gone").write_text("")
    (tmp_path / "sub/link").symlink_to("in")
    mounts = [{"host": str(tmp_path), "mode": mode}]
    box = bank.open(mounts=mounts)
    box.sh("cd sub; exec 4>> log")
    code = """x=$(cat link); ls; echo one >&4; exec 3>> out; echo 1 >&3; mkdir d; rm gone; mv d e; chmod 600 out
              ln -s out o; touch -d 2001-01-01 e; tool pay --n 1 > /dev/null
              echo 2 >&3; echo two >&4; echo $x; cat in o log"""
    assert box.sh(code).status == "suspended"
    data = box.save()
    (tmp_path / "sub/in").write_text("now\n")
    (tmp_path / "sub/late").write_text("")
    before = {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")}
    loaded = bank.load(data, mounts=mounts)
    assert {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")} == before
    result = approve_all(loaded)
    assert (result.stdout, result.stderr) == ("gone\nin\nlink\nlog\nthen\nnow\n1\n2\none\ntwo\n", "")
    assert (tmp_path / "sub/out").exists() == (mode == "rw")
    for wrong in (None, [{**mounts[0], "mode": "ro"}], [*mounts, {"host": str(tmp_path), "path": "/more"}]):
        with pytest.raises(nacre.ConfigError, match="mount at /"):
            bank.load(data, mounts=wrong)


def test_a_run_goes_on_in_a_copy_of_its_mount(bank, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name / "sub").mkdir(parents=True)
        (tmp_path / name / "sub/f").write_text(f"{name}\n")
    box = bank.open(mounts=[{"host": str(tmp_path / "first")}])
    box.sh("cd sub")
    result = box.sh("for n in 1 2 3; do cat /workspace/sub/f f; tool pay --n $n > /dev/null; done; pwd -P")
    while result.status == "suspended":
        box = bank.load(box.save(), mounts=[{"host": str(tmp_path / "second")}])
        result = approve_all(box)
    assert result.stdout == "first\n" * 2 + "second\n" * 4 + "/workspace/sub\n"


def test_mounts_are_never_taken_from_a_save(tmp_path):
    (tmp_path / "a").write_text("host")
    mount = {"host": str(tmp_path), "path": "/data"}
    data = nacre.Sandbox(mounts=[{**mount, "mode": "rw"}]).save()
    assert os.fsencode(tmp_path) not in data
    probe = "cat /data/a; echo x > /data/b && echo ' wrote'"
    assert nacre.Sandbox.load(data).sh(probe).stdout == ""
    assert nacre.Sandbox.load(data, mounts=[{**mount, "mode": "ro"}]).sh(probe).stdout == "host"
    assert nacre.Sandbox.load(data, mounts=[mount]).sh(probe).stdout == "host wrote\n"
    narrow = nacre.Sandbox(mounts=[{**mount, "mode": "ro"}]).save()
    assert nacre.Sandbox.load(narrow, mounts=[{**mount, "mode": "rw"}]).sh(probe).stdout == "host"
    assert nacre.Sandbox.load(nacre.Sandbox().save(), mounts=[mount]).sh(probe).stdout == "host wrote\n"
    assert not (tmp_path / "b").exists()


def test_what_the_caller_does_to_files_in_mid_run_is_replayed(bank):
    def look(n: int):
        box.files["given"] = "by a handler"
        del box.files["old"]
        return list(box.files)

    box = nacre.Sandbox([bank.pay, look], guards=ASK, approve="suspend", files={"old": ""})
    box.sh("tool look --n 1 > /dev/null; cat given; ls; tool pay --n 1 > /dev/null; cat later")
    box.files["later"] = "while it waited"
    assert approve_all(bank.load(box.save())).stdout == "by a handlergiven\nwhile it waited"


def test_an_idle_save_keeps_files_variables_and_changes():
    box = nacre.Sandbox(files={"start": "s", "gone": ""}, env={"A": "1", "B": "2"})
    box.js("var n = 41; const f = () => ++n")
    box.sh(
        "v=7; rm gone; mkdir d; cd d; echo hi > a; ln a b; ln -s a c; chmod 640 a; truncate -s 1G /tmp/holes; umask 77"
    )
    probe = "stat -c '%n %s %a %h %i %y' . * /tmp/*; pwd; umask; echo $v"
    loaded = nacre.Sandbox.load(box.save(), env={"B": "3"})
    assert (loaded.sh(probe).stdout, loaded.changes()) == (box.sh(probe).stdout, box.changes())
    assert loaded.js("f()").value == 42
    assert loaded.sh("echo more >> d/b; cat d/c; echo $A$B", fresh=True).stdout == "hi\nmore\n13\n"
    assert loaded.js("Math.random()").value != nacre.Sandbox.load(box.save()).js("Math.random()").value
    assert len(box.save()) < 100 << 10


def test_the_saved_policy_stays_in_force(bank):
    grants = [{"tool": "pay", "max_calls": 2}, {"tool": "look", "where": {"n": {"le": 5}}}]
    box = bank.open(
        grants=grants,
        guards=[{"tool": "look", "after": "pay", "where": {"n": {"eq": 1}}, "then": "deny"}],
        limits={"processes": 5},
    )
    box.js("await pay({n: 1})")
    loaded = bank.load(box.save(), grants=[{"tool": "**"}], limits={"processes": 50})
    assert [loaded.can_call("look", {"n": n}) for n in (1, 2, 6)] == [False, True, False]
    assert loaded.js("await pay({n: 2}); await pay({n: 3}).catch(e => e.code)").value == "budget"
    assert loaded.sh("cat | cat | cat | cat | cat | cat").error.kind == "processes"
    assert not bank.load(box.save(), grants=[{"tool": "pay"}]).can_call("look", {"n": 2})
    for _ in range(70):  # more than a gate can have ancestors
        box = bank.load(box.save(), grants=grants[:1])
    assert box.js("await pay({n: 2}); await pay({n: 3}).catch(e => e.code)").value == "budget"


def test_a_resumed_call_goes_through_the_gate_again(bank):
    box = bank.open()
    box.js("await pay({n: 1}).catch(e => e.code)")
    assert approve_all(bank.load(box.save(), guards=[{"tool": "pay", "then": "deny"}])).value == "denied"
    assert box.resume({1: nacre.Decision(False, reason="no")}).value == "rejected"
    assert bank.calls == []


def test_a_decision_given_by_id_beats_a_wider_one(bank):
    box = bank.open()
    box.js("await Promise.all([1, 2, 3].map(n => pay({n}).then(r => r.paid, e => e.code)))")
    wide = nacre.Decision(where={"n": {"le": 9}})
    assert bank.load(box.save()).resume({1: wide, "2": False}).value == [1, "rejected", 3]
    assert [call.id for call in bank.load(box.save(), approve=None).resume({2: True}).pending] == [1, 3]


def test_a_damaged_or_foreign_save_is_refused(bank):
    box = bank.open()
    box.js("await pay({n: 1})")
    plain, signed = box.save(), box.save(b"k" * 100)
    assert signed[-32:] == hmac.digest(b"k" * 100, signed[-64:-32], "sha256")
    assert box.save("k")[-32:] == hmac.digest(b"k", signed[-64:-32], "sha256")
    for at in range(len(plain)):
        for data in (plain[:at], plain[:at] + bytes([plain[at] ^ 1]) + plain[at + 1 :]):
            with pytest.raises(nacre.Error):
                bank.load(data)
    forged = reseal(signed[:-32].replace(b'"ask"', b'"aSk"')) + signed[-32:]
    for data, key, why in [
        (plain + b"\0", None, "altered"),
        (b"{}" * 100, None, "not a save"),
        (reseal(plain[:8] + b"\2" + plain[9:]), None, "later Nacre"),
        (plain, "k", "not signed"),
        (signed, None, "give the key"),
        (signed, "other", "another key"),
        (forged, b"k" * 100, "altered"),
        (plain, "", "empty"),
        ("text", None, "bytes"),
    ]:
        with pytest.raises(nacre.ConfigError, match=why):
            bank.load(data, key=key)
    with pytest.raises(nacre.ConfigError, match="waits to call pay"):
        nacre.Sandbox.load(plain)
    assert bank.calls == []


def test_a_script_that_asks_for_something_else_is_refused(bank):
    box = bank.open()
    box.js("await look({n: 111}); await pay({n: 222})")
    for old, new in [
        (b"n: 111", b"n: 112"),
        (b"n: 222", b"n: 999"),
        (b"await look({n: 111});", b"for (;;);            "),
    ]:
        with pytest.raises(nacre.Error, match="no longer does what it did"):
            bank.load(reseal(box.save().replace(old, new)))
    assert len(bank.calls) == 1


def test_only_one_resume_is_claimed(bank):
    claimed = []

    def claim(save_id):
        claimed.append(save_id)
        return claimed.count(save_id) == 1

    box = bank.open()
    box.js("await pay({n: 1}); await pay({n: 2})")
    first, second = bank.load(box.save(), claim=claim), bank.load(bank.load(box.save()).save(), claim=claim)
    for mistake in ({9: True}, {1: "yes"}, {1: True, "1": False}, [1]):
        with pytest.raises(nacre.ConfigError):
            first.resume(mistake)
    assert claimed == []
    assert approve_all(first).status == "suspended"
    for late in (second, bank.load(box.save(), claim=lambda save_id: 1)):
        with pytest.raises(nacre.Error, match="already claimed"):
            approve_all(late)
    assert approve_all(first).ok
    assert (len(set(claimed)), [call[1] for call in bank.calls]) == (2, [1, 2])


def test_resuming_on_a_loop(bank):
    async def claim(save_id):
        return True

    async def main():
        box = bank.open()
        await box.sh_async("tool pay --n 4 | tr -d ' \\n'")
        return await bank.load(box.save(), claim=claim).resume_async({1: True})

    assert asyncio.run(main()).stdout == '{"paid":4}'


def test_a_suspended_run_holds_the_sandbox_until_it_is_cancelled(bank):
    box = bank.open()
    box.js("var kept = 1; await pay({n: 1})")
    for use in (lambda: box.js("1"), box.fork):
        with pytest.raises(nacre.Error, match="suspended"):
            use()
    box.cancel()
    result = box.js("kept")
    assert (result.value, result.state_lost, box.pending, bank.calls) == (1, False, [], [])
    with pytest.raises(nacre.Error, match="no run is suspended"):
        box.resume({})


def test_timers_and_wall_time_stand_still_while_it_waits(bank):
    box = bank.open(limits={"wall_ms": 1000})
    box.js(
        "let t; const late = new Promise(f => t = setTimeout(f, 900));"
        "await Promise.race([pay({n: 1}), late]).finally(() => clearTimeout(t))"
    )
    loaded = bank.load(box.save())
    time.sleep(1.05)
    assert [
        approve_all(each).value
        for each in (
            box,
            loaded,
        )
    ] == [{"paid": 1}] * 2


def test_limits_go_on_from_where_they_were(bank):
    work = "for (let i = 0; i < 1e5; i++);"
    steps = bank.open().js(work).usage.steps
    box = bank.open(limits={"steps": steps * 3 // 2})
    assert box.js(f"{work} await pay({{n: 1}}); {work}").status == "suspended"
    assert approve_all(bank.load(box.save())).error.kind == "steps"


def test_a_journal_is_bounded(bank):
    box = bank.open(limits={"memory_mb": 8})
    box.sh("head -c 9M /dev/urandom > /dev/null; tool pay --n 1")
    with pytest.raises(nacre.Error, match="cannot be saved"):
        box.save()
    assert approve_all(box).ok


def test_secrets_are_blotted_out(bank, monkeypatch):
    monkeypatch.setenv("PLANTED", "s3cret-token-value")
    secrets = {"a": {"env": "PLANTED", "hosts": ["example.com"]}}
    tools = {**bank.tools, "send": lambda text: text}
    options = {"tools": tools, "secrets": secrets, "approve": "suspend"}
    box = nacre.Sandbox(**options, guards=[*ASK, {"tool": "send", "then": "ask"}], files={"f": "s3cret-token-value"})
    box.js("var text = await fs.readFile('f', 'utf8'), coded = btoa(text)")
    box.js(
        "console.log(text); await Promise.all([pay({n: 1}), send({text}).catch(e => e.code)])",
        stdin="s3cret-token-value",
    )
    data = box.save()
    assert b"s3cret" not in data
    assert b"czNjcmV0" not in data
    loaded = nacre.Sandbox.load(nacre.Sandbox.load(data, **options).save(), **options)
    assert approve_all(loaded).value == [{"paid": 1}, "denied"]
    assert loaded.files["f"] == b"*" * 18


def digest_of_interpreter(box):
    (digest,) = re.findall(rb"@([0-9a-f]{64})", box.save())
    return digest


def test_another_build_keeps_the_files_and_reports_the_lost_state():
    box = nacre.Sandbox(files={"a": "kept"})
    box.js("var n = 1")
    loaded = nacre.Sandbox.load(reseal(box.save().replace(digest_of_interpreter(box), b"0" * 64)))
    result = loaded.js("[typeof n, await fs.readFile('a', 'utf8')]")
    assert (result.value, result.state_lost, loaded.js("1").state_lost) == (["undefined", "kept"], True, False)


@pytest.mark.parametrize("language", ["js", "sh"])
def test_another_build_resumes_only_a_run_that_began_afresh(bank, language):
    box = bank.open(files={"a": "kept"})
    getattr(box, language)("n=1")
    ours = digest_of_interpreter(box)
    box.js("await pay({n: 1})")
    loaded = bank.load(reseal(box.save().replace(ours, b"0" * 64)))
    result = approve_all(loaded)
    if language == "js":
        assert (result.error.kind, result.state_lost, bank.calls) == ("state_lost", True, [])
    else:
        assert (result.value, loaded.sh("true").state_lost) == ({"paid": 1}, True)
    assert loaded.files["a"] == b"kept"


def test_the_sample_of_version_1_loads(bank):
    box = bank.load((SAMPLES / "1.save").read_bytes(), key="sample")
    result = box.js("await pay({n: 2}).then(() => pay({n: 3})).catch(e => e.code)")
    assert (result.status, result.pending[0].id) == ("suspended", 3)
    result = approve_all(box)
    assert result.value == "budget"
    probe = box.sh("cat c; stat -c '%a %h %Y' b; echo $STAGE; stat -c %s /tmp/holes")
    assert (probe.stdout, probe.state_lost) == ("hi\n640 2 978307200\ntest\n1073741824\n", True)
    assert box.changes() == {"written": ["/tmp/holes", "d/a", "d/b"], "removed": ["gone"]}


def test_the_sample_of_a_suspended_run_resumes(bank):
    result = approve_all(bank.load((SAMPLES / "1-suspended.save").read_bytes(), key="sample"))
    assert (result.stdout, result.value, bank.calls) == ("9\n", {"paid": 9}, [("pay", 9, 2)])


def test_a_save_with_very_many_marks_loads():
    def tool():
        return 1

    tools = {f"t{number}": tool for number in range(33_000)}
    guards = [{"tool": "t0", "after": "t32999", "then": "deny"}]
    with nacre.Sandbox(tools=tools, guards=guards, limits={"tool_calls": None, "cpu_ms": None}) as box:
        assert box.js("let n = 0; for (const name of listTools()) n += await tools[name](); n").value == 33_000
        loaded = nacre.Sandbox.load(box.save(), tools=tools)
    assert loaded.js("await t0().catch((error) => error.code)").value == "denied"
