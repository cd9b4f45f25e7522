"""Replicas of nacre serve: real processes that share nothing but a store."""

import contextlib
import http.client
import json
import os
import random
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serve.served import ACCEPTED, eventually, finish, modern_call
from support import nacre
from workspace.replicas import ASK, age, answer_to, failure, seal, sh, unseal

SOAK = bool(os.environ.get("NACRE_SOAK"))
PAY = "(await tools.pay({amount: 5})).amount"
AFTER = [{"tool": "mail.send", "after": "mail.read", "then": "deny"}]
SAMPLE = Path(__file__).parent.parent / "cases/replicas/1"


def test_a_session_outlives_its_replica(fleet):
    one, two = fleet.pair()
    token = one.mint()
    one.run(token, "var seen = new Map([['a', 1]]); await fs.writeFile('/tmp/t', 'tmp')", "s")
    sh(two, token, "mkdir d; cd d; f() { echo $1 $x; }; x=2; echo kept > k", "s")
    fleet.kill(two)
    assert one.run(token, "seen.get('a') + await fs.readFile('/tmp/t', 'utf8')", "s").text == "1tmp"
    fleet.kill(one)
    three = fleet.start()
    assert sh(three, token, "f $PWD; cat k", "s").text == "/workspace/d 2\nkept"
    for stranger in (three.mint(tenant="other"), three.narrow(token), three.mint()):
        assert three.run(stranger, "typeof seen", "s").text == "undefined"


def test_runs_in_a_session_take_turns_across_replicas(fleet):
    servers = fleet.pair()
    token = servers[0].mint()
    code = "globalThis.n = (globalThis.n ?? 0) + 1; await fs.appendFile('log', 'x'); n"
    with ThreadPoolExecutor(6) as pool:
        counts = list(pool.map(lambda n: int(servers[n % 2].run(token, code, "s").text), range(18)))
    assert sorted(counts) == list(range(1, 19))
    assert sh(servers[0], token, "wc -c < log").text == "18"


def test_a_session_comes_back_from_a_replica_killed_in_its_run(fleet):
    one, two = fleet.pair("--lease-ms", 2000)
    token = one.mint()
    one.run(token, "var x = 1", "s")
    running = one.begin(token, *modern_call(f"x = 2; {PAY}; await new Promise(go => setTimeout(go, 1e5))", "s"))
    eventually(lambda: fleet.payments == 1)
    waiting = two.begin(token, *modern_call("x", "s"))
    time.sleep(4.2 if "s3" in fleet.place.url else 2.4)  # Past the first hold, so it has been renewed.
    assert two.metric("nacre_requests_running") == 1
    fleet.kill(one)
    running.close()
    assert re.fullmatch(r"\[an earlier run in this session was cut off.*\]\n1", finish(waiting).text)


def test_a_replica_that_was_frozen_cannot_undo_anothers_run(local_fleet):
    one, two = local_fleet.pair("--lease-ms", 500)
    token = one.mint()
    running = one.begin(token, *modern_call(f"var x = 'old'; {PAY}; await new Promise(go => setTimeout(go, 1e5))", "s"))
    eventually(lambda: local_fleet.payments == 1)
    with local_fleet.frozen(one):
        two.run(token, "var x = 'new'", "s")
    assert "another took the session over" in failure(finish(running))
    assert one.run(token, "x", "s").text == "new"


def is_parcel(request, method="PUT"):
    return request.method == method and "/server/data/" in request.path


def test_a_session_that_is_stored_too_late_is_taken_back(proxied_fleet, proxy):
    one, two = proxied_fleet.pair("--lease-ms", 100)
    token, late, release = one.mint(), [], threading.Event()

    def meddle(request, forward):
        if is_parcel(request) and not late:
            late.append(request.path)
            release.wait(60)
        return forward()

    proxy.meddle = meddle
    try:
        running = one.begin(token, *modern_call("var x = 'old'", "s"))
        eventually(lambda: late)
        two.run(token, "var x = 'new'", "s")
    finally:
        release.set()
    assert "another took the session over" in failure(finish(running))
    assert [request.path for request in proxy.requests if is_parcel(request, "DELETE")] == late
    assert one.run(token, "x", "s").text == "new"


