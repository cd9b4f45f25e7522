"""The HTTP server: who may speak to it, bad input, overload and stopping."""

import json
import random
import re
import signal

import pytest
from serve.served import MODERN, Server, eventually, finish, modern_call
from support import nacre

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
SLEEP = "await new Promise(go => setTimeout(go, {})); return 'woke'"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("serve"), "--host", "*.example.com", "--origin", "https://App.example.com")
    yield server
    server.stop()


@pytest.fixture(scope="module")
def token(shared):
    return shared.mint()


def raw_call(token, code="6 * 7", more="", chunked=False):
    """Give a request's head and body."""
    headers, message = modern_call(code)
    body = json.dumps(message).encode()
    headers |= {"Host": "localhost", "Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    headers |= {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": len(body)}
    head = "POST /mcp HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + more + "\r\n"
    return head.encode(), body


def read_all(connection):
    with connection:
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def statuses(server, *pieces):
    connection = server.connect()
    for piece in pieces:
        connection.sendall(piece)
    return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d+)", read_all(connection))]


def test_a_token_is_needed(shared, token):
    for headers in ({}, {"Authorization": f"Basic {token}"}):
        reply = shared.send(None, headers | modern_call("1")[0], modern_call("1")[1])
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, 'Bearer realm="nacre"')
    assert shared.send(None, *modern_call("1"), path=f"/mcp?access_token={token}").status == 401
    assert (
        shared.send(None, {"Authorization": f"bearer  {token}"} | modern_call("1")[0], modern_call("1")[1]).text == "1"
    )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "MCP.example.com"}, 200),
        ({"Host": "example.com"}, 403),
        ({"Host": "localhost.evil.test"}, 403),
        ({"Host": "evil.test@localhost"}, 403),
        ({"Host": "*.localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": ""}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "evil.test", "Origin": "http://evil.test"}, 403),
        ({"Origin": "https://app.example.com"}, 200),
        ({"Origin": "http://app.example.com"}, 403),
        ({"Origin": "https://app.example.com.evil.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": ""}, 403),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/jsonl"}, 415),
        ({"Content-Encoding": "gzip"}, 415),
        ({"Mcp-Name": "find_tools"}, 400),
        ({"Mcp-Method": "tools/list"}, 400),
        ({"MCP-Protocol-Version": "2025-11-25"}, 400),
        ({"Mcp-Session-Id": "ignored in this revision"}, 200),
    ],
)
def test_headers_are_checked(shared, token, headers, status):
    usual, message = modern_call("1")
    assert shared.send(token, usual | headers, message).status == status


def test_a_listed_origins_pages_may_call(shared):
    reply = shared.send(None, {"Origin": "https://app.example.com"}, None, "OPTIONS")
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (204, "https://app.example.com")
    assert "Authorization" in reply.headers["Access-Control-Allow-Headers"]
    assert shared.send(None, {"Origin": "https://evil.test"}, None, "OPTIONS").status == 403
    assert shared.get("/metrics", Host="evil.test").status == 403


def test_other_paths_and_methods(shared, token):
    assert (shared.get("/health").json, shared.get("/").status) == ({"status": "ok"}, 404)
    assert shared.send(None, {}, None, "HEAD", "/health")[::2] == (200, b"")
    assert shared.send(None, {}, b"", "POST", "/health").status == 405
    for method in ("GET", "DELETE", "PUT"):
        reply = shared.send(token, {}, None, method)
        assert (reply.status, reply.headers["Allow"]) == (405, "POST")


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", -32700),
        (b"{", -32700),
        (b'"\xff"', -32700),
        (b"[" * 1_000_000, -32700),
        (b'{"jsonrpc":"2.0","id":1,"id":2,"method":"ping"}', -32700),
        (b"[]", -32600),
        (b'{"id":1,"method":"ping"}', -32600),
    ],
    ids=range(7),
)
def test_a_malformed_message_gets_the_protocols_error(shared, token, body, code):
    reply = shared.send(token, {"MCP-Protocol-Version": MODERN}, body)
    assert (reply.status, reply.json["error"]["code"]) == (400, code)


