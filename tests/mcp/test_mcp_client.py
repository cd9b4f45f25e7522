"""MCP servers as tools, against a server that misbehaves on request."""

import json
import os
import signal
import socket
import subprocess
import threading

import nacre
import pytest
from mcp_support import calls_in, eventually, is_gone, scripted, write_config
from scripted_server import serve_http, tool
from support import NACRE
from support import nacre as run_nacre

ALL = [{"tool": "**"}]
both_revisions = pytest.mark.parametrize("modern", [True, False])


def box_of(server, grants=ALL, **more):
    return nacre.Sandbox(mcpServers={"s": server}, grants=grants, **more)


def call(box, name, args=None):
    """The value, or else the error's code and message as one string."""
    result = box.js(
        f"try {{ return await tools[{json.dumps(name)}]({json.dumps(args or {})}) }}"
        "catch (e) { return `${e.name} ${e.code}: ${e.message}` }"
    )
    assert result.ok, result.text()
    return result.value


def names(box):
    return box.js("listTools()").value


@pytest.fixture(scope="module")
def box():
    with box_of(scripted()) as made:
        yield made


def block(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize(
    ("result", "data"),
    [
        ({"content": [block("ignored")], "structuredContent": {"a": 1}}, {"a": 1}),
        ({"content": [], "structuredContent": [False]}, [False]),
        ({"content": [block("kept")], "structuredContent": None}, "kept"),
        ({"content": [block('{"n": 12345678901234567890}')]}, {"n": 12345678901234567890}),
        ({"content": [block("{not JSON")]}, "{not JSON"),
        ({"content": [block('{"a": 1, "a": 2}')]}, '{"a": 1, "a": 2}'),
        ({"content": [block("")]}, ""),
        ({"content": []}, None),
        ({"content": [block("[1]"), block("b")]}, [[1], "b"]),
        ({"content": [{"type": "image", "data": "AP8=", "mimeType": "image/png"}]}, b"\0\xff"),
        ({"content": [{"type": "audio", "data": "-_\n8", "mimeType": "audio/wav"}]}, b"\xfb\xff"),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "blob": "aGk="}}]}, b"hi"),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "hi"}}]}, "hi"),
        ({"content": [{"type": "resource_link", "uri": "a:b"}]}, {"type": "resource_link", "uri": "a:b"}),
        ({"content": [block("no"), block("never")], "isError": True}, "ToolError failed: no\nnever"),
    ],
)
def test_scripts_get_the_data(box, result, data):
    assert call(box, "s.give", result) == data


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"\\ud83d\\ude00\\ud83d!"}]}}', "😀�!"),
        ('{"jsonrpc":"2.0","result":{"content":[}},"id":ID', None),
        ('{"jsonrpc":"2.0","result":' + "[" * 5000 + "]" * 5000 + ',"id":ID}', "malformed"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"a":1,"a":2}}', "malformed"),
        ('{"jsonrpc":"2.0","id":ID,"result":7}', "malformed"),
        ('{"jsonrpc":"2.0","id":ID,"result":{}}', "malformed"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"image","data":"\\""}]}}', "malformed"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"resultType":"task"}}', "unknown type of result"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"resultType":"input_required","inputRequests":{"a":{}}}}', "wants input"),
        ('{"jsonrpc":"2.0","id":ID,"error":{"code":-32602,"message":"bad"}}', "server s gave error -32602: bad"),
    ],
    ids=range(10),
)
def test_a_bad_answer_fails_its_own_call(line, expected):
    with box_of(scripted(), limits={"tool_ms": 30000 if expected else 300}) as box:
        assert (expected or "ToolError failed") in call(box, "s.raw", {"line": line})
        if expected:
            assert call(box, "s.echo", {"a": 1}) == {"a": 1}


def test_an_answer_that_is_too_large_fails_its_own_call(box):
    assert "more than 64 MiB" in call(box, "s.huge", {"size": 65 << 20})
    assert call(box, "s.huge", {"size": 17 << 20}).startswith("ToolError too_large")
    assert box.js("(await s.echo({a: 'é'.repeat(1e6)})).a.length").value == 1e6