def test_an_upload_may_take_longer_than_a_hold(proxied_fleet, proxy):
    server = proxied_fleet.start("--lease-ms", 100, guards=ASK)
    token = server.mint()
    proxy.meddle = lambda request, forward: (is_parcel(request) and time.sleep(2.2)) or forward()
    assert server.run(token, PAY, **answer_to(server.run(token, PAY))).text == "5"
    assert "for the next run to read" in sh(server, token, "seq 9000").text


@pytest.mark.parametrize("session", [None, "s"])
def test_a_suspended_run_goes_on_once_though_its_replica_is_dead(fleet, session):
    one, two = fleet.pair(guards=ASK)
    three = fleet.start(guards=ASK)
    token = one.mint()
    code = f"console.log('before'); var n = (await tools.echo({{n: Math.random()}})).n; console.log({PAY}, n > 0)"
    answer = answer_to(one.run(token, code, session))
    fleet.kill(one)
    for stranger in (two.mint(tenant="other"), two.narrow(token)):
        assert "error" in two.run(stranger, code, session, **answer).json
    assert "error" in two.run(token, code + " ", session, **answer).json
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: (two, three)[n % 2].run(token, code, session, **answer), range(8)))
    assert [reply.text for reply in replies if "result" in reply.json] == ["before\n5 true"]
    assert fleet.payments == 1
    assert two.run(token, "typeof n", session).text == ("number" if session else "undefined")


def test_a_resume_whose_replica_dies_is_not_run_again(fleet):
    one, two = fleet.pair("--lease-ms", 200, guards=ASK)
    token, code = one.mint(), f"{PAY}; await new Promise(go => setTimeout(go, 1e5))"
    answer = answer_to(two.run(token, code, "s"))
    running = one.begin(token, *modern_call(code, "s", **answer))
    eventually(lambda: fleet.payments == 1)
    fleet.kill(one)
    running.close()
    assert "Nothing was run again" in two.run(token, code, "s", **answer).error
    assert "was cut off" in two.run(token, "1", "s").text
    assert fleet.payments == 1


def test_each_answer_is_for_the_call_that_was_shown(local_fleet):
    servers = local_fleet.pair(guards=[{"tool": "pay", "after": "mail.read", "then": "ask"}])
    token = servers[0].mint()
    code = """await tools.mail.read({});
        const pay = amount => tools.pay({amount}).then(paid => paid.amount, problem => problem.code);
        [...await Promise.all([1, 2, 3].map(pay)), await pay(4)].join()"""
    reply, shown = servers[0].run(token, code, "s"), []
    for turn, answer in enumerate([None, {"action": "decline"}, {"action": "accept", "content": {"scope": "run"}}]):
        shown.append(reply.json["result"]["inputRequests"]["approval"]["params"]["message"][-2])
        retry = answer_to(reply, answer) | ({} if answer else {"inputResponses": {}})
        reply = servers[1 - turn % 2].run(token, code, "s", **retry)
    # One that was pending all along is not asked about again: the answer for the run covers it.
    assert (shown, reply.text, local_fleet.payments) == (["1", "1", "2"], "rejected,2,3,4", 3)
    assert servers[0].run(token, PAY, "s").json["result"]["resultType"] == "input_required"


def test_new_code_takes_a_session_from_its_suspended_run(local_fleet):
    one, two = local_fleet.pair("--tenant-sessions", 2, guards=ASK)
    token = one.mint()
    one.run(token, "var x = 1", "s")
    answer = answer_to(one.run(token, f"x = 2; {PAY}", "s"))
    assert re.fullmatch(r"\[.*approval never came.*\]\n1", two.run(token, "x", "s").text)
    assert "error" in one.run(token, f"x = 2; {PAY}", "s", **answer).json
    for server in (one, two):
        answer_to(server.run(token, PAY))
    assert "too many runs are already waiting" in failure(one.run(token, PAY))
    assert local_fleet.payments == 0


def test_a_call_with_the_deepest_arguments_is_asked_about(local_fleet):
    server = local_fleet.start(guards=[{"tool": "echo", "then": "ask"}])
    token = server.mint()
    code = "let a = {}; for (let n = 1; n < 240; n++) a = {a}; Object.keys(await tools.echo(a)).join()"
    assert server.run(token, code, **answer_to(server.run(token, code))).text == "a"


