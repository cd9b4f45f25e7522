"""Policies, budgets, sessions and approvals, among tenants and their tokens."""

import fcntl
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

from serve.served import ACCEPTED, LEGACY, eventually, finish, modern_call
from support import nacre

ASK = [{"tool": "pay", "then": "ask"}]
PING = {"jsonrpc": "2.0", "id": 5, "method": "ping"}


def legacy_call(code):
    return {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "run", "arguments": {"code": code}}}


def next_event(response):
    lines = iter(response.readline, b"")
    return next(json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def test_a_call_must_pass_the_server_and_every_block(server):
    wide = server.mint(
        grants=[{"tool": "pay", "where": {"amount": {"le": 100}}}, {"tool": "payroll"}, {"tool": "echo"}]
    )
    narrow = server.narrow(wide, grants=[{"tool": "pay", "where": {"amount": {"le": 10}}}])
    widened = server.narrow(narrow, "--allow", "**")
    calls = ["pay({amount: 10})", "pay({amount: 11})", "pay({amount: 101})", "echo({})", "mail.read({})", "payroll({})"]
    assert [server.outcome(wide, call) for call in calls] == [
        "ok",
        "ok",
        "denied",
        "ok",
        "unknown_tool",
        "unknown_tool",
    ]
    for token in (narrow, widened):
        assert [server.outcome(token, call) for call in calls] == ["ok", "denied", "denied", *["unknown_tool"] * 3]
    assert server.run(widened, "listTools().map(tool => tool.name ?? tool).join()").text == "pay"


def test_options_reach_every_token(start, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a").write_text("shared")
    server = start("--allow", "payroll", "--env", "STAGE=test", "--mount", f"{tmp_path / 'data'}:/data")
    token = server.narrow(server.mint(env={"WHO": "acme"}))
    assert server.outcome(token, "payroll({})") == "ok"
    assert (
        server.run(token, "echo $STAGE $WHO $(cat /data/a); echo mine > /data/a", language="sh").text
        == "test acme shared"
    )
    assert server.run(server.mint(tenant="other"), "cat /data/a", language="sh").text == "shared"


def test_limits_can_only_be_lowered(start):
    server = start("--limit", "cpu_ms=5000")
    assert "30 ms" in server.run(server.narrow(server.mint(), "--limit", "cpu_ms=30"), "for (;;);").text
    reply = server.run(server.narrow(server.mint(), "--limit", "cpu_ms=5001"), "1")
    assert reply.status == 403
    assert "cannot raise a limit" in reply.error


def test_a_misspelt_guard_is_refused_without_naming_hidden_tools(server):
    reply = server.run(server.mint(guards=[{"tool": "payrol", "then": "deny"}]), "1")
    assert reply.status == 403
    assert reply.error.endswith('"payrol" matches no tool')


def test_a_budget_is_the_tokens_however_it_is_used(server):
    token = server.mint(grants=[{"tool": "echo", "max_calls": 10}])
    copies = [token, server.narrow(token), server.narrow(server.narrow(token), "--allow", "echo")]
    with ThreadPoolExecutor(12) as pool:
        outcomes = list(pool.map(lambda n: server.outcome(copies[n % 3], "echo({})", n % 2 and f"s{n}"), range(36)))
    assert (outcomes.count("ok"), outcomes.count("budget")) == (10, 26)
    assert server.outcome(server.narrow(token), "echo({})") == "budget"
    assert server.outcome(server.mint(grants=[{"tool": "echo", "max_calls": 10}]), "echo({})") == "ok"


def test_a_narrow_budget_survives_a_flood_of_siblings(server):
    wide = server.mint()
    narrow = server.narrow(wide, grants=[{"tool": "echo", "max_calls": 1}])
    assert server.outcome(narrow, "echo({})") == "ok"
    plain = server.narrow(wide)
    server.run(plain, "globalThis.x = 1", "s")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: server.run(server.narrow(wide), "1").text, range(1040))) == {"1"}
    assert server.run(plain, "typeof x", "s").text == "undefined"
    assert server.outcome(narrow, "echo({})") == "budget"
    assert server.outcome(wide, "echo({})") == "ok"