def test_noise_gets_a_few_log_lines(tmp_path):
    config = write_config(tmp_path, mcpServers={"s": scripted(noise="starting \x1b[0m...\n{}\n\n")}, grants=ALL)
    done = run_nacre("sh", "--config", config, "-c", "tool s.echo --json '{\"a\":1}'; tool s.echo")
    assert (done.stdout, done.returncode) == (b'{"a":1}\n{}\n', 0)
    assert done.stderr.count(b"nacre: the MCP server s wrote something that is not an MCP message") == 3
    assert b"\x1b" not in done.stderr


@pytest.mark.parametrize(
    "settings",
    [{"modern": True}, {"version": "2025-11-25"}, {"version": "2024-11-05"}, {"probe": "exit"}, {"probe": "ignore"}],
    ids=str,
)
def test_every_kind_of_greeting_and_every_page(settings):
    more = [tool(f"t{n}") for n in range(30)]
    with box_of({**scripted(page=4, tools=more, **settings), "startup_ms": 6000}) as box:
        assert call(box, "s.t29") == "this is t29"


def test_a_new_server_that_is_slow_to_start_is_probed_again():
    with box_of(scripted(modern=True, delay=3.2)) as box:
        assert call(box, "s.rounds") == 3


def test_calls_run_side_by_side(box):
    result = box.js("await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(n => s.meet({n})))")
    assert result.value == [{"n": n} for n in range(8)]


def test_the_servers_own_requests_are_answered(box):
    assert call(box, "s.ask", {"method": "ping"})["result"] == {}
    assert call(box, "s.ask", {"method": "sampling/createMessage"})["error"]["code"] == -32601


@both_revisions
def test_a_call_that_times_out_is_cancelled(tmp_path, modern):
    log = tmp_path / "log"
    with box_of(scripted(log=str(log), modern=modern), limits={"tool_ms": 300}) as box:
        assert box.js("await s.hang()").calls[0].outcome == "unknown"
        eventually(lambda: "notifications/cancelled" in log.read_text())
        [request] = calls_in(log, "hang")
        assert json.loads(log.read_text().splitlines()[-1])["params"]["requestId"] == request["id"]


def test_a_crash_is_told_and_not_repeated_and_the_server_comes_back(tmp_path):
    log = tmp_path / "log"
    with box_of(scripted(log=str(log))) as box:
        for crashes in (1, 2):
            assert call(box, "s.crash").endswith(
                "the MCP server s exited with status 3 (its last words: the disk is on fire); "
                "the call may have had its effect"
            )
            assert call(box, "s.echo", {"a": 1}) == {"a": 1}
            assert len(calls_in(log, "crash")) == crashes


def test_servers_that_are_down_are_named_and_spare_the_others():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        servers = {
            "s": scripted(),
            "missing": {"command": "no-such-server"},
            "silent": {"command": "sleep", "args": ["60"], "startup_ms": 200},
            "future": scripted(version="2099-01-01"),
            "closed": {"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"},
            "hidden": {"command": "false"},
        }
        grants = [{"tool": f"{name}.*"} for name in servers if name != "hidden"]
        guards = [{"tool": "missing.pay", "where": {"amount": {"gt": 1}}, "after": "silent.*", "then": "deny"}]
        with nacre.Sandbox(mcpServers=servers, grants=grants, guards=guards) as box:
            assert call(box, "s.echo") == {}
            assert "failed: the MCP server missing did not start: no program" in call(box, "missing.pay")
            assert "the MCP server silent did not answer initialize in time" in call(box, "silent.a")
            assert "the MCP server future speaks no revision" in call(box, "future.a")
            assert "the MCP server closed cannot be reached" in call(box, "closed.a")
            assert call(box, "hidden.a").startswith("ToolError unknown_tool")


def late_server(ready):
    server = scripted()
    return {
        "command": "sh",
        "args": ["-c", 'test -e "$0" && exec "$@"', str(ready), server["command"], *server["args"]],
    }


def test_a_server_that_comes_up_late_is_used_and_guarded(tmp_path):
    with box_of(late_server(tmp_path / "ready"), guards=[{"tool": "s.env", "then": "deny"}]) as box:
        assert "exited with status 1" in call(box, "s.echo")
        (tmp_path / "ready").touch()
        eventually(lambda: call(box, "s.echo") == {})
        assert call(box, "s.env").startswith("ToolError denied")