def test_a_script_that_cannot_be_suspended_is_not_stored_again_and_again(proxied_fleet, proxy, tmp_path):
    server = proxied_fleet.start("--tenant-sessions", 1, "--audit", tmp_path / "audit", guards=ASK)
    token = server.mint()

    def reasons(args):
        code = f"let all = []; while (all.length < 5) all.push(await tools.pay({args}).catch(e => e.message)); all"
        return json.loads(server.run(token, code).text)

    assert ["too long to show" in reason for reason in reasons("{a: 'x'.repeat(3e5)}")] == [True] * 5
    assert (tmp_path / "audit").read_text().count('"run_start"') == 1
    answer_to(server.run(token, PAY))
    proxy.requests.clear()
    assert ["too many runs" in reason for reason in reasons("{}")] == [True] * 5
    assert [sum(is_parcel(request, method) for request in proxy.requests) for method in ("PUT", "DELETE")] == [1, 1]


def test_notices_wait_with_a_suspended_run(local_fleet):
    one, two = local_fleet.pair(guards=ASK)
    token, code = one.mint(), f"{PAY} + {PAY}"

    def approve_twice():
        second = two.run(token, code, "s", **answer_to(one.run(token, code, "s")))
        return two.run(token, code, "s", **answer_to(second)).text

    failure(sh(one, token, "echo mine > a; false", "s"))
    sh(two, token, "echo theirs > a")
    assert re.fullmatch(r"\[.*changes under /workspace were dropped.*\]\n10", approve_twice())
    age(local_fleet.path("roster"))
    assert approve_twice() == "[this session had expired, so it began again, empty]\n10"
    assert approve_twice() == "10"


def test_no_session_is_stored_that_is_too_large_to_load(local_fleet):
    server = local_fleet.start("--tenant-memory-mb", 8)
    token = server.mint()
    server.run(token, "var x = 1", "s")
    assert "short of memory" in failure(server.run(token, "x = new Uint8Array(9 << 20); 2", "s"))
    assert server.run(token, "x", "s").text.endswith("]\n1")


def test_the_bound_on_sessions_holds_across_replicas(local_fleet):
    one, two = local_fleet.pair("--tenant-sessions", 2)
    token = one.mint()
    for server, name in [(one, "a"), (two, "b"), (two, "c")]:
        server.run(token, "var x = 1", name)
    assert len(list(local_fleet.path("data").iterdir())) == 2
    assert one.run(token, "typeof x", "c").text == "number"
    assert one.run(token, "typeof x", "a").text == "[this session had expired, so it began again, empty]\nundefined"


@pytest.mark.parametrize("session", [None, "s"])
def test_long_output_can_be_read_on_another_replica(local_fleet, session):
    one, two = local_fleet.pair()
    token = one.mint()
    paths = [re.search(r"/tmp/output-\d+\.txt", sh(one, token, "seq 9000", session).text)[0] for _ in range(5)]
    assert sh(two, token, f"wc -l < {paths[-1]}; ls /tmp | wc -l", session).text == "9000\n4"
    assert "No such file" in sh(two, two.narrow(token), f"cat {paths[-1]}", session).text


def test_budgets_hold_under_races(fleet):
    servers = fleet.pair(grants=[{"tool": "pay", "max_total": {"amount": 10.5}}, {"tool": "echo"}])
    token = servers[0].mint(grants=[{"tool": "pay"}, *[{"tool": "echo", "max_calls": 5}] * 2])
    copies = [token, servers[0].narrow(token), servers[0].narrow(token, grants=[{"tool": "**", "rate": "3/1h"}])]

    def outcomes(call):
        with ThreadPoolExecutor(12) as pool:
            return list(pool.map(lambda n: servers[n % 2].outcome(copies[n % 3], call), range(36)))

    echoes = outcomes("echo({})")
    assert (echoes.count("ok"), set(echoes) <= {"ok", "budget", "rate"}) == (10, True)
    assert (echoes + outcomes("pay({amount: 0.75})"))[2::3].count("ok") <= 3
    hourly = servers[0].mint(grants=[{"tool": "echo", "rate": "3/1h"}])
    assert [servers[n % 2].outcome(hourly, "echo({})") for n in range(5)] == ["ok"] * 3 + ["rate"] * 2
    assert fleet.payments == 14
    fleet.stop()
    later = fleet.start(grants=[{"tool": "mail.*"}, {"tool": "pay", "max_total": {"amount": 10.5}}, {"tool": "echo"}])
    assert [later.outcome(token, call) for call in ["echo({})", "pay({amount: 0.01})"]] == ["budget", "budget"]
    assert later.outcome(later.mint(), "pay({amount: 10.5})") == "ok"