@pytest.mark.parametrize(
    ("request_text", "status"),
    [
        (b"\x16\x03\x01\x02\x00", 400),
        (b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n", 400),
        (b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n", 200),
        (b"GET /health HTTP/2.0\r\nHost: localhost\r\n\r\n", 505),
        (b"GET /health HTTP/1.1\nHost: localhost\n\n", 400),
        (b"GET /health HTTP/1.1\r\nHost: localhost\r\nhost: evil.test\r\n\r\n", 400),
        (b"GET /health HTTP/1.1\r\nHost: localhost\r\nA: " + b"a" * 100_000 + b"\r\n\r\n", 431),
        (b"GET /" + b"a" * 100_000, 431),
        (b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
        (b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n", 400),
        (b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(HEALTH), HEALTH), 401),
    ],
    ids=range(11),
)
def test_a_malformed_request_gets_one_response_and_is_closed(shared, request_text, status):
    assert statuses(shared, request_text) == [status]


def test_long_bodies(shared, token):
    assert shared.run(token, f"'{'x' * 4_000_000}'.length").text == "4000000"
    assert shared.run(token, "x" * (8 << 20)).status == 413
    chunk = b"100000\r\n" + b" " * (1 << 20) + b"\r\n"
    assert statuses(shared, raw_call(token, chunked=True)[0], *[chunk] * 9) == [413]


def test_requests_may_come_in_any_pieces_and_ahead_of_time(shared, token):
    head, body = raw_call(token, chunked=True)
    chunked = head + b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:]))
    upgrade = b"".join(raw_call(token, more="Connection: Upgrade\r\nUpgrade: h2c\r\n"))
    last = b"".join(raw_call(token, more="Connection: close\r\n"))
    text = chunked + b"0\r\nHost: evil.test\r\n\r\n" + HEALTH + upgrade + HEALTH.replace(b"health", b"x") + last
    for size in (1, 7, 500, len(text)):
        assert statuses(shared, *(text[at : at + size] for at in range(0, len(text), size))) == [
            200,
            200,
            200,
            404,
            200,
        ]


def test_a_client_that_expects_to_be_told_to_continue_is(shared, token):
    head, body = raw_call(token, more="Expect: 100-continue\r\nConnection: close\r\n")
    connection = shared.connect()
    connection.sendall(head)
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    assert b'"42' in read_all(connection)


def test_damaged_requests_harm_nothing(shared, token):
    generator = random.Random(6)
    for _ in range(400):
        text = bytearray(b"".join(raw_call(token)) * 2)
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(text))
            text[at : at + generator.choice([0, 1, 40])] = generator.choice([b"", b"\r\n", b"\0", b":", b"\xff", b'"'])
        with shared.connect() as connection:
            connection.sendall(text)
    assert shared.run(token, "6 * 7").text == "42"
    shared.wait_for("nacre_requests_running", 0)
    shared.wait_for("nacre_connections", 1)


def test_slow_clients_are_cut_off_while_others_are_served(start):
    server = start("--client-timeout", "1s")
    token = server.mint()
    head, body = raw_call(token)
    silent, in_head, in_body = (server.connect() for _ in range(3))
    in_head.sendall(head[:20])
    in_body.sendall(head + body[:20])
    assert server.run(token, SLEEP.format(1500)).text == "woke"
    assert [read_all(connection)[:12] for connection in (silent, in_head, in_body)] == [b"", *[b"HTTP/1.1 408"] * 2]


def test_a_client_that_never_reads_is_dropped(start):
    server = start("--client-timeout", "500ms")
    with server.connect() as connection, pytest.raises(ConnectionError):
        while True:
            connection.sendall(HEALTH.replace(b"health", b"metrics") * 100)
    assert server.get("/health").status == 200


def test_idle_connections_cannot_keep_others_out(start):
    server = start("--max-connections", 4)
    token = server.mint()
    [running] = server.occupy(token, code=SLEEP.format(1000))
    idle = [server.connect() for _ in range(20)]
    assert server.run(token, "1").text == "1"
    assert (read_all(idle[0]), finish(running).text) == (b"", "woke")


def test_overload_is_refused_and_other_tenants_go_on(start):
    server = start("--tenant-runs", 8, "--max-runs", 10, "--limit", "cpu_ms=none")
    greedy, second, third = (server.mint(tenant=name) for name in "abc")
    running = server.occupy(greedy, 8)
    for code in ("1", "1;" * 100_000):
        reply = server.run(server.narrow(greedy), code)
        assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
    assert server.run(second, "6 * 7").text == "42"
    running += server.occupy(second, 2)
    assert "the server has too many runs" in server.run(third, "1").error
    assert server.get("/health").status == 200
    for connection in running:
        connection.close()
    server.wait_for("nacre_requests_running", 0)
    assert server.run(greedy, "1").text == "1"