def test_only_tokens_with_nothing_to_lose_make_way(start):
    server = start("--max-tokens", 2)
    budget = [{"tool": "echo", "max_calls": 1}]
    counted = server.narrow(server.mint(), grants=budget)
    assert server.outcome(counted, "echo({})") == "ok"
    for tenant in ["acme", "other", "acme"]:
        assert server.outcome(server.narrow(server.mint(tenant=tenant)), "echo({})") == "ok"
    assert server.outcome(server.mint(grants=budget), "echo({})") == "ok"
    assert (server.run(server.mint(), "1").status, server.metric("nacre_tokens")) == (429, 2)
    assert server.outcome(counted, "echo({})") == "budget"


def test_a_renewed_token_keeps_its_budgets_and_sessions(server):
    def mint(life, tenant="acme"):
        return server.mint("--id", "job", "--expires", life, tenant=tenant, grants=[{"tool": "echo", "max_calls": 1}])

    assert server.run(mint("1h"), "globalThis.x = 4; await tools.echo({}); x", "s").text == "4"
    assert server.run(mint("2h"), "x", "s").text == "4"
    assert server.send(mint("2h"), server.initialize(mint("1h")), PING).status == 200
    assert server.outcome(mint("2h"), "echo({})") == "budget"
    assert server.outcome(mint("2h", "other"), "echo({})") == "ok"


def test_the_servers_budgets_and_marks_count_for_each_minted_token(start):
    grants = [{"tool": "echo", "max_calls": 1}, {"tool": "mail.*"}]
    server = start(grants=grants, guards=[{"tool": "mail.send", "after": "mail.read", "then": "deny"}])
    first, second = server.mint(), server.mint(tenant="other")
    assert [server.outcome(server.narrow(first), call) for call in ["mail.read({})", "echo({})"]] == ["ok", "ok"]
    assert [server.outcome(first, call) for call in ["mail.send({})", "echo({})"]] == ["denied", "budget"]
    assert [server.outcome(second, call) for call in ["mail.send({})", "echo({})"]] == ["ok", "ok"]


def test_sessions_are_private(server):
    owner = server.mint()
    server.run(owner, "globalThis.secret = 1; await fs.writeFile('note', 'x')", "s")
    probe = "`${typeof secret} ${(await fs.readdir('.')).length}`"
    for token in (server.mint(tenant="other"), server.narrow(owner), server.mint()):
        assert server.run(token, probe, "s").text == "undefined 0"
    assert server.run(owner, probe).text == "undefined 0"
    assert server.run(owner, probe, "s").text == "number 1"


def test_a_tenants_sessions_are_bounded_across_its_tokens(start):
    server = start("--tenant-sessions", 2)
    token, other = server.mint(), server.mint(tenant="other")
    for holder in (other, token, server.narrow(token), server.narrow(token)):
        server.run(holder, "globalThis.x = 1", "s")
    server.wait_for("nacre_sessions", 3)
    assert server.run(token, "typeof x", "s").text.endswith("undefined")
    assert server.run(other, "typeof x", "s").text == "number"


def test_everything_expires(start):
    server = start("--session-timeout", "1500ms", "--approval-timeout", "1s")
    token = server.mint(guards=ASK)
    session = server.initialize(token)
    server.run(token, "globalThis.x = 1", "s")
    state = server.run(token, "await tools.pay({})").json["result"]["requestState"]
    [running] = server.occupy(token)
    assert server.metric("nacre_tenants") == 1
    running.close()
    server.wait_for("nacre_tenants", 0)
    assert server.run(token, "typeof x", "s").text.endswith("undefined")
    assert server.send(token, session, PING).status == 404
    late = server.run(token, "await tools.pay({})", requestState=state, inputResponses={"approval": ACCEPTED})
    assert "expired" in late.error


