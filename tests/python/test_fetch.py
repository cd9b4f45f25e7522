"""fetch() is a call of the tool http.request. The tool here is a function, so nothing is sent anywhere."""

import nacre


def run(script, reply=None, **options):
    seen = []

    def request(**args):
        seen.append(args)
        return {"status": 200, "headers": {}, "body": "", "url": args["url"], **(reply or {})}

    with nacre.Sandbox(tools={"http.request": request}, **options) as box:
        result = box.js(script)
    assert result.ok, result.stderr
    return result.value, seen


def test_a_request_and_its_response():
    value, seen = run(
        "const r = await fetch(new URL('https://example.com/a?b#c'),"
        "{method: 'post', headers: {'X-Key': 1}, body: 'é'});"
        "[r.status, r.ok, r.statusText, r.url, r.redirected, [...r.headers], await r.json()]",
        {
            "status": 404,
            "status_text": "Not Found",
            "headers": {"Set-Cookie": ["a", "b"]},
            "body": '{"a": 1}',
            "url": "https://example.com/z",
        },
    )
    headers = {"content-type": "text/plain;charset=UTF-8", "x-key": "1"}
    assert seen == [{"method": "POST", "url": "https://example.com/a?b", "headers": headers, "body": "é"}]
    cookies = [["set-cookie", "a"], ["set-cookie", "b"]]
    assert value == [404, False, "Not Found", "https://example.com/z", True, cookies, {"a": 1}]


def test_bytes_go_both_ways():
    value, seen = run(
        "const request = new Request('http://example.com', {method: 'PUT', body: new Blob([Buffer.of(0, 255)])});"
        "new Uint8Array(await (await fetch(request)).arrayBuffer())",
        {"body": b"\xfe\x00"},
    )
    assert (value, seen[0]["body"]) == (b"\xfe\x00", b"\x00\xff")


def test_the_gate_decides():
    value, seen = run(
        "await fetch('https://other.example/').catch((e) => [e.name, e.cause.name, e.code, /url/.test(e.message)])",
        grants=[{"tool": "http.request", "where": {"url": {"host": "example.com"}}}],
    )
    assert (value, seen) == (["TypeError", "ToolError", "denied", True], [])


def test_an_uncaught_failure_has_its_line():
    with nacre.Sandbox(tools={"http.request": lambda **args: 1 / 0}) as box:
        error = box.js("\n\nawait fetch('https://example.com/')").error
    assert (error.kind, error.line) == ("TypeError", 3)
    assert "division by zero" in error.message


def test_a_tool_that_is_not_granted_is_no_network():
    value, seen = run("await fetch('https://example.com/').catch((e) => e.message)", grants=[])
    assert "no network was granted" in value
    assert not seen


def test_an_abort_rejects():
    value, _ = run(
        "const control = new AbortController(), sent = fetch('https://example.com/', {signal: control.signal});"
        "control.abort(); await sent.catch((e) => e.name)"
    )
    assert value == "AbortError"


def test_a_choice_about_redirects_is_passed_on():
    _, seen = run("await fetch('https://example.com/', {redirect: 'manual'}); 0")
    assert seen[0]["redirect"] == "manual"


def test_a_secret_can_be_named_in_the_options():
    _, seen = run("(await fetch('https://example.com', {auth: {secret: 'github'}})).ok")
    assert seen[0]["auth"] == {"secret": "github"}
