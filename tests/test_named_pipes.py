"""Named pipes and locks, where real bash cannot be asked: across runs, saves and mounts."""

import nacre


def test_a_named_pipe_is_saved_and_its_ends_close_with_the_run():
    with nacre.Sandbox() as box:
        assert box.sh("mkfifo -m 640 q; ln q r; exec 3<>q; echo lost >&3").exit_code == 0
        for each in (nacre.Sandbox.load(box.save()), box):
            result = each.sh("stat -c '%F %a %h' q; echo >&3 || echo new >q & cat r")
            assert result.stdout == "fifo 640 2\nnew\n"


def test_a_lock_lasts_and_is_saved_with_its_descriptor():
    with nacre.Sandbox() as box:
        assert box.sh("exec 9>lock; flock 9").exit_code == 0
        for each in (nacre.Sandbox.load(box.save()), box):
            assert each.sh("flock -n lock echo held; exec 9>&-; flock -n lock echo free").stdout == "free\n"


def test_an_open_that_waits_for_ever_is_a_deadlock():
    with nacre.Sandbox() as box:
        result = box.sh("x=kept; mkfifo a b; cat a & echo >b")
        assert (result.error.kind, result.state_lost) == ("deadlock", False)
        assert box.sh("echo $x >a & cat a").stdout == "kept\n"


def test_an_open_that_waits_outlasts_a_suspended_run():
    options = {"tools": {"pay": lambda: 7}, "guards": [{"tool": "pay", "then": "ask"}], "approve": "suspend"}
    with nacre.Sandbox(**options) as box:
        assert box.sh("mkfifo q; cat q & flock lock tool pay >result; cat result >q").status == "suspended"
        loaded = nacre.Sandbox.load(box.save(), tools=options["tools"], approve="suspend")
        assert loaded.resume({loaded.pending[0].id: True}).stdout == "7\n"


def test_none_is_made_on_the_host(tmp_path):
    with nacre.Sandbox(
        mounts=[{"host": str(tmp_path), "path": f"/{mode}", "mode": mode} for mode in ("rw", "overlay")]
    ) as box:
        result = box.sh("mkfifo /rw/q /overlay/q; echo a >/overlay/q & cat /overlay/q")
    assert (result.stdout, list(tmp_path.iterdir())) == ("a\n", [])
    assert "'/rw/q': Operation not permitted" in result.stderr
