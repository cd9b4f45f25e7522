"""Kills, full disks, lost replies and races. NACRE_SOAK=1 makes them long."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import nacre
import pytest
from support import NACRE

SOAK = "NACRE_SOAK" in os.environ

# Publishes without a pause, so that a kill at any time is a kill during a publish.
WRITER = """
import os, sys, nacre
box = nacre.Sandbox(workspace={"url": sys.argv[1], "keep": 3, "lease_ms": 100})
number = int(box.files.get("number", b"0"))
os.write(1, b"\\n")
while True:
    number += 1
    box.files["number"] = str(number)
    box.files[f"d{number % 3}/{number % 7}"] = str(number) * (1 + number % 2 * 70000)
    box.commit()
    os.write(1, b"%d\\n" % number)
"""


def files_at(number):
    files = {f"d{n % 3}/{n % 7}": str(n) * (1 + n % 2 * 70000) for n in range(max(1, number - 21), number + 1)}
    return {name: text.encode() for name, text in (files | {"number": str(number)}).items() if number}


def test_kills_lose_nothing_that_was_acknowledged(place):
    pick, number, kills = random.Random(8), 0, 1000 if SOAK else 12
    for kill in range(kills):
        with subprocess.Popen([sys.executable, "-c", WRITER, place.url], stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline() == b"\n"
            time.sleep(pick.uniform(0, 0.08))
            writer.kill()
            acknowledged = max([number, *map(int, writer.stdout.read().split())])
        assert writer.returncode == -signal.SIGKILL
        time.sleep(0.02)
        with nacre.Sandbox(workspace={"url": place.url, "publish": "never"}) as box:
            number = int(box.files.get("number", b"0"))
            assert number in (acknowledged, acknowledged + 1)
            assert dict(box.files) == files_at(number)
        if kill % 20 == 11:
            place.ask("gc")
            assert place.ask("verify")["damaged"] == 0
    print(f"\n{kills} kills among {number} revisions")
    assert number > 0


def add_lines(place, writer, count):
    """Gives the lines whose publishes were acknowledged."""
    lines = []
    while len(lines) < count:
        line = f"{writer}.{len(lines)}"
        done = place.run(f"echo {line} >> lines", "--keep", "2")
        if done.returncode == 0:
            lines.append(line)
        else:
            assert b"another writer has published" in done.stderr, done.stderr
    return lines


def race(place, writers, count):
    with ThreadPoolExecutor(writers) as pool:
        running = [pool.submit(add_lines, place, writer, count) for writer in range(writers)]
        while not all(each.done() for each in running):
            place.act("gc")
            time.sleep(0.2)
        acknowledged = [line for each in running for line in each.result()]
    assert sorted(place.sh("cat lines").split()) == sorted(acknowledged)
    assert place.ask("verify")["damaged"] == 0
    place.act("gc", "--drop", "unmerged-*")
    assert not any(each["name"] for each in place.ask("log"))


def test_racing_writers_lose_no_update(place):
    race(place, 8, 12 if SOAK else 2)


def test_lost_requests_and_replies_lose_no_update_and_repeat_none(bucket, proxy, monkeypatch):
    def lose(request, forward):
        luck = pick.random()
        if luck < 0.05:
            return None if luck < 0.025 else (503, [], b"")
        answer = forward()
        return None if luck < (0.35 if request.index() else 0.1) else answer

    pick = random.Random(8)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "20")
    proxy.meddle = lose
    race(bucket, *((8, 4) if SOAK else (2, 2)))


def start_holder(place):
    command = [NACRE, "sh", "--workspace", place.url, "--lease", "--lease-ms", "1000", "-c", "echo; read; touch late"]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert holder.stdout.readline() == b"\n"
    return holder


def take_lease(place):
    deadline = time.monotonic() + 30
    while (done := place.run("true", "--lease")).returncode:
        assert b"is leased" in done.stderr and time.monotonic() < deadline
        time.sleep(0.1)


def test_a_lease_is_renewed_and_runs_out_after_a_crash(folder):
    with start_holder(folder) as holder:
        time.sleep(1.5)
        assert b"is leased" in folder.run("true").stderr
        holder.kill()
    take_lease(folder)


def test_a_holder_that_was_frozen_is_fenced(place):
    with start_holder(place) as holder:
        holder.send_signal(signal.SIGSTOP)
        try:
            take_lease(place)
        finally:
            holder.send_signal(signal.SIGCONT)
        assert b"the lease ran out" in holder.communicate(b"\n")[1]
    assert (holder.returncode, place.sh("ls")) == (125, "")


FULL_DISK = """
import json, os, subprocess, sys
nacre, disk = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", disk], check=True)
def run(*words):
    return subprocess.run([nacre, *words], capture_output=True, text=True)
run("sh", "--workspace", disk + "/w", "-c", "echo 0 > a")
for pages in [0, 1, 2, 3, 10, *range(19, 27)]:
    room = os.statvfs(disk)
    with open(disk + "/ballast", "wb") as ballast:
        ballast.write(bytes((room.f_bavail - pages) * room.f_bsize))
    wrote = run("sh", "--workspace", disk + "/w", "--keep", "1", "-c", f"echo {pages} > a; seq {pages} 15000 > b")
    read = run("sh", "--workspace", disk + "/w", "--publish", "never", "-c", "cat a")
    verified = run("workspace", "verify", disk + "/w")
    print(json.dumps([pages, wrote.returncode, wrote.stderr, read.stdout, verified.returncode]))
    os.remove(disk + "/ballast")
    run("workspace", "gc", disk + "/w")
"""


def test_a_full_disk_at_each_step(tmp_path):
    """The disk is a small tmpfs that only this test's own namespace has."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run(
        [*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True, check=False
    ).returncode:
        pytest.skip("this system gives no private mounts")
    report = subprocess.check_output([*private, sys.executable, "-c", FULL_DISK, NACRE, tmp_path])
    last, outcomes = 0, set()
    for pages, status, errors, seen, verified in map(json.loads, report.splitlines()):
        assert status == 0 or "No space left on device" in errors
        last = last if status else pages
        assert (seen, verified) == (f"{last}\n", 0)
        outcomes.add(status)
    assert outcomes == {0, 125}
