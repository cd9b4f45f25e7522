"""Forks and children."""

import random
import threading

import nacre
import pytest


def pay(n: int):
    return n


def look():
    return "seen"


STATE = "stat -c '%n %F %s %a %h' $(find . /tmp -mindepth 1 | sort); find . /tmp -type f | sort | xargs md5sum"


def test_a_fork_has_the_same_state_and_then_its_own():
    box = nacre.Sandbox(files={"a": "one"}, env={"A": "1"})
    box.js("var list = [1]; Math.random()")
    box.sh("mkdir d; cd d; v=$RANDOM; exec 3<> gone 4>&3; rm gone; echo x >&3; exec 5< ../a 6> /dev/null")
    fork = box.fork()
    assert fork.js("list.push(2); await fs.appendFile('a', 'two'); list").value == [1, 2]
    assert (box.js("list").value, box.files["a"], fork.files["a"]) == ([1], b"one", b"onetwo")
    probe = "pwd; echo $v $A; echo y >&4; stat -L -c '%s %h' /dev/fd/3; head -c 2 <&5; echo >&6"
    assert fork.sh(probe).text() == box.sh(probe).text()
    assert box.sh(probe).stdout.endswith(" 1\n6 0\ne")
    assert fork.js("Math.random()").value != box.js("Math.random()").value
    assert fork.sh("echo $RANDOM $RANDOM").stdout != box.sh("echo $RANDOM $RANDOM").stdout
    box.close()
    assert fork.changes() == {"written": ["a"], "removed": []}


@pytest.mark.parametrize("seed", range(6))
def test_relatives_never_see_each_others_writes(seed, tmp_path):
    rng = random.Random(seed)
    (tmp_path / "d").mkdir()
    for name in ("a", "d/b"):
        (tmp_path / name).write_bytes(rng.randbytes(150_000))
    mounts = [{"host": str(tmp_path)}] if seed % 2 else None
    steps = [
        "seq 30000 >> P",
        "truncate -s 70000 P",
        "mv P Q",
        "ln P Q",
        "rm -r P",
        "mkdir P",
        "chmod 700 P",
        "cp P Q",
        "echo x | dd of=P bs=1 seek=66000 conv=notrunc",
        "ln -s P Q",
    ]
    family = [(nacre.Sandbox(mounts=mounts), [])]
    for _ in range(40):
        box, history = rng.choice(family)
        if rng.random() < 0.25:
            copy = rng.choice([box.fork, box.child, lambda box=box: nacre.Sandbox.load(box.save(), mounts=mounts)])
            family.append((copy(), list(history)))
            continue
        paths = rng.sample(["a", "c", "d", "d/b", "e", "e/b", "/tmp/t"], 2)
        history.append(rng.choice(steps).replace("P", paths[0]).replace("Q", paths[1]))
        box.sh(history[-1])
    for box, history in family:
        alone = nacre.Sandbox(mounts=mounts)
        alone.sh("\n".join(history))
        assert box.sh(STATE).stdout == alone.sh(STATE).stdout