def test_a_mark_reaches_a_run_under_way_on_another_replica(local_fleet):
    one, two = local_fleet.pair("--publish", "never")
    wide = one.mint()
    loop = "until ! tool mail.send > /dev/null; do tool pay --amount 1 > /dev/null; sleep 0.05; done"
    running = one.begin(one.narrow(wide, guards=AFTER), *modern_call(loop, None, "sh"))
    eventually(lambda: local_fleet.payments > 0)
    assert two.outcome(wide, "mail.read({})") == "ok"
    assert "once mail.read has been called" in finish(running).text


@pytest.mark.parametrize("grant", [{"tool": "mail.*", "max_calls": 1}, {"tool": "mail.*"}])
def test_a_renewed_token_keeps_its_budgets_and_marks_past_the_first_expiry(local_fleet, grant):
    one, two = local_fleet.pair("--publish", "never")
    first, second = (one.mint("--id", "job", "--expires", life, grants=[grant]) for life in ("1h", "3h"))
    assert one.outcome(first, "mail.read({})") == "ok"
    assert two.run(second, "1").text == "1"
    [book] = local_fleet.path("budgets").glob("??")
    [record] = unseal(book)["tokens"].values()
    assert min(block["expires"] for block in [record, *record["blocks"].values()]) > time.time() + 2 * 3600
    outcome = two.outcome(two.narrow(second, guards=AFTER), "mail.send({})")
    assert outcome == ("budget" if "max_calls" in grant else "denied")


def test_a_token_that_is_renewed_too_late_still_records_its_marks(local_fleet):
    one, two = local_fleet.pair("--publish", "never")
    first, second = (one.mint("--id", "job", "--expires", life) for life in ("1h", "3h"))
    assert one.outcome(first, "mail.read({})") == "ok"
    age(*local_fleet.path("budgets").glob("??"))
    assert one.outcome(second, "mail.read({})") == "ok"
    assert two.outcome(two.narrow(second, guards=AFTER), "mail.send({})") == "denied"


def test_files_get_the_marks_that_their_token_has_from_another_replica(local_fleet):
    one, two = local_fleet.pair(guards=AFTER)
    token = one.mint()
    two.run(token, "1")
    failure(sh(one, token, "tool mail.read; false"))
    sh(two, token, "echo what the model has just read > notes")
    assert two.outcome(two.mint(), "mail.send({})") == "denied"


def test_narrowed_copies_cannot_fill_the_record_of_their_minted_token(local_fleet):
    server = local_fleet.start()
    token = server.mint(grants=[{"tool": "echo", "rate": "9/1h"}])
    copy = server.narrow(token, grants=[{"tool": "echo", "max_calls": 9}])
    assert server.outcome(copy, "echo({})") == "ok"
    [path] = local_fleet.path("budgets").glob("??")
    book = unseal(path)
    [record] = book["tokens"].values()
    record["blocks"] |= {f"{n:032x}": {"expires": record["expires"], "used": {}} for n in range(50000)}
    path.write_bytes(seal(book))
    assert "take up over 3 MiB" in failure(server.run(copy, "await tools.echo({})"))
    assert server.outcome(token, "echo({})") == "ok"