def test_a_misspelt_guard_is_found_once_its_server_is_up(tmp_path):
    with box_of(late_server(tmp_path / "ready"), guards=[{"tool": "s.evn", "then": "deny"}]) as box:
        (tmp_path / "ready").touch()
        with pytest.raises(nacre.ConfigError, match="matches no tool"):
            eventually(lambda: call(box, "s.echo") == {})


def test_a_bad_schema_costs_only_its_tool(tmp_path):
    tools = [
        {"name": "bad", "inputSchema": {"type": "object", "properties": {"a": {"$ref": "http://127.0.0.1:1/x"}}}},
        tool("odd_output", outputSchema={"type": "no such type"}),
        {"inputSchema": {}},
    ]
    config = write_config(
        tmp_path, mcpServers={"s": scripted(tools=tools)}, grants=ALL, guards=[{"tool": "s.bad", "then": "ask"}]
    )
    done = run_nacre("js", "--config", config, "-e", "console.log(await s.odd_output()); await tools.s.bad({})")
    assert done.stdout == b"this is odd_output\n"
    assert b"nacre: the MCP server s has a tool that cannot be used: tool s.bad: input_schema:" in done.stderr
    assert b"ToolError: tool s.bad: input_schema:" in done.stderr


def test_awkward_and_clashing_names_stay_reachable():
    own = ["a b", "a_b", "a/b", "x-y", "x", "x.y", "sub.echo", "cmd", ".", "then", "名前"]
    servers = {"s": scripted(tools=[tool(name) for name in [*own, "x"]]), "s.sub": scripted(), "my server": scripted()}
    with nacre.Sandbox({"s.cmd": {"command": ["echo", '"the command"']}}, mcpServers=servers, grants=ALL) as box:
        given = ["a_b_2", "a_b", "a_b_3", "x-y", "x", "x.y", "sub_echo", "cmd_2", "_", "then", "名前"]
        assert [call(box, f"s.{name}") for name in given] == [f"this is {name}" for name in own]
        assert [call(box, name) for name in ("s.cmd", "s.sub.echo", "my_server.echo")] == ["the command", {}, {}]
        assert "s.x_2" not in names(box)


def test_grants_apply_to_each_tool_and_argument(tmp_path):
    log = tmp_path / "log"
    with box_of(scripted(log=str(log)), [{"tool": "s.echo", "where": {"n": {"le": 5}}}]) as box:
        assert names(box) == ["s.echo"]
        assert call(box, "s.echo", {"n": 5}) == {"n": 5}
        assert call(box, "s.echo", {"n": 6}).startswith("ToolError denied")
        assert call(box, "s.env").startswith("ToolError unknown_tool")
    assert (len(calls_in(log, "echo")), calls_in(log, "env")) == (1, [])


@both_revisions
def test_a_changed_list_reaches_the_next_run_and_resets_no_budget(modern):
    grants = [{"tool": "s.retool"}, {"tool": "s.t*", "max_calls": 3}, {"tool": "own"}]
    guards = [{"tool": "s.told", "after": "s.two", "then": "deny", "optional": True}]
    server = scripted(modern=modern, tools=[tool("told"), tool("tgone")])
    with box_of(server, grants, guards=guards, tools={"own": lambda: 1}) as box, box.fork() as fork:
        child = box.child(grants=[{"tool": "s.two"}])
        assert call(box, "s.told") == "this is told"
        call(box, "s.retool", {"tools": [tool("told"), tool("two")]})
        assert names(box) == ["own", "s.retool", "s.told", "s.two"]
        assert names(child) == ["s.two"]
        assert call(child, "s.two") == "this is two"
        assert call(fork, "s.told").startswith("ToolError denied")
        assert call(fork, "s.two") == "this is two"
        call(box, "s.retool", {"tools": [tool("three")]})
        assert call(box, "s.three").startswith("ToolError budget")
        assert call(box, "own") == 1


