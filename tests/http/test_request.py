"""http.request, and fetch() in front of it."""

import json
import shutil
import subprocess

import pytest


def refusal(run, arguments, **config):
    return run(f"return code(http.request({arguments}))", **config)["value"]


def test_nothing_is_reachable_without_a_grant(run, server):
    assert refusal(
        run, "{url: A}", grants=[{"tool": "http.request", "where": {"url": {"host": "localhost"}}}]
    ).startswith("denied")
    assert "no network was granted" in run("await fetch(A)", grants=[])["stderr"]
    assert run("curl $A", "sh", grants=[])["exit_code"] == 127
    assert server.seen == []


def test_a_response_has_its_status_headers_and_body(run, server):
    response = run("return http.request({url: `${A}/a b/../c?d=é#e`, headers: {'X-One': '1', 'X-None': ''}})")["value"]
    assert (response["status"], response["status_text"], response["body"]) == (200, "OK", "ok")
    assert (response["headers"]["set-cookie"], response["headers"]["x-twice"]) == (["a=1", "b=2"], "1, 2")
    assert response["url"] == f"{server.url}/c?d=%C3%A9"
    assert server.seen[0]["path"] == "/c?d=%C3%A9"
    assert (server.seen[0]["headers"]["x-one"], server.seen[0]["headers"]["x-none"]) == ("1", "")
    assert run("return (await http.request({url: `${A}/status?code=503`})).status")["value"] == 503


@pytest.mark.parametrize(
    ("body", "sent", "kind"),
    [
        ("'é\\0'", "é\0".encode(), None),
        ("new Uint8Array([0, 255])", b"\0\xff", None),
        ("{a: [1]}", b'{"a":[1]}', "application/json"),
        ("''", b"", None),
        ("'x'.repeat(3e6)", b"x" * 3_000_000, None),
    ],
    ids=["text", "bytes", "json", "empty", "large"],
)
def test_a_body_arrives_unharmed(run, server, body, sent, kind):
    result = run(
        f"const r = await http.request({{url: `${{A}}/echo`, method: 'POST', body: {body}}});Buffer.from(r.body).length"
    )
    assert (server.seen[0]["body"], server.seen[0]["headers"].get("content-type")) == (sent, kind)
    assert result["value"] == len(sent)


def test_fetch_is_a_front_for_it(run, server):
    code = "const r = await fetch(`${A}/redirect?to=echo&code=307`, {method: 'PUT', body: '[1]'});"
    assert run(f"{code} [r.redirected, await r.json()]")["value"] == [True, [1]]


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:127.0.0.1]"]
)
def test_loopback_is_refused_however_it_is_spelt(run, server, host):
    assert "is loopback" in refusal(run, f"{{url: 'http://{host}:{server.port}'}}", http={})
    assert server.seen == []


def test_allowing_one_port_allows_no_other_even_by_a_redirect(run, serve):
    with serve() as other:
        assert "is loopback" in refusal(run, f"{{url: '{other.url}'}}")
        assert "is loopback" in refusal(run, f"{{url: `${{A}}/redirect?to={other.url}`}}")
        assert other.seen == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{url: 'file:///dev/null'}", "does not begin with http"),
        ("{url: A.replace('//', '//u:p@')}", "user name"),
        ("{url: A, headers: {a: 'b\\r\\nc: d'}}", "control character"),
        ("{url: A, headers: {'a: b\\r\\nc': 'd'}}", "not a header's name"),
        ("{url: A, headers: {HOST: 'localhost'}}", "cannot be set"),
        ("{url: A, headers: {'X-HTTP-Method-Override': 'DELETE'}}", "cannot be set"),
        ("{url: A, headers: {X_HTTP_Method_Override: 'DELETE'}}", "cannot be set"),
        ("{url: A, headers: {'X-Original-URL': '/admin'}}", "cannot be set"),
        ("{url: A, method: 'POST', body: 'ab', headers: {'content-length': '1'}}", "not the body's length"),
        ("{url: A, method: 'get'}", "invalid_arguments"),
        ("{url: A, body: 'a'}", "cannot have a body"),
    ],
)
def test_a_request_that_could_mislead_the_gate_is_not_sent(run, server, arguments, message):
    assert message in refusal(run, arguments)
    assert server.seen == []


@pytest.mark.parametrize(
    ("code", "method", "body"), [(301, "GET", b""), (303, "GET", b""), (307, "POST", b"b"), (308, "POST", b"b")]
)
def test_a_redirect_changes_the_request_as_browsers_do(run, server, code, method, body):
    run(f"await http.request({{url: `${{A}}/redirect?to=/next&code={code}`, method: 'POST', body: 'b'}})")
    assert [server.seen[1][part] for part in ("method", "path", "body")] == [method, "/next", body]


