"""What cannot be recorded: audit, handlers, files and limits."""

import gc
import json
import sys
import threading
import weakref

import nacre
import pytest
from nacre import amla
from nacre.amla import AuditConfig, Sandbox, ToolCallCap, ToolDefinition, audit, cli


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


def box_of(handler, **options):
    return Sandbox(tools=[ToolDefinition("a", "")], tool_handler=handler, **options)


def test_audit_entries_reach_the_file(tmp_path):
    config = AuditConfig(tmp_path / "log", "me", "t", custom_enricher=lambda data: {**data, "stage": 1})
    with box_of(lambda *_: 1, capabilities=[ToolCallCap("a", max_calls=1)], audit_config=config) as box:
        box.execute("await a(); await a()")
        box.audit_collector.new_turn()
        box.shell("""command tool amla.call --json '{"path": ["a"], "params": {}}'""")
        lines = [json.loads(line) for line in config.output_path.read_text().splitlines()]
        assert lines == [entry.to_dict() for entry in box.get_audit_entries()]
    assert [(line["type"], line.get("tool"), line.get("success"), line["turn_id"]) for line in lines] == [
        ("command_create", None, None, 0),
        ("tool_call", "mcp:a", True, 0),
        ("tool_call", "mcp:a", False, 0),
        ("command_exit", None, None, 0),
        ("command_create", None, None, 1),
        ("tool_call", None, False, 1),
        ("command_exit", None, None, 1),
    ]
    assert {(line["agent_id"], line["trace_id"], line["stage"]) for line in lines} == {("me", "t", 1)}


def test_content_is_captured_on_request(tmp_path):
    box = Sandbox(audit_config=AuditConfig(capture_binary=True, binary_dir=tmp_path / "out"))
    box.shell("echo hi")
    created, chunk, ended = box.get_audit_entries()
    assert (created.data["command_preview"], chunk.binary_path.read_text()) == ("echo hi", "hi\n")
    assert list(box.get_audit_entries("command_exit", since=ended.timestamp)) == [ended]


def test_entries_in_memory_are_bounded(monkeypatch):
    monkeypatch.setattr(audit, "MAX_ENTRIES", 10)
    box = Sandbox(audit_config=AuditConfig())
    for _ in range(20):
        box.shell("true")
    assert len(box.audit_collector) <= 10 and box.audit_collector.entries[-1].data["command_handle"] == 20


def test_handlers_run_on_the_calling_thread_and_see_the_budget():
    def handle(method, params):
        return [threading.current_thread().name, box.get_remaining_calls("cap:tool-call:a"), box.can_call("a")]

    box = box_of(None, capabilities=[ToolCallCap("a", max_calls=2)])
    assert "No handler" in box.execute("return await a().catch(String)")
    box.tool_handler = handle
    assert json.loads(box.execute("return await a()")) == [threading.current_thread().name, 0, False]


def test_an_async_handler_needs_an_async_run():
    async def handle(method, params):
        return 1

    message = box_of(handle).execute("return await a().catch(String)")
    assert "coroutine" in message and "execute_async" in message


def test_a_dropped_sandbox_is_freed():
    box = box_of(lambda *_: 1)
    box.execute("await a()")
    inner = weakref.ref(box._runtime._gate.sandbox)
    del box
    gc.collect()
    assert inner() is None


def test_running_out_of_memory_is_the_scripts_error():
    box = Sandbox(limits={"memory_mb": 32})
    assert box.execute("const all = []; for (;;) all.push(new Uint8Array(1 << 20))") == ""
    assert "out of memory" in box.last_stderr and box.execute("return 1") == "1\n"


def test_runtime_reports_the_last_command():
    runtime = amla.Runtime.for_testing()
    assert runtime.execute("cd /tmp; A=1; cat; exit 3", stdin="x") == "x" and runtime.last_exit_code == 3
    assert runtime.last_elapsed_ns == runtime.last_user_time_ns + runtime.last_sys_time_ns > 0
    assert runtime.execute("echo $PWD$A") == "/workspace\n"


def test_node_options_may_not_hold_a_script():
    box = Sandbox()
    assert box.shell("NODE_OPTIONS='-p 1' node -p 2; echo $?") == "9\n" and "not allowed" in box.last_stderr


def test_precompiling_does_nothing(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", ["amla-precompile", "-v"])
    assert cli.main() == 0 and capsys.readouterr().out == f"Already precompiled: {amla.precompile_module()}\n"
    monkeypatch.setattr(sys, "argv", ["amla-precompile", "--wasm-path", str(tmp_path / "none")])
    assert cli.main() == 1


def test_a_missing_framework_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "langgraph_codeact", None)
    monkeypatch.setitem(sys.modules, "langchain_core.tools", None)
    with pytest.raises(ImportError, match="pip install langgraph-codeact"):
        amla.create_amla_codeact("model", [add])
    with pytest.raises(ImportError, match="pip install langchain-core"):
        amla.create_sandbox_tool().as_langchain_tool()


def test_the_tools_are_described_in_read_only_files():
    tools = [amla.tool_from_function(add), ToolDefinition("../../workspace/x", "")]
    box = Sandbox(tools=tools, tool_handler=lambda method, params: method)
    assert box.shell("find /tools -type f; ls").split() == [
        *("/tools/mcp/add.d.ts", "/tools/mcp/add.js", "/tools/mcp/add.md", "/tools/prelude.js", "README.md")
    ]
    assert "    a: number;\n" in box.shell("cat /tools/mcp/add.d.ts")
    assert box.execute("eval(await fs.readFile('/tools/prelude.js')); return await add({a: 1, b: 2})") == "add\n"
    assert (
        box.shell(
            "for f in /ENVIRONMENT.md /tools/mcp/add.md; do chmod +w $f || echo >> $f || rm -f $f || echo kept; done"
        )
        == "kept\nkept\n"
    )


@pytest.mark.parametrize(
    "path", ["", "/", "a", "/a//b", "/../a", "/tmp/", "/tmp/a", "/bin/a", "/ENVIRONMENT.md", "/a\0"]
)
def test_the_layout_takes_only_new_plain_paths(path):
    with pytest.raises(nacre.ConfigError, match="cannot add"):
        Sandbox()._runtime._gate.sandbox._box.furnish(path.encode(), b"")