def test_a_tenants_unfinished_bodies_are_bounded(server):
    token = server.mint()
    head = raw_call(token, chunked=True)[0] + b"7fffff\r\n"
    connections = [server.connect() for _ in range(12)]
    for connection in connections:
        connection.sendall(head + b" " * (7 << 20))
    assert read_all(connections.pop()).startswith(b"HTTP/1.1 429")
    assert server.run(server.mint(tenant="other"), f"'{'x' * 4_000_000}'.length").text == "4000000"


def test_waiting_runs_hold_no_thread(start):
    server = start("--threads", 1)
    token = server.mint()
    waiting = server.occupy(token, 50, SLEEP.format(100_000))
    assert server.outcome(token, "echo({})") == "ok"
    for connection in waiting:
        connection.close()


def test_endless_recursion_ends_one_run(shared, token):
    assert shared.run(token, "function f() { f() } f()").json["result"]["isError"]
    assert shared.run(token, "f() { f; }; f", language="sh").json["result"]["isError"]
    assert shared.run(token, "1").text == "1"


def test_sigterm_drains(server):
    token = server.mint()
    [running] = server.occupy(token, code=SLEEP.format(2000))
    idle = server.connect()
    server.process.terminate()
    eventually(lambda: server.get("/health").status == 503)
    assert server.run(token, "await tools.pay({})").status == 503
    reply = finish(running)
    assert (reply.text, reply.headers["Connection"]) == ("woke", "close")
    assert (server.process.wait(20), read_all(idle), server.payments.read_text()) == (0, b"", "")


@pytest.mark.parametrize("patience", ["300ms", "1h"])
def test_a_drain_ends_at_its_timeout_or_a_second_signal(start, patience):
    server = start("--drain-timeout", patience, "--limit", "cpu_ms=none")
    [running] = server.occupy(server.mint())
    server.process.terminate()
    if patience == "1h":
        eventually(lambda: server.process.send_signal(signal.SIGINT) or server.process.poll() is not None)
    reply = finish(running)
    assert (reply.status, reply.json["id"], server.process.wait(20)) == (503, 1, 0)
    assert "cancelled the runs that had not finished: 1" in server.process.stderr.read()


def test_metrics(server):
    token = server.mint(limits={"cpu_ms": 200})
    for code in ("await tools.echo({})", "await tools.payroll({})", "for (;;);"):
        server.run(token, code)
    server.run("wrong", "1")
    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples = dict(line.split() for line in reply.body.decode().splitlines() if not line.startswith("#"))
    expected = {
        **{f'nacre_runs_total{{status="{status}"}}': "1" for status in ["ok", "error", "limit"]},
        'nacre_tool_calls_total{outcome="ok"}': "1",
        'nacre_http_responses_total{code="200"}': "3",
        'nacre_http_responses_total{code="401"}': "1",
        'nacre_request_duration_seconds_bucket{le="+Inf"}': "3",
        "nacre_request_duration_seconds_count": "3",
    }
    assert {name: samples[name] for name in expected} == expected
    assert float(samples["nacre_run_cpu_seconds_total"]) >= 0.2
    assert float(samples["process_resident_memory_bytes"]) > 1 << 20
    assert b"acme" not in reply.body


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "nacre token keygen"),
        ("--key KEY", "is a secret key"),
        ("--key KEY.pub --listen 127.0.0.1:PORT", "already in use"),
        ("--key KEY.pub --listen :80", "expected PORT"),
        ("--key KEY.pub --listen 70000", "expected PORT"),
        ("--key KEY.pub --origin example.com", "is not an origin"),
        ("--key KEY.pub --host a/b", "is not a host"),
        ("--threads 0", "whole number"),
        ("--drain-timeout 5", "such as 500ms"),
        ("--max-runs", "needs a value"),
    ],
)
def test_it_does_not_start_with_a_mistake(shared, tmp_path, words, message):
    words = words.replace("KEY", str(shared.key)).replace("PORT", str(shared.port))
    done = nacre("serve", *words.split(), env={"NACRE_HOME": str(tmp_path)})
    assert done.returncode == 125
    assert message in done.stderr.decode()