def test_credentials_follow_a_redirect_only_to_the_same_origin(run, server):
    run(
        "const headers = {Cookie: 'c', authorization: 'a', x: 'y'};"
        "for (const to of [A, B]) await http.request({url: `${A}/redirect?to=${to}`, headers})"
    )
    assert [{"cookie", "authorization", "x"} & seen["headers"].keys() for seen in server.seen[1::2]] == [
        {"cookie", "authorization", "x"},
        {"x"},
    ]


@pytest.mark.parametrize(
    "policy",
    [
        {"grants": [{"tool": "http.request", "where": {"url": {"host": "127.0.0.1"}}}]},
        {"guards": [{"tool": "http.request", "where": {"url": {"host": "localhost"}}, "then": "deny"}]},
        {"guards": [{"tool": "http.request", "where": {"url": {"host": "localhost"}}, "then": "ask"}]},
    ],
)
def test_each_redirect_passes_the_gate(run, server, policy):
    assert "was not followed" in refusal(run, "{url: `${A}/redirect?to=${B}`}", **policy)
    assert len(server.seen) == 1


def test_redirects_are_bounded_and_cost_no_budget(run, server):
    assert "more than 10" in refusal(run, "{url: `${A}/loop`}", grants=[{"tool": "http.request", "max_calls": 1}])
    assert refusal(run, "{url: `${A}/loop`, redirect: 'manual'}")["status"] == 302
    assert "not followed" in refusal(run, "{url: `${A}/loop`, redirect: 'error'}")
    assert "does not begin with http" in refusal(run, "{url: `${A}/redirect?to=file:///dev/null`}")


def test_size_is_bounded_after_decompression(run):
    limits = {"tool_result_bytes": 100_000}
    assert refusal(run, "{url: `${A}/zeros?size=5`}", limits=limits)["body"] == "00000"
    assert "larger than 100000 bytes" in refusal(run, "{url: `${A}/zeros?size=5000000`}", limits=limits)


def test_time_is_bounded(run, server):
    assert "timed out" in refusal(run, "{url: `${A}/hang`, timeout_ms: 50}")
    assert "timed out" in refusal(
        run, "{url: `${A}/hang`, timeout_ms: 1e9}", http={"allow": server.names, "timeout_ms": 50}
    )


def test_the_end_of_a_run_hangs_up(run, server):
    assert run("await http.request({url: `${A}/hang`})", limits={"wall_ms": 1000})["calls"][0]["outcome"] == "unknown"
    assert server.was_hung_up_on.wait(30)


@pytest.mark.parametrize("body", ["'pay'", "''"])
def test_a_post_is_never_sent_twice(run, server, body):
    code = "for (const _ of 'ab') await http.request({url: A});"
    code += f"return code(http.request({{url: `${{A}}/drop`, method: 'POST', body: {body}}}))"
    assert "after it was sent" in run(code)["value"]
    assert [seen["method"] for seen in server.seen] == ["GET", "GET", "POST"]
    assert server.seen[0]["port"] == server.seen[1]["port"]


def test_a_proxy_is_used_only_if_configured(run, server, serve):
    with serve() as proxy:
        run("await http.request({url: A})", variables={"http_proxy": proxy.url, "ALL_PROXY": proxy.url, "no_proxy": ""})
        assert (len(server.seen), proxy.seen) == (1, [])
        run(
            "await http.request({url: A})",
            variables={"no_proxy": "*"},
            http={"allow": server.names, "proxy": proxy.url},
        )
        assert [seen["path"] for seen in proxy.seen] == [f"{server.url}/"]
        assert "is loopback" in refusal(run, "{url: A}", http={"proxy": proxy.url})
        assert (len(server.seen), len(proxy.seen)) == (1, 1)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_is_verified(run, serve, tmp_path):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout - -out -"
    (tmp_path / "own.pem").write_bytes(subprocess.run(make.split(), capture_output=True, check=True).stdout)
    with serve(tmp_path / "own.pem") as server:
        untrusting, trusting = {"allow": server.names}, {"allow": server.names, "ca_file": "own.pem"}
        assert "certificate" in refusal(run, json.dumps({"url": server.other_url}), http=untrusting)
        assert "certificate" in refusal(run, json.dumps({"url": server.url}), http=trusting)
        assert server.seen == []
        assert refusal(run, json.dumps({"url": server.other_url}), http=trusting)["body"] == "ok"


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"allow": ["localhost"]}, "add the port"),
        ({"allow": ["http://localhost:1"]}, "expected a host"),
        ({"alow": []}, 'did you mean "allow"'),
        ({"proxy": "localhost:1"}, "expected a URL"),
        ({"ca_file": "absent"}, "cannot read"),
    ],
)
def test_a_mistake_in_the_section_is_named(run, section, message):
    assert message in run("1", http=section)["refusal"]
