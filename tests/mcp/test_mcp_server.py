"""nacre mcp, on the wire."""

import json
import re
import signal

import pytest
from mcp_support import META, MODERN, Wire, calls_in, eventually, is_gone, scripted, text_of, write_config
from scripted_server import tool
from support import nacre

ALL = [{"tool": "s.**"}]
ACCEPT = {"action": "accept", "content": {}}
both_revisions = pytest.mark.parametrize("modern", [True, False])


@pytest.fixture(scope="module")
def wire():
    with Wire() as made:
        yield made


@pytest.fixture
def guarded(tmp_path):
    """A configuration in which s.echo needs approval. The server's log is beside it."""
    server = scripted(log=str(tmp_path / "log"))
    return write_config(tmp_path, mcpServers={"s": server}, grants=ALL, guards=[{"tool": "s.echo", "then": "ask"}])


def echoes(config):
    return len(calls_in(config.parent / "log", "echo"))


def test_greetings(wire):
    found = wire.ask("server/discover")
    assert (found["resultType"], found["supportedVersions"]) == ("complete", [MODERN])
    assert found["_meta"][META + "serverInfo"]["name"] == "nacre"
    with Wire(modern=False) as old:
        assert old.greeting["protocolVersion"] == "2025-06-18"
        assert old.ask("initialize", protocolVersion="2099-01-01")["protocolVersion"] == "2025-11-25"
        assert old.ask("ping") == {}
        assert "resultType" not in old.ask("tools/list")


def test_a_request_must_say_its_revision(wire):
    assert wire.ask("tools/list", _meta={})["error"]["code"] == -32602
    assert wire.ask("tools/list", _meta={META + "protocolVersion": MODERN})["error"]["code"] == -32602
    error = wire.ask("tools/list", _meta={META + "protocolVersion": "1900-01-01"})["error"]
    assert (error["code"], error["data"]) == (-32022, {"supported": [MODERN], "requested": "1900-01-01"})
    assert wire.ask("ping")["error"]["code"] == -32601


@pytest.mark.parametrize(
    ("line", "number", "code"),
    [
        (b"hello", None, -32700),
        (b'{"jsonrpc":"2.0","id":5,"method":"a\xff"}', 5, -32700),
        (b'{"jsonrpc":"2.0","method":"a","params":' + b"[" * 100000 + b"]" * 100000 + b',"id":"x\\"y"}', 'x"y', -32700),
        (b'{"jsonrpc":"2.0","method":"a","params":{"id":1,"a":"' + b"x" * (9 << 20) + b'"},"id":6}', 6, -32600),
        (b"[]", None, -32600),
        (b'{"id":7,"method":"ping"}', 7, -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":8,"method":3}', 8, -32600),
        (b'{"jsonrpc":"2.0","id":9,"method":"ping","params":[]}', 9, -32600),
    ],
    ids=range(10),
)
def test_bad_messages_get_the_protocols_error(wire, line, number, code):
    for ignored in (b"", b" \r", {"id": 1, "result": {}}, {"method": "notifications/cancelled"}, {"method": "x"}):
        wire.write(ignored)
    wire.write(line)
    response = wire.read()
    assert (response["id"], response["error"]["code"]) == (number, code)
    assert wire.run("1 + 1") == "2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, '"code" is required'),
        ({"code": 1}, '"code" must be a string'),
        ({"code": "", "language": "python"}, '"js" or "sh"'),
        ({"code": "", "sesion": "a"}, 'did you mean "session"'),
        ({"code": "", "session": "a" * 129}, "at most 128 bytes"),
        ({"code": "throw new RangeError('no')"}, "RangeError: no"),
        ({"code": "exit 3", "language": "sh"}, "[exit code 3]"),
    ],
)
def test_failures_are_for_the_model_to_read(wire, arguments, message):
    result = wire.call("run", **arguments)
    assert result["isError"]
    assert message in text_of(result)