def test_what_has_expired_is_removed_by_a_replica_that_never_served_it(local_fleet):
    one = local_fleet.start(guards=ASK)
    token = one.mint(grants=[{"tool": "**", "max_calls": 9}])
    sh(one, token, "echo kept > a; tool echo", "s")
    sh(one, token, "seq 9000")
    answer_to(one.run(token, PAY))
    local_fleet.kill(one)
    local_fleet.path(f"data/{'0' * 16}-{'0' * 64}").write_text("what a killed writer left")
    for path in (local_fleet.path("roster"), *local_fleet.path("budgets").glob("??")):
        age(path)
    due = Path(local_fleet.place.url, "due")
    [reminder] = due.iterdir()
    reminder.rename(due / re.sub(r"^\d+", "1", reminder.name))
    two = local_fleet.start("--session-timeout", "1s")
    eventually(lambda: not list(due.iterdir()))
    assert list(local_fleet.path("data").iterdir()) == []
    assert [slot["kind"] for slot in unseal(local_fleet.path("roster"))["slots"]] == ["ended"]
    assert [unseal(book)["tokens"] for book in local_fleet.path("budgets").glob("??")] == [{}]
    assert sh(two, two.mint(), "cat a").text == "kept"


def test_reminders_are_heeded_in_s3(proxied_fleet, proxy):
    server = proxied_fleet.start("--session-timeout", "1s")
    server.run(server.mint(), "1", "s")
    eventually(lambda: any(request.method == "DELETE" and "/due/" in request.path for request in proxy.requests))
    eventually(lambda: any(is_parcel(request, "DELETE") for request in proxy.requests))


def next_event(response):
    return next(json.loads(line[5:]) for line in iter(response.readline, b"") if line.startswith(b"data:"))


def test_an_older_client_needs_no_sticky_replica(local_fleet):
    one, two = local_fleet.pair(guards=ASK)
    token = one.mint()
    session = one.initialize(token)
    call = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "run", "arguments": {"code": PAY}}}
    response = two.begin(token, session, call).getresponse()
    answer = {"jsonrpc": "2.0", "id": next_event(response)["id"], "result": ACCEPTED}
    assert one.send(one.narrow(token), session, answer).status == 404
    assert one.send(token, one.initialize(token), answer | {"result": {"action": "decline"}}).status == 202
    assert [one.send(token, session, answer)[::2] for _ in range(2)] == [(202, b"")] * 2
    assert next_event(response)["result"]["content"][0]["text"].strip() == "5"
    running = two.begin(token, session, call | {"id": 8, "params": {"name": "run", "arguments": {"code": "for (;;);"}}})
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 8}}
    assert one.send(token, session, cancel).status == 202
    assert finish(running)[::2] == (200, b"")
    assert (one.send(token, session, None, "DELETE").status, local_fleet.payments) == (405, 1)


def test_kills_overspend_nothing_and_repeat_no_resume(fleet):
    """Each run pays its own number, with approval, while replicas are killed at random."""
    chance, kills = random.Random(8), 200 if SOAK else 6
    options, config = ["--lease-ms", 200, "--tenant-sessions", 4 * kills + 4], {"guards": ASK}
    servers = list(fleet.pair(*options, **config))
    budget, done = 8 * kills, threading.Event()
    token = servers[0].mint(grants=[{"tool": "pay"}, {"tool": "mail.read", "max_calls": budget}])
    acknowledged, reads = [], []

    def insist(code, **params):
        while True:
            with contextlib.suppress(OSError, http.client.HTTPException):
                return chance.choice(servers).run(token, code, **params)

    def work(first):
        for number in range(first, 1 << 30, 4):
            if done.is_set() and "budget" in reads:
                return
            reads.append(insist("await tools.mail.read({}).then(() => 'ok', problem => problem.code)").text)
            code = f"(await tools.pay({{amount: {number}}})).amount"
            answer = answer_to(insist(code))
            acknowledged.extend(number for _ in range(2) if "result" in insist(code, **answer).json)

    with ThreadPoolExecutor(4) as pool:
        workers = [pool.submit(work, first) for first in range(4)]
        try:
            for turn in range(kills):
                time.sleep(chance.uniform(0, 0.25))
                fleet.kill(servers[turn % 2])
                servers[turn % 2] = fleet.start(*options, **config)
        finally:
            done.set()
        for worker in workers:
            worker.result()
    paid = [int(number) for number in re.findall(r"\d+", (fleet.folder / "payments").read_text())]
    assert len(paid) == len(set(paid))
    assert set(paid) >= set(acknowledged) != set()
    assert len(acknowledged) == len(set(acknowledged))
    assert budget - 4 * kills <= reads.count("ok") <= budget
    assert set(reads) == {"ok", "budget"}