def test_a_resent_resume_does_not_run_twice(server):
    token, code = server.mint(guards=ASK), "(await tools.pay({amount: 5})).amount"
    asked = server.run(token, code).json["result"]
    assert (asked["resultType"], server.payments.read_text()) == ("input_required", "")
    answer = {"requestState": asked["requestState"], "inputResponses": dict.fromkeys(asked["inputRequests"], ACCEPTED)}
    for stranger in (server.mint(tenant="other"), server.narrow(token)):
        assert "error" in server.run(stranger, code, **answer).json
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: server.run(token, code, **answer), range(8)))
    assert [reply.text for reply in replies if "result" in reply.json] == ["5"]
    assert server.payments.read_text().count("amount") == 1


def test_an_older_client_is_asked_on_the_stream_even_when_the_server_is_full(start):
    server = start("--tenant-runs", 1)
    token = server.mint(guards=ASK)
    session = server.initialize(token)
    response = server.begin(token, session, legacy_call("(await tools.pay({amount: 5})).amount")).getresponse()
    question = next_event(response)
    assert (response.headers["Content-Type"], question["method"]) == ("text/event-stream", "elicitation/create")
    assert server.run(token, "1").status == 429
    answer = {"jsonrpc": "2.0", "id": question["id"], "result": ACCEPTED}
    for stranger in (server.mint(tenant="other"), server.narrow(token)):
        assert server.send(stranger, session, answer).status == 404
        assert server.send(stranger, session, None, "DELETE").status == 404
    assert server.payments.read_text() == ""
    assert [server.send(token, session, answer).status for _ in range(2)] == [202, 202]
    assert next_event(response)["result"]["content"][0]["text"].strip() == "5"
    assert (response.read(), server.payments.read_text().count("amount")) == (b"\n", 1)


def test_an_older_clients_session_cancels_and_ends(server):
    token = server.mint()
    session = server.initialize(token)
    assert session != server.initialize(token)
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}
    for message, method, status in [(cancel, "POST", 202), (None, "DELETE", 204)]:
        running = server.begin(token, session, legacy_call("for (;;);"))
        server.wait_for("nacre_requests_running", 1)
        assert server.send(token, session, message, method).status == status
        assert finish(running)[::2] == (200, b"")
    assert server.send(token, session, PING).status == 404
    assert server.send(token, {"MCP-Protocol-Version": LEGACY}, legacy_call("6 * 7")).text == "42"


def test_an_older_clients_run_outlives_its_connection(start, tmp_path):
    (tmp_path / "gate").mkdir()
    server = start("--mount", f"{tmp_path / 'gate'}:/gate:ro")
    token = server.mint()
    code = "await shell('until [ -e /gate/open ]; do sleep 0.02; done'); await tools.pay({amount: 1})"
    running = server.begin(token, server.initialize(token), legacy_call(code))
    server.wait_for("nacre_requests_running", 1)
    running.close()
    server.wait_for("nacre_connections", 1)
    (tmp_path / "gate/open").touch()
    server.wait_for("nacre_requests_running", 0)
    assert "amount" in server.payments.read_text()


def test_audit_events_name_the_tenant_and_the_token(start, tmp_path):
    server = start("--audit", tmp_path / "audit")
    server.outcome(server.narrow(server.mint("--id", "job-1")), "echo({})")
    events = [json.loads(line) for line in (tmp_path / "audit").read_text().splitlines()]
    assert [event["type"] for event in events] == ["run_start", "decision", "call", "run_end"]
    assert {(event["tenant"], event["token"]) for event in events} == {("acme", "job-1")}
    assert nacre("check", "--audit", tmp_path / "audit").returncode == 0