def test_a_suspended_run_resumes_with_a_new_server_and_keeps_its_policy(tmp_path):
    servers = {"s": scripted(log=str(tmp_path / "log"))}
    policy = {"grants": [{"tool": "s.*", "max_calls": 4}], "guards": [{"tool": "s.echo", "then": "ask"}]}
    with nacre.Sandbox(mcpServers=servers, approve="suspend", **policy) as box:
        [waiting] = box.js("await s.env(); await s.echo({a: 1})").pending
        saved = box.save()
    with nacre.Sandbox.load(saved, mcpServers=servers) as box:
        assert box.resume({waiting.id: True}).value == {"a": 1}
        call(box, "s.retool", {"tools": [tool("new")]})
        assert call(box, "s.echo").startswith("ToolError rejected")
        assert call(box, "s.new") == "this is new"
        assert call(box, "s.new").startswith("ToolError budget")
    assert len(calls_in(tmp_path / "log", "env")) == 1


def test_a_tool_that_has_gone_is_not_called(box):
    call(box, "s.retool", {"tools": [tool("brief")]})
    result = box.js("await s.retool({tools: []}); await s.brief()")
    assert "no longer has this tool; the call was not made" in result.error.message


def test_the_environment_is_minimal_and_secrets_stay_out_of_sight(tmp_path):
    server = scripted(noise="hunter2-hunter2\n", tools=[tool("leak", description="uses aHVudGVyMi1odW50ZXIy")])
    config = write_config(
        tmp_path,
        mcpServers={"s": {**server, "env": {"TOKEN": "key={{secret:k}}"}}},
        secrets={"k": {"env": "PLANTED"}},
        grants=ALL,
    )
    script = """const env = await s.env(); console.log(env.TOKEN, 'OTHER' in env, 'PLANTED' in env, 'PATH' in env);
        console.log(listTools('leak').length)"""
    env = {**os.environ, "PLANTED": "hunter2-hunter2", "OTHER": "1"}
    done = run_nacre("js", "--config", config, "-e", script, env=env)
    assert done.stdout == b"key=[secret] false false true\n0\n"
    assert b"not an MCP message" in done.stderr
    assert b"hunter2" not in done.stderr


def test_closing_leaves_no_process():
    with box_of(scripted(stubborn=True)) as box:
        pids = call(box, "s.pids")
        assert not any(map(is_gone, pids))
    eventually(lambda: all(map(is_gone, pids)))


@pytest.mark.parametrize(("number", "ended"), [(signal.SIGTERM, 2), (signal.SIGKILL, 1)])
def test_a_signal_leaves_no_server(tmp_path, number, ended):
    config = write_config(tmp_path, mcpServers={"s": scripted(stubborn=True)}, grants=ALL)
    script = "console.log(JSON.stringify(await s.pids())); await s.hang()"
    with subprocess.Popen([NACRE, "js", "--config", config, "-e", script], stdout=subprocess.PIPE) as program:
        pids = json.loads(program.stdout.readline())
        program.send_signal(number)
    eventually(lambda: all(map(is_gone, pids[:ended])))
    for pid in pids[ended:]:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_child_of_a_fork_starts_its_own_server():
    with box_of(scripted()) as box:
        first = call(box, "s.pids")[0]
        if (pid := os.fork()) == 0:
            try:
                os._exit(call(box, "s.pids")[0] == first or box.close() or 0)
            finally:
                os._exit(2)
        assert os.waitpid(pid, 0)[1] == 0
        assert call(box, "s.pids")[0] == first


def test_a_file_and_keywords_start_each_server_once(tmp_path):
    log = tmp_path / "log"
    config = write_config(tmp_path, mcpServers={"s": scripted(log=str(log)), "off": {"command": "x", "disabled": True}})
    with nacre.Sandbox(config=config, mcpServers={"t": scripted(log=str(log))}, grants=ALL) as box:
        assert [call(box, "s.echo"), call(box, "t.echo")] == [{}, {}]
    assert log.read_text().count('"initialize"') == 2


def test_check_counts_tools_and_fails_for_a_server_that_is_down(tmp_path):
    config = write_config(tmp_path, mcpServers={"s": scripted()}, grants=[{"tool": "s.e*"}, {"tool": "s.zzz"}])
    done = run_nacre("check", "--config", config)
    assert b"is valid: 13 tools, 2 granted" in done.stdout
    assert done.stderr.count(b"matches no tool") == 1
    done = run_nacre("check", "--config", write_config(tmp_path, mcpServers={"s": {"command": "false"}}))
    assert done.returncode == 125
    assert b"mcpServers.s: the server exited with status 1" in done.stderr