def test_lost_replies_charge_and_claim_exactly_once(proxied_fleet, proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "20")
    guards = [*ASK, {"tool": "mail.read", "after": "mail.read", "then": "deny"}]
    servers, chance = proxied_fleet.pair(guards=guards), random.Random(1)
    token = servers[0].mint(grants=[{"tool": "echo", "max_calls": 12}, {"tool": "pay"}, {"tool": "mail.read"}])

    def meddle(request, forward):
        fate = chance.random() if request.method == "PUT" and "/server/" in request.path else 1
        answer = forward() if fate > 0.1 else None
        return answer if fate > 0.3 else None

    proxy.meddle = meddle
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda n: servers[n % 2].outcome(token, "echo({})", f"s{n % 3}"), range(16)))
        assert (outcomes.count("ok"), outcomes.count("budget")) == (12, 4)
        once = pool.map(lambda n: servers[n % 2].outcome(token, "mail.read({})"), range(4))
        assert sorted(once) == ["denied", "denied", "denied", "ok"]
        for number in range(4):
            answer = answer_to(servers[0].run(token, PAY, "s"))
            replies = [pool.submit(server.run, token, PAY, "s", **answer) for server in servers]
            assert [reply.result().text for reply in replies if "result" in reply.result().json] == ["5"]
            assert proxied_fleet.payments == number + 1


