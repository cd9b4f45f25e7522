"""What a store holds is not trusted. The revisions here are written from the description in docs/workspaces.md."""

import hashlib
import json
import os
import random
import shutil
import struct
from pathlib import Path

import nacre
import pytest
from support import ROOT, write_files


def write_index(url, index):
    line = json.dumps(index).encode()
    Path(url, "index").write_bytes(line + b"\n" + hashlib.sha256(line).hexdigest().encode() + b"\n")


class Forger:
    def __init__(self, url):
        self.url, self.count = Path(url), 0
        (self.url / "data").mkdir(parents=True, exist_ok=True)

    def blob(self, data, size=None, offset=0):
        self.count += 1
        (self.url / f"data/{7:016x}-{self.count:08x}").write_bytes(data)
        return hashlib.sha256(data).digest() + struct.pack("<QQII", size or len(data), 7, self.count, offset)

    def record(self, kind, path, value=b"", mode=0o755, **lies):
        tail = self.blob(value, **lies) if kind == "f" else value + b"\0" if kind == "l" else b""
        return kind.encode() + struct.pack("<Hq", mode, 0) + path + b"\0" + tail

    def publish(self, page, marks=b"[]"):
        head = b"nacre revision 1\n" + bytes(48) + marks + b"\0" + self.blob(page)
        id = self.blob(head)[:32].hex()
        listed = {"id": id, "object": f"{7:016x}-{self.count:08x}", "offset": 0, "size": len(head), "time_ms": 0}
        listed |= {"entries": 0, "bytes": 0, "name": "", "refused": False}
        index = {"version": 1, "serial": 1, "keep": 20, "dropped": 0, "current": id, "revisions": [listed], "holds": []}
        write_index(self.url, index)
        return index


def test_the_documented_format_is_read(folder):
    forger = Forger(folder.url)
    forger.publish(forger.record("d", b"a") + forger.record("f", b"a/x", b"text") + forger.record("l", b"a.x", b"a/x"))
    assert folder.sh("cat a.x") == "text"


def test_a_workspace_of_version_1_stays_readable(folder):
    shutil.copytree(ROOT / "tests/samples/workspace-v1", folder.url)
    assert folder.ask("verify") == {"whole": 2, "damaged": 0}
    assert folder.sh("cat link; stat -c %a notes/a.txt; echo 3 >> link") == "two\n600\n"
    assert folder.sh("cat notes/a.txt", "--revision", "first") == "one\n"


@pytest.mark.parametrize(
    "records",
    [
        [("f", b"../x", b"x")],
        [("d", b".."), ("f", b"../x", b"x")],
        [("f", b"/x", b"x")],
        [("f", b"", b"x")],
        [("d", b"a"), ("f", b"a//x", b"x")],
        [("l", b"a", b"."), ("f", b"a/x", b"x")],
        [("l", b"a", b"."), ("f", b"a", b"x")],
        [("f", b"b", b"x"), ("f", b"a", b"x")],
        [("l", b"a", b"")],
        [("f", b"a" * 256, b"x")],
        [("p", b"a")],
        [("d", b"a", b"", 0o10000)],
    ],
)
def test_a_malformed_tree_is_refused(folder, tmp_path, records):
    forger = Forger(folder.url)
    forger.publish(b"".join(forger.record(*record) for record in records))
    for done in (folder.run("echo ran"), folder.act("export", tmp_path / "out")):
        assert (done.returncode, done.stdout, b"malformed" in done.stderr) == (125, b"", True), done.stderr
    assert folder.act("verify").returncode == 1
    assert os.listdir(tmp_path) == ["stores"]


@pytest.mark.parametrize("lies", [{"size": 2}, {"size": 9}, {"offset": 1}, {"size": 1 << 31}, {"size": 1 << 63}])
def test_a_wrong_size_is_refused(folder, lies):
    forger = Forger(folder.url)
    forger.publish(forger.record("f", b"a", b"text", **lies))
    done = folder.run("cat a")
    assert (done.returncode, done.stdout) == (125, b"")


@pytest.mark.parametrize("marks", [b"{}", b'["a b"]', b'[],"origin":""', b"["])
def test_malformed_marks_are_refused(folder, marks):
    forger = Forger(folder.url)
    forger.publish(forger.record("d", b"a"), marks)
    assert b"marks" in folder.run("true").stderr


@pytest.mark.parametrize("target", ["/etc", "../..", "up/..", "./../../d"])
def test_export_makes_no_link_that_may_lead_out(folder, tmp_path, target):
    folder.sh(f"mkdir d; ln -s .. d/up; ln -s {target} d/out; touch s; chmod 6777 s")
    assert b"may lead out" in folder.act("export", tmp_path / "out").stderr
    assert os.listdir(tmp_path) == ["stores"]
    folder.ask("export", tmp_path / "out", "--exclude", "out")
    assert (tmp_path / "out/s").stat().st_mode & 0o7777 == 0o775
    assert b"new or empty folder" in folder.act("export", tmp_path / "out", "--exclude", "out").stderr


def test_import_follows_no_link_and_opens_no_pipe(folder, tmp_path):
    write_files(tmp_path, {"private": "secret", "tree/a": "a"})
    (tmp_path / "tree/link").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "tree/pipe")
    assert b'"pipe" is not a file' in folder.act("import", tmp_path / "tree").stderr
    folder.ask("import", tmp_path / "tree", "--exclude", "pipe")
    assert folder.sh("cat link 2>/dev/null; ls") == "a\nlink\n"


def test_no_damage_goes_unseen(folder):
    folder.sh("echo small > a; seq 20000 > b; mkdir c; ln -s a d")
    pick, expected = random.Random(1), folder.sh("cat a b d", "--publish", "never")
    for path in [Path(folder.url, "index"), *Path(folder.url, "data").iterdir()]:
        good = path.read_bytes()
        places = pick.sample(range(len(good) - 1), 4)
        for bad in (None, b"", good[:-2], *(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in places)):
            path.unlink() if bad is None else path.write_bytes(bad)
            done = folder.run("cat a b d; echo went on > e")
            assert done.returncode == 125 and done.stdout.decode() != expected
            assert folder.act("verify").returncode == (125 if (bad, path.name) == (None, "index") else 1)
            folder.act("gc")
            path.write_bytes(good)
    assert folder.sh("cat a b d; test ! -e e") == expected


def test_a_link_in_the_store_is_not_followed(folder, tmp_path):
    folder.sh("echo a > a")
    Path(folder.url, "data").rename(tmp_path / "elsewhere")
    Path(folder.url, "data").symlink_to(tmp_path / "elsewhere")
    assert (folder.run("cat a").returncode, folder.act("gc").returncode) == (125, 125)


def test_a_later_format_and_an_endless_lease(folder):
    forger = Forger(folder.url)
    index = forger.publish(forger.record("d", b"a"))
    write_index(folder.url, index | {"version": 2})
    with pytest.raises(nacre.Error, match="needs a later Nacre"):
        nacre.Sandbox(workspace=folder.url)
    hold = {"from": f"{9:016x}-{0:08x}", "until_ms": 10**17, "lease_until_ms": 10**17, "revisions": []}
    write_index(folder.url, index | {"holds": [hold]})
    assert folder.sh("ls", "--lease") == "a\n"