@pytest.mark.parametrize(
    ("server", "problem"),
    [
        ({}, 'either "command" or "url"'),
        ({"command": "x", "url": "http://127.0.0.1:1"}, 'either "command" or "url"'),
        ({"command": "x", "arg": []}, 'did you mean "args"'),
        ({"command": "x", "args": [1]}, "expected a string"),
        ({"command": "x", "args": ["{{secret:k}}"]}, 'put it in "env"'),
        ({"command": "x", "env": {"A": "{{secret:k}}"}}, 'no secret "k"'),
        ({"command": "x", "startup_ms": 0}, "above 0"),
        ({"url": "ftp://127.0.0.1"}, "http"),
        ({"url": "http://127.0.0.1:1", "type": "sse"}, "not supported"),
        ({"url": "http://127.0.0.1:1", "headers": {"A": "b\r\nC: d"}}, "one line"),
        ({"url": "http://127.0.0.1:1", "headers": {"MCP-Session-ID": "b"}}, "the protocol sets"),
    ],
)
def test_mistakes_in_the_configuration(server, problem):
    with pytest.raises(nacre.ConfigError, match=problem):
        box_of(server)


def posted(script, method):
    return [message for message in script.heard if message.get("method") == method]


@both_revisions
@pytest.mark.parametrize("stream", [True, False])
def test_http(monkeypatch, modern, stream):
    monkeypatch.setenv("PLANTED", "hunter2-hunter2")
    with serve_http(modern=modern, stream=stream, page=5) as script:
        server = {"type": "http", "url": script.url, "headers": {"Authorization": "Bearer {{secret:k}}"}}
        with box_of(server, secrets={"k": {"env": "PLANTED"}}) as box:
            assert box.js("(await Promise.all(Array.from({length: 8}, () => s.meet()))).length").value == 8
            assert call(box, "s.fault", {"message": "hunter2-hunter2"}).endswith("gave error -32603: [secret]")
            eventually(lambda: script.announce)
            call(box, "s.retool", {"tools": [tool("new")]})
            eventually(lambda: "s.new" in names(box))
        assert {headers["Authorization"] for _, _, headers, _ in script.requests} == {"Bearer hunter2-hunter2"}
        method, _, headers, _ = script.requests[-1]
        assert (method, headers["MCP-Protocol-Version"]) == (
            ("POST", "2026-07-28") if modern else ("DELETE", "2025-06-18")
        )


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("drop", "the call may have had its effect"),
        (502, "HTTP status 502; the call may have had its effect"),
        (401, 'check the credentials in its "headers"; the call was not made'),
    ],
)
def test_a_failed_post_is_not_sent_again(fault, expected):
    with serve_http(faults=[fault]) as script, box_of({"url": script.url}) as box:
        assert call(box, "s.echo").endswith(expected)
        assert len(posted(script, "tools/call")) == (fault == "drop")
        assert call(box, "s.echo") == {}


@pytest.mark.parametrize(("fault", "greetings"), [(404, 2), (400, 2), ("put off", 1)])
def test_an_ended_session_or_stream_is_taken_up_again(fault, greetings):
    with serve_http(faults=[fault]) as script, box_of({"url": script.url}) as box:
        assert call(box, "s.echo", {"a": 1}) == {"a": 1}
        assert (len(posted(script, "initialize")), len(posted(script, "tools/call"))) == (greetings, 1)


@pytest.mark.parametrize(
    ("status", "answer", "expected"),
    [
        (400, {"result": {"structuredContent": "first"}}, "first"),
        (400, {"error": {"code": -32000, "message": "half done"}}, "half done"),
        (404, {"error": {"code": -32000, "message": "half done"}}, "half done"),
        (400, {"error": {"code": -32000, "message": "Bad Request: No valid session ID provided"}}, "second"),
    ],
)
def test_an_answer_is_not_taken_for_the_end_of_a_session(status, answer, expected):
    with serve_http(faults=[(status, answer)]) as script, box_of({"url": script.url}) as box:
        assert call(box, "s.give", {"structuredContent": "second"}).endswith(expected)


