"""Named pipes and locks, where real bash cannot be asked: across runs, saves and mounts."""

import nacre
import pytest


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


@pytest.mark.parametrize(
    "script",
    [
        "cat q & flock lock tool pay >result; cat result >q",
        "cat q >/dev/null & echo a >q; wait; tool pay",
        "echo a >q & sleep 0.01; cat q >/dev/null; tool pay",
        "cat q & sleep 0.01; exec 3>q; tool pay >&3; exec 3>&-",
        "cat q & sleep 0.01; kill $!; wait; tool pay",
        "(trap : TERM; read x <q; echo $x) & sleep 0.01; kill $!; sleep 0.01; tool pay >q",
        "cat /over/q & sleep 0.01; cat /over/empty; tool pay >/over/q",
    ],
    ids=["waiting", "met", "writer first", "open", "killed", "interrupted", "in a mount"],
)
def test_an_open_that_had_to_wait_is_replayed(script, tmp_path):
    (tmp_path / "empty").touch()
    options = {"tools": {"pay": lambda: 7}, "guards": [{"tool": "pay", "then": "ask"}], "approve": "suspend"}
    options["mounts"] = [{"host": str(tmp_path), "path": "/over"}]
    with nacre.Sandbox(**options) as box:
        assert box.sh(f"mkfifo q /over/q; {script}").status == "suspended"
        loaded = nacre.Sandbox.load(box.save(), **options)
        assert loaded.resume({loaded.pending[0].id: True}).stdout == "7\n"


def test_none_is_made_on_the_host(tmp_path):
    with nacre.Sandbox(
        mounts=[{"host": str(tmp_path), "path": f"/{mode}", "mode": mode} for mode in ("rw", "overlay")]
    ) as box:
        result = box.sh("mkfifo /rw/q /overlay/q; echo a >/overlay/q & cat /overlay/q")
    assert (result.stdout, list(tmp_path.iterdir())) == ("a\n", [])
    assert "'/rw/q': Operation not permitted" in result.stderr