def test_forks_write_to_shared_files_on_their_own_threads():
    box = nacre.Sandbox(files={"a": bytes(1 << 20)})
    forks = [box.fork() for _ in range(4)]
    box.close()
    code = "const fd = fs.openSync('a', 'r+'); for (let i = 0; i < 16; i++) fs.writeSync(fd, 'N', i << 16)"
    threads = [threading.Thread(target=fork.js, args=(code.replace("N", str(n)),)) for n, fork in enumerate(forks)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [fork.files["a"].replace(b"\0", b"") for fork in forks] == [b"%d" % n * 16 for n in range(4)]


def test_budgets_and_marks_are_shared():
    guards = [{"tool": "look", "after": "pay", "then": "deny"}]
    box = nacre.Sandbox([pay, look], grants=[{"tool": "pay", "max_calls": 2}, {"tool": "look"}], guards=guards)
    fork, child = box.fork(), box.child([{"tool": "**"}])
    assert box.can_call("look")
    assert (fork.js("await pay({n: 1})").value, child.js("await pay({n: 2})").value) == (1, 2)
    assert not box.can_call("look")
    assert box.js("await pay({n: 3}).catch(e => e.code)").value == "budget"


def test_a_child_only_narrows():
    box = nacre.Sandbox(
        [pay, look],
        grants=[{"tool": "pay", "where": {"n": {"le": 5}}}, {"tool": "look"}],
        limits={"processes": 9},
        env={"A": "1"},
        files={"a": "x"},
    )
    box.js("var hidden = 1")
    child = box.child(grants=[{"tool": "pay", "where": {"n": {"ge": 2}}}], limits={"processes": 3}, env={"B": "2"})
    assert [child.can_call("pay", {"n": n}) for n in (1, 3, 6)] == [False, True, False]
    assert child.js("[typeof hidden, typeof look, process.env.A + process.env.B]").value == ["undefined"] * 2 + ["12"]
    assert child.sh("ls /tools; cat a").stdout == "pay.d.ts\nx"
    assert child.sh("cat | cat | cat | cat").error.kind == "processes"
    assert not box.child().can_call("look")
    with pytest.raises(nacre.ConfigError, match="cannot raise"):
        child.child(limits={"processes": 4})


@pytest.mark.parametrize("mode", [None, "overlay", "rw"])
def test_a_child_sees_only_its_folder(mode, tmp_path):
    mounts = mode and [{"host": str(tmp_path), "mode": mode}, {"host": str(tmp_path), "path": "/data"}]
    (tmp_path / "moved").write_text("m")
    (tmp_path / "sub").mkdir()
    box = nacre.Sandbox(mounts=mounts, files={"secret": "s", "sub/a": "a", "/tmp/secret": "s"})
    box.sh("[ -e moved ] || printf m > moved; mv moved sub; ln -s ../secret sub/out; ln -s . here")
    child = box.child(folder="sub")
    for each in (child, child.fork(), nacre.Sandbox.load(child.save(), mounts=mounts)):
        seen = each.sh("cat a moved out ../secret /workspace/secret /tmp/secret /data/secret; ls /")
        assert seen.stdout == "ambin\ndev\ntmp\ntools\nusr\nworkspace\n"
    assert child.sh("echo new > b").ok
    assert (child.changes()["written"], "sub/b" in box.files) == (["b"], mode == "rw")
    if mode == "rw":
        assert not child.sh("ln -s ../secret up").ok
    for folder in ("absent", "secret", "here", "here/sub", "/usr", ""):
        with pytest.raises(nacre.Error):
            box.child(folder=folder)


@pytest.mark.parametrize("mode", [None, "overlay", "rw"])
@pytest.mark.parametrize("folder", [None, "sub"])
def test_a_read_only_child_changes_nothing(mode, folder, tmp_path):
    mounts = mode and [{"host": str(tmp_path), "mode": mode}]
    box = nacre.Sandbox(mounts=mounts, files={"a": "a", "sub/a": "a", "/tmp/secret": "s"})
    box.sh("ln a /tmp/alias")
    child = box.child(folder=folder, read_only=True)
    for each in (child, child.fork(), child.child(), nacre.Sandbox.load(child.save(), mounts=mounts)):
        for attempt in (
            "echo >> a",
            ": > a",
            "rm a",
            "mv a b",
            "mkdir d",
            "chmod 0 a",
            "touch a",
            "ln a /tmp/l",
            "ln -s a l",
        ):
            assert not each.sh(attempt).ok, attempt
        assert each.sh("ls /tmp; cat a; echo t > /tmp/t; cat /tmp/t").stdout == "at\n"


def test_a_fork_keeps_the_command_tools_of_a_closed_sandbox():
    box = nacre.Sandbox({"same": {"command": ["cat"]}}, grants=[{"tool": "same"}])
    fork = box.fork()
    box.close()
    assert fork.js("await same({a: 1})").value == {"a": 1}
