"""The gateway removes what the settings name, and nothing else."""

import os
import sqlite3
import time
from contextlib import closing

import pytest
from chats import OWNER
from support import ROOT
from vendors import run

AGES = {"uploads": "30d", "scripts": "30d", "jobs": "30d"}
SENT = 1700000000


def days_ago(days):
    return int(time.time()) - days * 86400


def make_old(path, days=31):
    os.utime(path, (days_ago(days),) * 2, follow_symlinks=False)


def clean_up(agent, gateway, **settings):
    agent.configure(users=[OWNER], **settings)
    gateway.start()
    gateway.settle()
    gateway.process.terminate()
    return gateway.process.stderr.read().splitlines()


@pytest.mark.parametrize("kind", [None, *AGES])
def test_only_what_is_asked_for_and_old_goes(agent, gateway, kind):
    for name in ("old", "old", "young", "scheduled"):
        agent.ask("save", run("1", save={"name": name}), "ok")
        agent.sql("UPDATE scripts SET request = ''")
    agent.sql(f"UPDATE scripts SET used = iif(name = 'young', {days_ago(29)}, {days_ago(31)})")
    for number, name in enumerate(("old", "young", "on again", "stopped by a fault"), 1):
        agent.run("cron", "add", "--every", "1d", "--script", "scheduled", "--name", name)
        agent.run("cron", "disable", str(number))
    agent.sql("UPDATE jobs SET disabled = disabled - iif(name = 'young', 29, 31) * 86400")
    for number in "34":
        agent.run("cron", "enable", number)
    agent.sql("UPDATE jobs SET enabled = 0 WHERE id = 4")
    gateway.start("ok", "ok")
    for name in ("old", "young"):
        gateway.say(document={"file_id": "1", "file_name": name}, date=SENT)
        gateway.sent()
    gateway.process.terminate()
    gateway.process.wait()
    uploads = agent.home / "files/uploads"
    (uploads / "2024-01-notes").write_text("the user's")
    for path in uploads.iterdir():
        make_old(path, 29 if "young" in path.name else 31)

    log = clean_up(agent, gateway, **{"clean_up": {kind: AGES[kind]}} if kind else {})
    left = {
        "uploads": {path.name.rpartition("-")[2] for path in uploads.iterdir()},
        "scripts": {name for (name,) in agent.sql("SELECT name FROM scripts")},
        "jobs": {name for (name,) in agent.sql("SELECT name FROM jobs")},
    }
    kept = {"uploads": {"notes"}, "scripts": {"scheduled"}, "jobs": {"on again", "stopped by a fault"}}
    assert left == {each: kept[each] | {"young"} | (set() if each == kind else {"old"}) for each in AGES}
    said = {
        "uploads": [f"old upload {SENT}-1-old"],
        "scripts": ["unused script old, version 1", "unused script old, version 2"],
        "jobs": ["disabled job 1, old"],
    }
    assert sorted(log) == [f"nacre: removed the {what}" for what in said.get(kind, [])]


def test_no_link_is_followed(agent, gateway, tmp_path):
    other = tmp_path / f"{SENT}-1-file"
    other.write_text("the user's")
    make_old(other)
    (agent.home / "files").mkdir()
    (agent.home / "files/uploads").symlink_to(tmp_path)
    assert (clean_up(agent, gateway, clean_up=AGES), other.exists()) == ([], True)


def test_what_an_earlier_version_kept_starts_young(agent, gateway):
    with closing(sqlite3.connect(agent.home / "agent.db")) as db:
        db.executescript((ROOT / "tests/samples/agent-v2.sql").read_text())
    agent.sql("UPDATE jobs SET enabled = 0, script = '', message = 'm'")
    assert clean_up(agent, gateway, clean_up=AGES) == []
    assert "(0 runs, since " in agent.run("scripts", "list").stdout
    assert agent.sql(f"SELECT disabled > {days_ago(1)} FROM jobs") == [(1,)]
