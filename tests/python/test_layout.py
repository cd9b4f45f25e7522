"""The folders that are the sandbox's own, and where mounts may go."""

import nacre
import pytest


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("data", "absolute path"),
        ("", "absolute path"),
        ("/a" * 3000, "too long"),
        ("/a/../b", 'without ".."'),
        ("/" + "a" * 256, "255 bytes"),
        ("/dev/a", "own"),
        ("/./tools", "own"),
        ("/", "the root"),
        ("/usr/bin", "own"),
        ("/usr/bin/ls/a", "own|in the way"),
        ("/usr", "hide|not empty|already"),
        ("/host", "another folder"),
        ("/host/file/a", "in the way"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mount_that_has_no_place(path, message, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(nacre.ConfigError, match=message):
        nacre.Sandbox(mounts=[{"host": str(tmp_path), "path": at} for at in ("/host", path)])


@pytest.mark.parametrize(
    ("code", "want"),
    [
        ("readdirSync('/dev/fd').slice(0, 3).join()", "0,1,2"),
        *((f"statSync('/dev/fd/{name}')", "ENOENT") for name in ("01", "x", "-1", "9", "9" * 20)),
        *((f"statSync('/tools/{name}')", "ENOENT") for name in ("t.d.js", "none.d.ts", ".d.ts")),
        ("writeFileSync('/dev/full', 'a')", "ENOSPC"),
        ("readSync(fs.openSync('/dev/urandom'), Buffer.alloc(9))", 9),
        ("utimesSync('/dev/null', 1, 1)", None),
        ("rmdirSync('/')", "EBUSY"),
        ("rmdirSync('/tmp')", "EROFS"),
        ("rmdirSync('sub/mount')", "EBUSY"),
        ("renameSync('sub', 'other')", "EBUSY"),
        ("renameSync('none', 'other')", "ENOENT"),
        ("mkdirSync('gone'), process.chdir('gone'), fs.rmdirSync('../gone'), fs.writeFileSync('a', '')", "ENOENT"),
    ],
)
def test_what_is_fixed(code, want, tmp_path):
    with nacre.Sandbox({"t": lambda: 1}, mounts=[{"host": str(tmp_path), "path": "/workspace/sub/mount"}]) as box:
        assert box.js(f"try {{ return fs.{code} }} catch (error) {{ return error.code }}").value == want


def test_a_copy_has_every_attribute_of_its_origin(tmp_path):
    mounts = [{"host": str(tmp_path), "path": path} for path in ("/over", "/a/b", "/tmp/c", "/usr/share")]
    script = "find / -path /dev/fd -prune -o -print0 | xargs -0 stat -c '%n %F %h %i %d %a %s %.9Y %.9Z'"
    with nacre.Sandbox(mounts=mounts, files={"d/e": ""}) as box:
        want = box.sh(script).stdout
        assert want.startswith("/ directory 9 ")
        assert [copy.sh(script).stdout for copy in (box.fork(), nacre.Sandbox.load(box.save(), mounts=mounts))] == [
            want
        ] * 2
