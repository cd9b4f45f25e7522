"""nacre.temporal, with the real development server and workers in processes of their own."""

import asyncio
import json
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import nacre
import pytest
from nacre.temporal import Activities
from programs import program
from temporalio.client import Client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("temporal"), free_port()
    command = [program("temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        command, env={"HOME": str(home)}, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert any(b"Server:" in line for line in process.stdout)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


class Cluster:
    def __init__(self, address, folder):
        self.address, self.folder, self.queue, self.workers = address, folder, uuid.uuid4().hex, {}

    def add_worker(self):
        command = [sys.executable, Path(__file__).with_name("worker.py"), self.address, self.queue, self.folder]
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.workers[worker.pid] = worker
        assert worker.stdout.readline() == b"ready\n"

    def kill(self, pid):
        with self.workers.pop(pid) as worker:
            worker.kill()

    def calls(self):
        log = self.folder / "calls"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    async def start(self, *scripts, id=None, **plan):
        client = await Client.connect(self.address)
        plan["scripts"] = [script if isinstance(script, tuple) else ("js", script) for script in scripts]
        return await client.start_workflow("Scripts", plan, id=id or uuid.uuid4().hex, task_queue=self.queue)

    async def run(self, *scripts, **plan):
        return await (await self.start(*scripts, **plan)).result()


@pytest.fixture
def cluster(server, tmp_path):
    made = Cluster(server, tmp_path)
    try:
        made.add_worker()
        yield made
    finally:
        for pid in list(made.workers):
            made.kill(pid)


def scenario(test):
    def run(cluster):
        asyncio.run(asyncio.wait_for(test(cluster), 90))

    return run


async def pending(handle, count):
    while len(calls := await handle.query("nacre.pending")) != count:
        await asyncio.sleep(0.05)
    return calls


async def until_calls(cluster, count):
    while len(cluster.calls()) < count:
        await asyncio.sleep(0.02)
    return cluster.calls()


@scenario
async def test_a_run_outlives_the_worker_that_suspended_it(cluster):
    cluster.add_worker()
    script = "const price = await quote({amount: 5}); await fs.writeFile('n', 'kept'); return pay({amount: price * 2})"
    handle = await cluster.start(script, ("sh", "cat n"), "price")
    [call] = await pending(handle, 1)
    assert (call["tool"], call["args"]) == ("pay", {"amount": 10})
    first = cluster.calls()[0]["pid"]
    cluster.kill(first)
    await handle.signal("nacre.decide", {**call, "approved": True})
    paid, files, variables = (await handle.result())["results"]
    assert (paid["status"], paid["value"], files["stdout"], variables["value"]) == ("ok", 10, "kept", 5)
    assert paid["calls"] == [{"tool": "quote", "outcome": "ok"}, {"tool": "pay", "outcome": "ok"}]
    [survivor] = cluster.workers
    assert [(each["tool"], each["pid"]) for each in cluster.calls()] == [("quote", first), ("pay", survivor)]


@scenario
async def test_only_a_clear_decision_about_a_pending_call_counts_and_only_the_first(cluster):
    script = "return Promise.all([1, 2, 3].map(amount => pay({amount}).catch(e => e.message)))"
    handle = await cluster.start(script)
    one, two, three = await pending(handle, 3)
    for wrong in [
        None,
        True,
        one,
        {**one, "approved": "yes"},
        {**one, "approved": True, "id": True},
        {**one, "approved": True, "scope": "always"},
        {**one, "approved": True, "fingerprint": two["fingerprint"]},
        {"id": one["id"], "approved": True},
    ]:
        await handle.signal("nacre.decide", wrong)
    await handle.signal("nacre.decide")
    assert await handle.query("nacre.pending") == [one, two, three]
    await handle.signal("nacre.decide", {**one, "approved": False, "reason": "too early"})
    for call in one, two, two:
        await handle.signal("nacre.decide", {**call, "approved": True})
    await until_calls(cluster, 1)
    assert await handle.query("nacre.pending") == [three]
    await handle.signal("nacre.decide", {**three, "approved": True})
    refusal, *paid = (await handle.result())["results"][0]["value"]
    assert "too early" in refusal
    assert paid == [each["value"] for each in cluster.calls()] == [2, 3]


@scenario
async def test_a_call_that_nobody_decides_is_rejected(cluster):
    [result] = (await cluster.run(("sh", "tool pay --amount 1"), patience=0.2))["results"]
    assert result["status"] == "error"
    assert "nobody decided in time" in result["stderr"]
    assert cluster.calls() == []


@scenario
async def test_state_and_budgets_last_a_long_session_and_belong_to_its_workflow_id(cluster):
    name, ask = uuid.uuid4().hex, "await quote({amount: 1}).catch(e => e.code)"
    done = await cluster.run("var n = 0", *["++n"] * 40, ask, ask, "new Uint8Array([1])", "null.x", id=name)
    *_, count, first, second, data, failed = done["results"]
    assert [each["value"] for each in (count, first, second, data)] == [40, 1, 1, {"$bytes": "AQ=="}]
    assert (failed["status"], failed["error"]["kind"]) == ("error", "TypeError")
    again = await cluster.run(ask, ("sh", "cat a"), state=done["state"], id=name, files={"a": "given"})
    assert (again["results"][0]["value"], again["results"][1]["stdout"]) == ("budget", "given")
    assert "key" in (await cluster.run("n", state=done["state"]))["results"][0]["failure"]
    assert "damaged" in (await cluster.run("n", state="inline:AAAA"))["results"][0]["failure"]


@scenario
async def test_a_large_sandbox_needs_a_store(cluster):
    scripts = ("sh", "head -c 3000000 /dev/urandom > noise"), ("sh", "wc -c < noise")
    assert "give Activities a store" in (await cluster.run(*scripts))["results"][0]["failure"]
    done = await cluster.run(*scripts, name="large")
    assert done["results"][1]["stdout"] == "3000000\n"
    assert len(done["state"]) < 100


async def lose_worker_in_a_call(cluster, **plan):
    handle = await cluster.start("await hang(); return 1", "2", heartbeat=2, **plan)
    cluster.kill((await until_calls(cluster, 1))[0]["pid"])
    cluster.add_worker()
    return (await handle.result())["results"]


@scenario
async def test_a_call_is_not_made_again_when_its_worker_dies(cluster):
    first, second = await lose_worker_in_a_call(cluster)
    assert "timeout" in first["failure"].lower()
    assert "did not finish" in second["failure"]
    assert len(cluster.calls()) == 1


@scenario
async def test_another_attempt_gives_the_call_the_same_id(cluster):
    assert [each["value"] for each in await lose_worker_in_a_call(cluster, attempts=2)] == [1, 2]
    first, second = cluster.calls()
    assert first["id"] == second["id"]


@scenario
async def test_cancelling_the_workflow_stops_the_script(cluster):
    handle = await cluster.start("await hang(); await quote({amount: 1})", heartbeat=2)
    await until_calls(cluster, 1)
    await handle.cancel()
    assert [call["value"] for call in await until_calls(cluster, 2)] == ["began", "cancelled"]


@pytest.mark.parametrize(
    ("key", "options", "message"),
    [(b"short", {}, "at least 16"), (b"k" * 32, {"approve": print}, "signals"), (b"k" * 32, {"limit": {}}, "limits=")],
)
def test_mistakes_stop_the_worker(key, options, message):
    with pytest.raises(nacre.ConfigError, match=message):
        Activities(key, **options)