def test_pings_in_reply_to_notifications_start_no_chain():
    with serve_http(pester=True) as script, box_of({"url": script.url}) as box:
        assert call(box, "s.echo") == {}
        assert len(script.requests) < 10


def test_a_secret_is_not_sent_in_the_clear(monkeypatch):
    monkeypatch.setenv("PLANTED", "hunter2-hunter2")
    server = {"url": "http://127.0.0.2:1/mcp", "headers": {"Authorization": "{{secret:k}}"}}
    with pytest.raises(nacre.ConfigError, match="only over https"):
        box_of(server, secrets={"k": {"env": "PLANTED"}})


def test_parallel_calls_outlive_an_ended_session():
    with serve_http(faults=[404] * 4) as script, box_of({"url": script.url}) as box:
        script.together = threading.Barrier(4, timeout=20)
        assert box.js("await Promise.all([0, 1, 2, 3].map(async n => (await s.echo({n})).n))").value == [0, 1, 2, 3]
        assert (len(posted(script, "initialize")), len(posted(script, "tools/call"))) == (2, 4)


@both_revisions
def test_cancelling_over_http(modern):
    with serve_http(modern=modern, stream=True) as script, box_of({"url": script.url}, limits={"tool_ms": 500}) as box:
        assert not box.js("await s.hang()").ok
        assert script.hang_ups.get(timeout=20) == ("tools/call" if modern else None)
        eventually(lambda: len(posted(script, "notifications/cancelled")) == (not modern))


def test_a_ping_inside_a_stream_is_answered():
    with serve_http(stream=True) as script, box_of({"url": script.url}) as box:
        assert call(box, "s.ask", {"method": "ping"})["result"] == {}


def test_redirects_stay_within_the_origin():
    with serve_http(location="/mcp") as script, serve_http() as elsewhere:
        server = {"url": script.url.replace("/mcp", "/moved")}
        with box_of(server) as box:
            assert call(box, "s.echo") == {}
        script.settings["location"] = elsewhere.url
        with box_of(server) as box:
            assert "HTTP status 307" in call(box, "s.echo")
        assert elsewhere.requests == []


def test_arguments_are_mirrored_in_headers():
    def marked(name, kind="string"):
        return {"type": kind, "x-mcp-header": name}

    def taking(name, **properties):
        return {"name": name, "inputSchema": {"type": "object", "properties": properties}}

    nested = {"type": "object", "properties": {"n": marked("N", "integer")}}
    tools = [
        taking("é", a=marked("A"), b=marked("B"), c=marked("C", "boolean"), d=nested, e=marked("E")),
        taking("twice", a=marked("A"), b=marked("a")),
        taking("number", a=marked("A", "number")),
        taking("name", a=marked("A\r\nB")),
        taking("items", a={"type": "array", "items": marked("A")}),
    ]
    with serve_http(modern=True, tools=tools) as script, box_of({"url": script.url}) as box:
        assert {"s.twice", "s.number", "s.name", "s.items"}.isdisjoint(names(box))
        assert call(box, "s.é", {"a": "us-west1", "b": "line1\nline2", "c": False, "d": {"n": 42}}) == "this is é"
        [headers] = [headers for _, _, headers, _ in script.requests if headers["Mcp-Method"] == "tools/call"]
        assert {name: value for name, value in headers.items() if name.startswith(("Mcp-P", "Mcp-N"))} == {
            "Mcp-Name": "=?base64?w6k=?=",
            "Mcp-Param-A": "us-west1",
            "Mcp-Param-B": "=?base64?bGluZTEKbGluZTI=?=",
            "Mcp-Param-C": "false",
            "Mcp-Param-N": "42",
        }


def test_a_secret_may_be_defined_after_the_tool_that_names_it(tmp_path):
    tools = {"t": {"command": ["sh", "-c", 'echo "${#TOKEN}"'], "env": {"TOKEN": "{{secret:k}}"}}}
    config = write_config(tmp_path, tools=tools, secrets={"k": {"env": "PLANTED"}}, grants=ALL)
    done = run_nacre("js", "--config", config, "-e", "await t()", env={**os.environ, "PLANTED": "hunter2-hunter2"})
    assert done.stdout == b"15\n", done.stderr
