"""The agent's state on a small file system that really fills, in a mount namespace of its own."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from vendors import run

SUM = run("return 2 + 3", save={"name": "sum", "description": "Adds."})
FULL = re.compile("disk is full|No space left")


class Disk:
    def __init__(self, agent, pid):
        self.agent, self.folder = agent, Path(f"/proc/{pid}/root{agent.home}")

    def fill(self, but=0):
        self.free()
        room = os.statvfs(self.folder)
        (self.folder / "filler").write_bytes(bytes(max(room.f_bavail * room.f_frsize - but, 0)))

    def free(self):
        (self.folder / "filler").unlink(missing_ok=True)

    def fill_before(self, reply):
        def respond(handler):
            self.fill()
            handler.openai(*((reply, None) if isinstance(reply, str) else ("", reply["arguments"])))

        return respond

    def sql(self, statement):
        """On a copy, since SQLite resolves the link into the namespace. Nothing may be running."""
        for path in self.agent.home.glob("agent.db*"):
            path.unlink()
        for path in self.folder.glob("agent.db*"):
            shutil.copy(path, self.agent.home)
        return self.agent.sql(statement)


@pytest.fixture
def disk(agent, gateway):
    if not all(map(shutil.which, ("unshare", "nsenter", "mount"))):
        pytest.skip("a small file system needs unshare, nsenter and mount")
    mount = 'mount -t tmpfs -o size=4m,mode=700 none "$0" && echo mounted && read -r _'
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", mount, agent.home], text=True, **streams) as holder:
        if (said := holder.stdout.readline()) != "mounted\n":
            pytest.skip(f"this system refuses a private tmpfs: {said}")
        disk = Disk(agent, holder.pid)
        for path in agent.home.iterdir():
            shutil.copy(path, disk.folder)
        agent.command[:0] = [shutil.which("nsenter"), "-t", str(holder.pid), "-U", "-m", "--preserve-credentials"]
        agent.ask("2+3", run("await memory.remember({fact: 'likes kiwis'})"), "Noted.")
        agent.ask("2+3", SUM, "Five.")
        agent.run("cron", "add", "--every", "1d", "--script", "sum")
        yield disk


def assert_nothing_is_lost(agent, disk):
    disk.free()
    assert (agent.ask("2+3").stdout, agent.run("cron", "run", "1").stdout) == ("5\n", "5\n")
    assert (disk.folder / "MEMORY.md").read_text().startswith("- likes kiwis\n")
    assert disk.sql("SELECT count(*) FROM history WHERE history MATCH 'Noted OR Five'") == [(2,)]
    assert disk.sql("PRAGMA integrity_check") == [("ok",)]


def test_each_change_is_refused_by_name(agent, disk):
    disk.fill()
    for words in (
        "agent -m hi",
        "cron add --every 1h --message m",
        "cron remove 1",
        "cron disable 1",
        "gateway --pair",
    ):
        done = agent.run(*words.split())
        assert (done.returncode, done.stdout, bool(FULL.search(done.stderr))) == (125, "", True), done.stderr
    assert_nothing_is_lost(agent, disk)
    assert len(json.loads(agent.run("cron", "list", "--json").stdout)) == 1


def test_wherever_a_turn_runs_out_of_room_it_says_so(agent, disk):
    outcomes = set()
    for room in range(0, 300_000, 12_288):
        disk.fill(but=room)
        script = run(f"await memory.remember({{fact: 'fact {room}'}})", save={"name": f"s{room}"})
        done = agent.ask(f"request {room}", script, "Done.")
        was_asked = bool(agent.model.requests)
        outcomes.add((was_asked, done.returncode))
        disk.free()
        assert done.returncode == 0 or FULL.search(done.stderr), done.stderr
        assert not was_asked or disk.sql(f"SELECT 1 FROM messages WHERE text = 'request {room}'")
        if done.returncode == 0:
            assert f"- fact {room}\n" in (disk.folder / "MEMORY.md").read_text()
            assert disk.sql(f"SELECT 1 FROM scripts WHERE name = 's{room}'")
    assert outcomes == {(False, 125), (True, 125), (True, 0)}
    assert_nothing_is_lost(agent, disk)
    assert not list(disk.folder.glob("MEMORY.md.*"))


def await_complaint(gateway):
    line = gateway.process.stderr.readline()
    assert FULL.search(line), line


@pytest.mark.parametrize("moment", ["before the message", "before the script", "before the answer"])
def test_the_gateway_answers_once_there_is_room(agent, gateway, disk, moment):
    script = run("fs.appendFileSync('log', 'x')")
    replies = {
        "before the message": [script],
        "before the script": [disk.fill_before(script), script],
        "before the answer": [script, disk.fill_before("Done.")],
    }
    gateway.start(*replies[moment], "Done.")
    if moment == "before the message":
        disk.fill()
    gateway.say("go")
    await_complaint(gateway)
    disk.free()
    assert (gateway.sent()["text"], (disk.folder / "files/log").read_text()) == ("Done.", "x")
    gateway.settle()
    gateway.process.terminate()
    assert (gateway.process.wait(30), disk.sql("SELECT count(*) FROM messages WHERE text = 'go'")) == (0, [(1,)])
    assert_nothing_is_lost(agent, disk)


def test_a_one_off_that_falls_due_waits_for_room(agent, gateway, disk):
    agent.run("cron", "add", "--at", "2099-01-01T09:00", "--script", "sum")
    disk.sql("UPDATE jobs SET schedule = '2001-01-01T09:00', next = id WHERE id = 2")
    shutil.copy(agent.home / "agent.db", disk.folder)
    disk.fill(but=32_768)  # SQLite's shared memory, so that it can start
    gateway.start()
    await_complaint(gateway)
    disk.free()
    assert gateway.sent()["text"] == "5"
    gateway.settle()


def test_an_upload_that_does_not_fit_is_not_passed_off_as_stored(agent, gateway, disk):
    gateway.start()
    disk.fill(but=200_000)
    agent.telegram.file = b"x" * 300_000
    gateway.say(document={"file_id": "1"})
    assert re.search("could not be read.*disk is full", gateway.sent()["text"])
    assert not list(disk.folder.glob("files/uploads/*"))