def test_an_unknown_tool_is_a_protocol_error(wire):
    assert wire.call("walk")["error"]["code"] == -32602


def test_only_sessions_keep_state(wire):
    look = "[typeof x, fs.existsSync('f')].join()"
    for session in ({}, {"session": "a"}):
        wire.run("var x = 1; fs.writeFileSync('f', 'kept')", **session)
    assert [wire.run(look), wire.run(look, session="b")] == ["undefined,false"] * 2
    assert wire.run(look, session="a") == "number,true"
    assert wire.run("cat f", language="sh", session="a") == "kept"


def test_the_longest_idle_session_ends_and_the_model_is_told():
    with Wire() as wire:
        for number in range(33):
            wire.run("var x = 1", session=str(number))
        assert wire.run("x", session="1") == "1"
        assert wire.run("typeof x", session="0") == "[this session had expired, so it began again, empty]\nundefined"


def test_runs_in_a_session_take_turns_and_others_do_not_wait(wire):
    spinning = wire.send("tools/call", name="run", arguments={"code": "var n = 1; for (;;);", "session": "turns"})
    assert wire.run("await new Promise(go => setTimeout(go, 100, 'free'))") == "free"
    queued = wire.send("tools/call", name="run", arguments={"code": "n", "session": "turns"})
    wire.write({"id": queued, "method": "ping"})
    assert "still under way" in wire.read()["error"]["message"]
    wire.write({"method": "notifications/cancelled", "params": {"requestId": spinning}})
    response = wire.read()
    assert (response["id"], text_of(response["result"])) == (queued, "1")


def test_overload_is_refused():
    with Wire() as wire:
        sleep = {"code": "await new Promise(go => setTimeout(go, 1e5))", "session": "one"}
        numbers = [wire.send("tools/call", name="run", arguments=sleep) for _ in range(64)]
        assert "too many requests" in wire.call("run", code="1")["error"]["message"]
        for number in numbers:
            wire.write({"method": "notifications/cancelled", "params": {"requestId": number}})
        eventually(lambda: "content" in wire.call("run", code="1"))


@pytest.mark.parametrize("session", [{}, {"session": "long"}])
def test_long_output_is_cut_and_left_whole(wire, session):
    shown = wire.run("for (let n = 0; n < 200000; n++) console.log('é line', n)", **session)
    assert len(shown) < 16000
    assert shown.startswith("é line 0\n")
    assert shown.endswith("é line 199999")
    size, path = re.search(r"all (\d+) bytes are in (\S+)", shown).groups()
    whole = "".join(f"é line {n}\n" for n in range(200000))
    assert int(size) == len(whole.encode())
    assert (
        wire.run(f"wc -c < {path}; head -n 100001 {path} | tail -n 1", language="sh", **session)
        == f"{size}\né line 100000"
    )


def test_a_new_session_escapes_no_budget_or_mark(tmp_path):
    grants = [{"tool": "s.echo", "max_calls": 1}, {"tool": "s.env"}]
    guards = [{"tool": "s.env", "after": "s.echo", "then": "deny"}]
    with Wire("--config", write_config(tmp_path, mcpServers={"s": scripted()}, grants=grants, guards=guards)) as wire:
        assert wire.run("await s.echo()", session="a") == "{}"
        assert wire.run("await s.echo().catch(e => e.code)", session="b") == "budget"
        assert wire.run("await s.env().catch(e => e.code)") == "denied"


