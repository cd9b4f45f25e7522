"""secrets= and http=, from Python."""

import asyncio
import base64
import logging
from functools import partial
from urllib.parse import quote

import nacre
import pytest

VALUE = "pl4nTed/s3crEt+v4lue=~9"
ENCODED = [base64.b64encode(b"x" * shift + VALUE.encode()).decode()[4:-4] for shift in range(3)]
FORMS = [VALUE, VALUE.encode().hex(), quote(VALUE, safe=""), *ENCODED]
WHOLE = [*FORMS[:3], base64.b64encode(VALUE.encode()).decode()]
ASK = [{"tool": "send", "then": "ask"}]


@pytest.fixture
def options(server, monkeypatch):
    monkeypatch.setenv("KEY", VALUE)
    return {"secrets": {"key": {"env": "KEY", "hosts": ["127.0.0.1"]}}, "http": {"allow": server.names}}


@pytest.fixture
def make(options, server):
    return partial(nacre.Sandbox, **options, grants=[{"tool": "**"}], env={"A": server.url, "B": server.other_url})


def test_it_is_added_for_forks_children_and_async_runs_and_only_for_its_hosts(make, server):
    box = make()
    code = "(await http.request({url: process.env.%s, auth: {secret: 'key'}})).body"
    for each in box, box.fork(), box.child(grants=[{"tool": "http.request"}]):
        assert each.js(code % "A").value == asyncio.run(each.js_async(code % "A")).value == "ok"
        assert "may not be sent" in each.js(code % "B").error.message
    assert [seen["headers"]["authorization"] for seen in server.seen] == [f"Bearer {VALUE}"] * 6


def test_built_in_tools_need_a_grant_and_loopback_an_allowance(options, server):
    code = f"await fetch('{server.url}')"
    assert "no network was granted" in nacre.Sandbox(**options).js(code).error.message
    assert "is loopback" in nacre.Sandbox(grants=[{"tool": "http.request"}]).js(code).text()
    assert server.seen == []


def test_a_planted_secret_is_in_no_byte(make, options, tmp_path, caplog):
    def fail():
        raise RuntimeError(" ".join(WHOLE))

    def approve(request):
        seen.append(request)
        if request.args["n"] == 1:
            return nacre.Decision(False, scope="always", reason=VALUE)
        return nacre.Decision(scope="always") if request.args["n"] == 2 else "suspend"

    caplog.set_level(logging.INFO)
    seen, events, streamed = [], [], []
    tools = {"leak": lambda: {VALUE: WHOLE, "bytes": VALUE.encode()}, "fail": fail, "send": lambda n, text: text}
    watch = {"on_event": events.append, "audit": tmp_path / "audit", "capture_content": True}
    box = make(tools, guards=ASK, approve=approve, approvals=tmp_path / "store", files={"f": VALUE}, **watch)
    code = """
        const auth = {secret: 'key'}, text = await fs.readFile('f', 'utf8');
        var got = [await http.request({url: `${process.env.A}/reflect`, auth}), await leak()];
        got.push(await fail().catch(String));
        console.log([...JSON.stringify(got)].reverse().join(''), text);
        for (const n of [1, 2]) console.error(await send({n, text}).catch(String));
        await send({n: 3, text});
    """
    result = box.js(code, trace_id=VALUE, on_output=lambda *piece: streamed.append(piece))
    assert (result.status, len(seen)) == ("suspended", 3)
    save = box.save()
    seen += [box.pending, box.describe(), result.stdout[::-1]]
    for each in result, box.resume({box.pending[0].id: True}), box.js("throw Error(await fs.readFile('f'))"):
        seen += [each, each.text(), each.stdout, each.stderr, each.value, each.error, each.pending]
    loaded = nacre.Sandbox.load(box.save(), tools=tools, **options)
    seen.append(loaded.js("[...JSON.stringify(got)].reverse().join('')").value[::-1])
    box.close()
    files = [save, (tmp_path / "audit").read_bytes(), (tmp_path / "store").read_bytes()]
    written = [*(data.decode("latin1") for data in files), repr(events), repr(streamed), repr(seen)]
    assert all("[secret]" in text for text in written)
    assert not [form for form in FORMS if form in " ".join([*written, caplog.text])]


def test_approving_a_host_does_not_approve_the_use_of_a_secret(make, server):
    answers = [nacre.Decision(where={"url": {"host": "127.0.0.1"}})]
    box = make(guards=[{"tool": "http.request", "then": "ask"}], approve=lambda _: bool(answers) and answers.pop())
    more = [{}, {"headers": {"a": "b"}}, {"auth": {"secret": "key"}}, {"headers": {"a": "{{secret:key}}"}}]
    call = "http.request({url: process.env.A, ...more}).then((r) => r.body, (e) => e.code)"
    assert box.js(f"Promise.all({more}.map((more) => {call}))").value == ["ok", "ok", "rejected", "rejected"]
    assert VALUE not in str(server.seen)