def test_one_tenants_slow_calls_leave_workers_for_others(start, tmp_path):
    hold = ["sh", "-c", f"echo >> {tmp_path}/began; flock -s {tmp_path}/lock cat"]
    server = start(tools={"hold": {"command": hold}, "echo": {"command": ["cat"]}}, grants=[{"tool": "**"}])
    code = "(await Promise.all(Array.from({length: 70}, () => tools.hold({})))).length"
    (tmp_path / "began").touch()
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        running = []
        for tenant, total in [("first", 48), ("second", 60)]:
            running.append(server.begin(server.mint(tenant=tenant), *modern_call(code)))
            eventually(lambda total=total: (tmp_path / "began").stat().st_size >= total)
        assert server.outcome(server.mint(), "echo({})") == "ok"
        assert (tmp_path / "began").stat().st_size == 60
    assert [finish(each).text for each in running] == ["70", "70"]


def test_cancelled_calls_do_not_pile_up_behind_busy_workers(start, tmp_path, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1")
    hold = ["sh", "-c", f"echo >> {tmp_path}/began; flock -s {tmp_path}/lock cat"]
    limits = {"tool_ms": None, "wall_ms": None}
    server = start("--threads", 1, tools={"hold": {"command": hold}}, grants=[{"tool": "**"}], limits=limits)
    token = server.mint()
    impatient = server.narrow(token, "--limit", "tool_ms=1")

    def leave_behind(count):
        code = f"for (let n = 0; n < {count}; n++) await tools.hold({{a: 'x'.repeat(1e6)}}).catch(() => {{}}); 'done'"
        assert server.run(impatient, code).text == "done"
        return server.metric("process_resident_memory_bytes")

    (tmp_path / "began").touch()
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        code = "(await Promise.all(Array.from({length: 50}, () => tools.hold({})))).length"
        running = server.begin(token, *modern_call(code))
        eventually(lambda: (tmp_path / "began").stat().st_size == 48)
        before = leave_behind(10)
        assert [leave_behind(20) for _ in range(4)][-1] - before < 30e6
    assert finish(running).text == "50"


def test_memory_is_bounded_for_each_tenant_and_for_all(start):
    server = start("--max-memory-mb", 100)
    first, second, third = (server.mint(tenant=name) for name in "abc")
    pause = "await new Promise(go => setTimeout(go, 1))"

    def grow(token, megabytes, session=None):
        return server.run(token, f"var big = new Uint8Array({megabytes} << 20); {pause}; 'done'", session).text

    assert [grow(first, 20, name) for name in "xyz"] == ["done"] * 3
    assert "short of memory" in grow(first, 60)
    assert [server.run(first, "typeof big", name).text[-6:] for name in "zx"] == ["object", "efined"]
    assert "short of memory" in server.run(first, "head -c 60000000 /dev/zero > f; sleep 1", language="sh").text
    assert [grow(first, 40, "big"), grow(second, 40, "big")] == ["done", "done"]
    assert "short of memory" in grow(third, 30, "s")
    assert (server.run(third, "typeof big", "s").text, server.run(second, "big.length >> 20", "big").text) == (
        "undefined",
        "40",
    )
    assert 80 << 20 < server.metric("nacre_sandbox_memory_bytes") <= 100 << 20


def test_memory_is_given_back(start):
    server = start("--session-timeout", "500ms", "--approval-timeout", "500ms")
    token = server.mint(guards=ASK)
    for session in (None, "s"):
        server.run(token, "await tools.pay({})", session)
    [running] = server.occupy(token)
    eventually(lambda: server.metric("nacre_sandbox_memory_bytes") > 0)
    running.close()
    server.wait_for("nacre_sandbox_memory_bytes", 0)


def test_a_crowd_of_forged_tokens_is_answered_once_each(server):
    token = server.mint()
    for _ in range(6):
        token = server.narrow(token)
    request = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token[:-9]}AAAAAAAAA\r\n\r\n".encode()
    crowd = [server.connect() for _ in range(200)]
    for number, connection in enumerate(crowd):
        connection.sendall(request * 3)
        if number % 4 == 0:
            connection.close()
    assert server.run(token, "6 * 7").text == "42"
    for connection in crowd:
        if connection.fileno() >= 0:
            with connection, connection.makefile("rb") as answers:
                assert re.findall(rb"HTTP/1.1 (\d+)", answers.read()) == [b"401"]