@both_revisions
def test_few_tools_are_declared_and_changes_are_passed_on(tmp_path, modern):
    config = write_config(tmp_path, mcpServers={"s": scripted()}, grants=ALL)
    with Wire("--config", config, "--mount", f"{tmp_path}:/data:ro", modern=modern) as wire:
        run, find = wire.ask("tools/list")["tools"]
        assert (run["name"], find["name"]) == ("run", "find_tools")
        assert "function echo(" in run["description"]
        assert "/data is a folder of the host (read-only)" in run["description"]
        assert run["description"].count("from run to run") == 1
        if modern:
            stream = wire.send("subscriptions/listen", notifications={"toolsListChanged": True})
            assert wire.read()["params"]["notifications"] == {"toolsListChanged": True}
        code = f"var x = 5; await s.retool({json.dumps({'tools': [tool('fresh')]})})"
        wire.send("tools/call", name="run", arguments={"code": code, "session": "a"})
        [notice] = [message for message in (wire.read(), wire.read()) if "id" not in message]
        assert notice["method"] == "notifications/tools/list_changed"
        assert notice.get("params") == ({"_meta": {META + "subscriptionId": stream}} if modern else None)
        assert wire.run("x + await s.fresh()", session="a") == "5this is fresh"
        assert "function fresh(" in wire.ask("tools/list")["tools"][0]["description"]


def test_many_tools_are_found_by_search(tmp_path):
    verbs = ["list", "get", "create", "update", "delete"]
    nouns = ["Issue", "Repository", "PullRequest", "Invoice", "Customer", *(f"Widget{n}" for n in range(95))]
    tools = [tool(verb + noun, description=f"{verb}s one.") for verb in verbs for noun in nouns]
    tools += [tool("post", description="Sends a message to a channel"), tool("hidden", description="Sends a message")]
    grants = [{"tool": f"s.{verb}*"} for verb in [*verbs, "post"]]
    with Wire("--config", write_config(tmp_path, mcpServers={"s": scripted(tools=tools)}, grants=grants)) as wire:
        listing = json.dumps(wire.ask("tools/list"))
        assert len(listing) < 4000  # No tokenizer takes fewer than two bytes of this to a token.
        assert "s.* (501)" in listing
        for query, best in [
            ("create a pull request", "createPullRequest"),
            ("listing repositories", "listRepository"),
            ("deleted invoices", "deleteInvoice"),
            ("s.getWidget7", "getWidget7"),
            ("send message", "post"),
        ]:
            found = text_of(wire.call("find_tools", query=query, limit=2))
            assert re.findall(r"function (\w+)", found)[0] == best
            assert found.count("function ") <= 2
            assert "hidden" not in found
        assert text_of(wire.call("find_tools", query="zebra")).startswith("Nothing matches")
        assert "s.updateCustomer" in text_of(wire.call("find_tools", query=""))
        assert wire.call("find_tools", query="a", limit=0)["isError"]


def run_with_answers(wire, arguments, answer):
    """Gives the output and the questions."""
    questions = []
    wire.send("tools/call", name="run", arguments=arguments)
    while "content" not in (result := (message := wire.read()).get("result", {})):
        if wire.modern:
            [(key, question)] = result["inputRequests"].items()
            more = {"requestState": result["requestState"], "inputResponses": {key: answer}}
            wire.send("tools/call", name="run", arguments=dict(reversed(arguments.items())), **more)
        else:
            question = message
            wire.write({"id": message["id"], "result": answer})
        assert question["method"] == "elicitation/create"
        questions.append(question["params"]["message"])
    return text_of(result), questions


@both_revisions
@pytest.mark.parametrize(
    ("answer", "asked", "called", "output"),
    [
        (ACCEPT, 2, 2, "before\n3"),
        ({"action": "accept", "content": {"scope": "run"}}, 1, 2, "before\n3"),
        ({"action": "accept", "content": {"scope": "forever"}}, 1, 0, "no answer that could be read"),
        ({"action": "decline"}, 1, 0, "the user declined"),
        ({"action": "cancel"}, 1, 0, "dismissed"),
        ({}, 1, 0, "no answer that could be read"),
    ],
)
def test_the_person_decides(guarded, modern, answer, asked, called, output):
    code = (
        "console.log('before'); await s.env(); return (await s.echo({n: 1, t: '\\u202e'})).n + (await s.echo({n: 2})).n"
    )
    with Wire("--config", guarded, modern=modern) as wire:
        text, questions = run_with_answers(wire, {"code": code, "language": "js"}, answer)
    assert output in text
    assert (len(questions), echoes(guarded), len(calls_in(guarded.parent / "log", "env"))) == (asked, called, 1)
    assert questions[0].startswith("A script wants to call s.echo")
    assert questions[0].endswith('{"n":1,"t":"\\u{202E}"}')