def test_nothing_happens_while_the_store_is_down(proxied_fleet, proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    server = proxied_fleet.start(guards=[{"tool": "pay", "where": {"amount": {"eq": 5}}, "then": "ask"}])
    token = server.mint(grants=[{"tool": "pay", "max_calls": 9}])
    server.run(token, "var x = 1", "s")
    answer = answer_to(server.run(token, PAY))

    def refuse(part):
        proxy.meddle = lambda request, forward: (
            (503, [], b"") if re.search(part, f"{request.method} {request.path}") else forward()
        )

    refuse("")
    for reply in (server.run(token, "x = 2", "s"), server.run(token, "1"), server.run(token, PAY, **answer)):
        assert re.fullmatch(r"nothing was run.*the store cannot be used now[^/]*", failure(reply))
    assert "HTTP 503" in server.process.stderr.readline()
    refuse("/budgets/")
    assert "nothing was run" in failure(server.run(token, "await tools.pay({amount: 1})"))
    refuse("PUT .*/budgets/")
    assert "pay was not called: the store cannot be used" in failure(server.run(token, "await tools.pay({amount: 1})"))
    refuse("/server/data/")
    assert "could not be loaded" in failure(server.run(token, PAY, **answer))
    assert "could not be stored" in failure(server.run(token, PAY))
    assert "may have lost this run's variables" in failure(server.run(token, "var y = 1", "t"))
    assert proxied_fleet.payments == 0
    refuse("nothing")
    assert (server.run(token, PAY, **answer).text, server.run(token, "x", "s").text) == ("5", "1")
    refuse("")
    done = nacre("serve", "--key", f"{server.key}.pub", "--listen", "0", "--workspace", proxied_fleet.place.url)
    assert (done.returncode, b"HTTP 503" in done.stderr) == (125, True)


@pytest.mark.parametrize("part", ["/index", "/server/roster", "/server/budgets/", "/slow/data/"])
def test_a_store_that_hangs_for_one_tenant_holds_up_no_other(proxied_fleet, proxy, part):
    proxied_fleet.place.sh("seq 400000 > a", "--tenant", "slow")
    server = proxied_fleet.start("--threads", 1, "--drain-timeout", "100ms")
    slow, quick = server.mint(tenant="slow"), server.mint()
    stalled, release = [], threading.Event()
    server.run(slow, "1")  # It makes the token's record, so only calls write to the book from here on.

    def meddle(request, forward):
        answer = forward()
        is_chosen = {"/server/budgets/": request.method == "PUT", "/slow/data/": len(answer[2]) > 1e6}.get(part, True)
        if "/tenants/slow/" in request.path and part in request.path and is_chosen:
            stalled.append(request)
            release.wait(60)
        return answer

    proxy.meddle = meddle
    try:
        waiting = [server.begin(slow, *modern_call("wc a; tool echo", f"s{n}", "sh")) for n in range(20)]
        eventually(lambda: stalled)
        server.wait_for("nacre_requests_running", 20)
        assert sh(server, quick, "echo 1 > a; tool echo --n 2", "s").text == '{"n":2}'
        if part == "/server/budgets/":
            proxied_fleet.stop()
    finally:
        release.set()
    assert {finish(each).status for each in waiting} == {503 if part == "/server/budgets/" else 200}


def test_a_call_that_waits_for_the_store_ends_with_its_run(proxied_fleet, proxy):
    server, release = proxied_fleet.start("--limit", "wall_ms=300"), threading.Event()
    token = server.mint()
    server.run(token, "1")
    proxy.meddle = lambda request, forward: (
        release.wait(60) and None if request.method == "PUT" and "/budgets/" in request.path else forward()
    )
    try:
        assert "wall_ms" in failure(server.run(token, PAY))
    finally:
        release.set()
    assert proxied_fleet.payments == 0


@pytest.mark.skipif(not SOAK, reason="it waits for half a minute; make workspace-soak runs it")
def test_a_silent_store_is_given_up_on_however_large_the_answer_may_be(proxied_fleet, proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    server, release = proxied_fleet.start(), threading.Event()
    token = server.mint()
    server.run(token, "1", "s")
    proxy.meddle = lambda request, forward: release.wait(600) and None if is_parcel(request, "GET") else forward()
    try:
        running = server.begin(token, *modern_call("1", "s"))
        running.sock.settimeout(120)
        assert "the store cannot be used now" in failure(finish(running))
    finally:
        release.set()
    assert "timed out" in server.process.stderr.readline()


def test_damaged_state_is_refused_and_left_alone(local_fleet):
    server = local_fleet.start()
    token = server.mint(grants=[{"tool": "pay", "max_calls": 2, "max_total": {"amount": 10}}])
    server.run(token, PAY, "s")
    [book], [parcel] = local_fleet.path("budgets").glob("??"), local_fleet.path("data").iterdir()
    roster = local_fleet.path("roster")

    def edited(path, old, new):
        text = json.dumps(unseal(path), separators=(",", ":"))
        assert old in text
        return path, seal(json.loads(text.replace(old, new)))

    damage = [(path, path.read_bytes()[:-9] + b"x" * 9) for path in (book, parcel, roster)]
    damage += [(path, b"") for path in (book, parcel, roster)]
    damage += [edited(path, '"version":1', '"version":2') for path in (book, roster)]
    damage += [edited(book, '"left":[5]', left) for left in ('"left":[11]', '"left":[-1]', '"left":[]')]
    damage += [edited(book, '"calls":1', '"calls":-1'), edited(book, '"marks":["pay"]', '"marks":[7]')]
    damage += [edited(roster, parcel.name, "../" * 25 + "/index"), edited(roster, '"kind"', '"new":1,"kind"')]
    for path, data in damage:
        whole = path.read_bytes()
        path.write_bytes(data)
        assert "stored data is damaged" in failure(server.run(token, PAY, "s" if path != book else None))
        assert (path.read_bytes(), local_fleet.payments) == (data, 1)
        path.write_bytes(whole)
    assert [server.outcome(token, "pay({amount: 5})", "s") for _ in range(2)] == ["ok", "budget"]


def test_a_store_of_version_1_stays_readable(local_fleet):
    """Nothing in the sample expires. Variables fit only the build that saved them, so none is looked for."""
    shutil.copytree(SAMPLE / "store", local_fleet.place.url)
    notes = json.loads((SAMPLE / "notes.json").read_text())
    server = local_fleet.start(guards=ASK, grants=notes["grants"])
    token = server.mint("--id", "sample", grants=notes["grants"])
    assert sh(server, token, "cat /workspace/a /workspace/draft /tmp/t", "s").text.startswith("1\n2\n3")
    assert sh(server, token, f"cat {notes['output']}").text == "a long output"
    outcomes = [server.outcome(token, call) for call in ["echo({n: 3})", "echo({n: 1})", "echo({n: 0})"]]
    assert outcomes == ["budget", "ok", "budget"]
    slots = unseal(local_fleet.path("roster"))["slots"]
    assert [slot["kind"] for slot in slots if "claim" in slot] == ["run"]