@both_revisions
@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
def test_a_client_that_cannot_ask_gets_a_rejection(guarded, modern, capabilities):
    with Wire("--config", guarded, modern=modern, capabilities=capabilities) as wire:
        assert "does not support elicitation" in wire.run("tool s.echo", language="sh")
    assert echoes(guarded) == 0


def test_a_resume_works_once_and_only_for_its_own_run(guarded):
    arguments = {"code": "await s.echo({n: 1})"}
    yes = {"approval": ACCEPT}
    with Wire("--config", guarded, "--limit", "wall_ms=1000") as wire:

        def retry(state, given=arguments, **more):
            return wire.ask("tools/call", name="run", arguments=given, requestState=state, **more)

        assert wire.call("run", **arguments, inputResponses=yes)["isError"]
        state = wire.ask("tools/call", name="run", arguments=arguments, inputResponses=yes)["requestState"]
        assert retry("0" * 32, inputResponses=yes)["error"]["code"] == -32602
        assert retry(state, {"code": "await s.echo({n: 2})"}, inputResponses=yes)["error"]["code"] == -32602
        state = retry(state)["requestState"]
        for _ in range(2):  # longer than wall_ms, together
            wire.run("await new Promise(go => setTimeout(go, 550))")
        assert echoes(guarded) == 0
        assert json.loads(text_of(retry(state, inputResponses=yes))) == {"n": 1}
        assert retry(state, inputResponses=yes)["error"]["code"] == -32602
    assert echoes(guarded) == 1


def test_a_question_that_is_never_answered_does_not_hold_its_session(guarded):
    arguments = {"code": "var x = 1; await s.echo()", "session": "a"}
    with Wire("--config", guarded) as wire:
        state = wire.call("run", **arguments)["requestState"]
        assert wire.run("x", session="a").endswith("because its approval never came]\n1")
        late = wire.ask(
            "tools/call", name="run", arguments=arguments, requestState=state, inputResponses={"approval": ACCEPT}
        )
        assert late["error"]["code"] == -32602
        assert "requestState" in wire.call("run", **arguments)
    assert echoes(guarded) == 0


def test_an_older_clients_question_ends_with_its_request_or_its_input(guarded):
    with Wire("--config", guarded, modern=False) as wire:
        number = wire.send("tools/call", name="run", arguments={"code": "await s.echo()"})
        question = wire.read()
        wire.write({"method": "notifications/cancelled", "params": {"requestId": number}})
        assert wire.read()["params"] == {"requestId": question["id"]}
        wire.send("tools/call", name="run", arguments={"code": "await s.echo()"})
        assert wire.read()["id"] != question["id"]
        wire.write({"id": question["id"], "result": ACCEPT})
        wire.process.stdin.close()
        assert "the MCP client has gone" in text_of(wire.read()["result"])
    assert echoes(guarded) == 0


def test_runs_are_audited_under_the_clients_trace(tmp_path):
    trace = "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01"
    with Wire("--audit", tmp_path / "audit", modern=False) as wire:
        wire.ask("tools/call", name="run", arguments={"code": "1"}, _meta={"traceparent": trace})
    assert trace in (tmp_path / "audit").read_text()
    assert nacre("check", "--audit", tmp_path / "audit").returncode == 0


def test_a_signal_ends_the_servers_too(tmp_path):
    with Wire("--config", write_config(tmp_path, mcpServers={"s": scripted(stubborn=True)}, grants=ALL)) as wire:
        pids = json.loads(wire.run("await s.pids()"))
        wire.process.send_signal(signal.SIGTERM)
        eventually(lambda: all(map(is_gone, pids)))
