"""Sandboxes, results, files and configuration."""

import gc
import importlib.metadata
import json
import pickle
import subprocess
import sys
import weakref
from collections.abc import MutableMapping

import nacre
import pytest
from support import ROOT


def add(a: int, b: int = 1) -> int:
    """Adds two numbers."""
    return a + b


def test_result():
    with nacre.Sandbox(tools=[add]) as box:
        result = box.js("console.log('é'); console.error('e'); return await add({a: 2})")
    for seen in result, pickle.loads(pickle.dumps(result)):
        assert (seen.ok, seen.status, seen.exit_code, seen.error) == (True, "ok", 0, None)
        assert (seen.stdout, seen.stdout_bytes, seen.stderr, seen.stderr_bytes) == ("é\n", b"\xc3\xa9\n", "e\n", b"e\n")
        assert (seen.has_value, seen.value, seen.truncated, seen.state_lost, seen.pending) == (
            True,
            3,
            False,
            False,
            [],
        )
        assert seen.calls == [nacre.CallRecord("add", "ok")]
        assert seen.usage.steps > 0
        assert seen.text() == "é\n3\n[stderr]\ne"


def test_a_failing_script_is_a_result():
    result = nacre.Sandbox().js("\nthrow new RangeError('no')")
    assert (result.ok, result.status, result.has_value, result.value) == (False, "error", False, None)
    assert result.error == nacre.Failure("RangeError", "no", 2)


def test_limits():
    box = nacre.Sandbox(limits={"steps": 500_000, "output_bytes": 100, "wall_ms": None})
    result = box.js("for (;;) {}")
    assert (result.status, result.exit_code, result.error.kind) == ("limit", 124, "steps")
    assert box.js("console.log('x'.repeat(1000))").truncated


def test_globals_last_until_fresh():
    box = nacre.Sandbox()
    box.js("let kept = 1")
    assert box.js("typeof kept").value == "number"
    assert box.js("typeof kept", fresh=True).value == "undefined"


@pytest.mark.parametrize("stdin", ["é", b"\xc3\xa9", bytearray(b"\xc3\xa9")])
def test_stdin_and_env(stdin):
    box = nacre.Sandbox(env={"STAGE": "test"})
    assert box.js("await fs.readFile('/dev/stdin', 'utf8') + process.env.STAGE", stdin=stdin).value == "étest"


def test_half_a_surrogate_pair_in_code_does_not_raise():
    assert nacre.Sandbox().js("'\ud83d'").value == "\ufffd"


def test_on_output_gets_whole_characters_uncut():
    pieces = []
    result = nacre.Sandbox(limits={"output_bytes": 10}).js(
        """for (const byte of [0xE2, 0x82, 0xAC, 0xE2]) {
            process.stdout.write(new Uint8Array([byte])); console.error('between');
        }""",
        on_output=pieces.append,
    )
    assert result.ok
    assert [piece for piece in pieces if piece.stream == "stdout"] == ["€", "\ufffd"]
    assert "".join(piece for piece in pieces if piece.stream == "stderr") == "between\n" * 4


def test_on_output_that_raises_stops_the_run():
    box = nacre.Sandbox()
    with pytest.raises(ZeroDivisionError):
        box.js("for (;;) console.log(1)", on_output=lambda _: 1 / 0)
    assert box.js("1").value == 1


def test_files():
    box = nacre.Sandbox(files={"a.txt": "é", "deep/b": b"\xff\0", "old": ""})
    assert isinstance(box.files, MutableMapping)
    assert box.js("await fs.writeFile('c', await fs.readFile('deep/b')); await fs.unlink('old')").ok
    assert box.files == {"a.txt": "é".encode(), "deep/b": b"\xff\0", "c": b"\xff\0"}
    assert box.changes() == {"written": ["c"], "removed": ["old"]}
    assert box.files.pop("/workspace/c") == b"\xff\0"
    assert ("c" in box.files, "deep" in box.files, "a.txt/x" in box.files, len(box.files)) == (False, False, False, 2)
    with pytest.raises(KeyError):
        del box.files["c"]
    with pytest.raises(nacre.ConfigError, match="str or bytes"):
        box.files["a.txt"] = 5
    box.files.clear()
    assert not box.files


def test_mounts(tmp_path):
    (tmp_path / "in").write_text("host")
    box = nacre.Sandbox(mounts=[{"host": tmp_path, "path": "/data", "mode": "ro"}])
    assert box.js("await fs.readFile('/data/in', 'utf8')").value == "host"
    with pytest.raises(nacre.Error):
        box.files["/data/out"] = "x"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"workspace": 5}, "workspace must be a folder"),
        ({"approve": True}, "approve must be a function"),
        ({"on_event": []}, "must be functions"),
        ({"audit": 3}, "must be a file's path"),
        ({"limits": {"cpu_ms": 0.5}}, "whole number"),
        ({"limit": {}}, "did you mean limits="),
        ({"limits": {"cpu": 1}}, "cpu"),
        ({"limits": {"cpu_ms": True}}, "cpu_ms"),
        ({"env": {"A": object()}}, "must be JSON"),
        ({"grants": "add"}, "grants"),
        ({"files": ["a"]}, "mapping"),
        ({"tools": add}, "list of functions"),
        ({"tools": [add, add]}, "two tools are named 'add'"),
        ({"tools": [lambda: 1]}, "has no name"),
        ({"tools": {"a": 1}}, "must be a function"),
        ({"tools": {"**": add}}, "cannot be a tool's name"),
        ({"config": "/missing/nacre.json"}, "cannot read"),
        ({"config": {}}, "path"),
    ],
)
def test_bad_settings(keywords, message):
    with pytest.raises(nacre.ConfigError, match=message):
        nacre.Sandbox(**keywords)


@pytest.mark.parametrize(
    ("grants", "allowed"),
    [(None, [True, True]), ([], [False, False]), ([{"tool": "add", "where": {"a": {"lt": 5}}}], [True, False])],
)
def test_grants(grants, allowed, tmp_path):
    config = tmp_path / "nacre.json"
    config.write_text(json.dumps({} if grants is None else {"grants": grants}))
    for box in nacre.Sandbox([add], grants=grants), nacre.Sandbox([add], config=config):
        assert [box.can_call("add", {"a": a}) for a in (1, 9)] == allowed
        assert [box.js(f"await tools.add({{a: {a}}})").ok for a in (1, 9)] == allowed
        assert ("Adds two numbers." in box.describe()) == allowed[0]


def test_command_tools_need_a_grant(tmp_path):
    config = tmp_path / "nacre.json"
    config.write_text('{"tools": {"echo": {"command": ["cat"]}}, /* no grants */ "limits": {"tool_calls": 1}}')
    assert not nacre.Sandbox([add], config=config).can_call("echo")
    box = nacre.Sandbox(config=config, grants=[{"tool": "echo"}], limits={"cpu_ms": 5000})
    assert box.js("await tools.echo({a: 1})").value == {"a": 1}
    assert box.js("await tools.echo({}); await tools.echo({})").error.kind == "tool_calls"


@pytest.mark.parametrize(
    ("text", "keywords", "message"),
    [
        ('{\n"limits": {"cpu": 1}}', {"env": {}}, r"nacre\.json:2:"),
        ('{"grants": []}', {"grants": []}, "keep one"),
        ('{"tools": {"add": {"command": ["cat"]}}}', {"tools": [add]}, "add"),
    ],
)
def test_bad_configuration(text, keywords, message, tmp_path):
    (tmp_path / "nacre.json").write_text(text)
    with pytest.raises(nacre.ConfigError, match=message):
        nacre.Sandbox(config=tmp_path / "nacre.json", **keywords)


@pytest.mark.parametrize("use", [lambda box: box.js("1"), lambda box: box.files["a"], nacre.Sandbox.describe])
def test_closed(use):
    box = nacre.Sandbox()
    box.close()
    box.close()
    box.cancel()
    with pytest.raises(nacre.Error, match="closed"):
        use(box)


def test_dropped_sandboxes_are_freed():
    class Agent:
        def __init__(self):
            self.box = nacre.Sandbox(tools=[self.tool])

        def tool(self):
            return 1

    plain, agent = nacre.Sandbox(), Agent()
    assert plain.js("1").ok
    assert agent.box.js("await tool()").ok
    references = weakref.ref(plain), weakref.ref(agent.box)
    del plain, agent
    assert references[0]() is None
    gc.collect()
    assert references[1]() is None


def test_the_package():
    assert importlib.metadata.version("nacre-sandbox") == nacre.__version__
    script = "import sys; before = set(sys.modules); import nacre; nacre.Sandbox().js('1').value; print(*set(sys.modules) - before)"  # noqa: E501
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"asyncio", "inspect", "typing", "json", "re", "threading", "enum"} & set(imported)


def test_only_the_init_function_is_exported():
    import ctypes

    library = ctypes.CDLL(nacre._native.__file__)
    assert (hasattr(library, "PyInit__native"), hasattr(library, "nacre_sandbox_new")) == (True, False)


def test_first_steps():
    lines = subprocess.check_output([sys.executable, ROOT / "examples/first_steps.py"], text=True).splitlines()
    assert lines[0].startswith("refused (denied)")
    assert lines[-2] == "ROM-250"


@pytest.mark.parametrize(("typed", "meant"), [("lte", "le"), ("gte", "ge"), ("neq", "ne")])
def test_other_spellings_of_a_test_suggest_the_one_with_the_same_meaning(typed, meant):
    with pytest.raises(nacre.ConfigError, match=f'did you mean "{meant}"'):
        nacre.Sandbox(grants=[{"tool": "a", "where": {"x": {typed: 5}}}])


@pytest.mark.parametrize(
    ("name", "typed", "advice"),
    [
        ("get-weather", "get_weather", 'tools["get-weather"]'),
        ("sky.get_weather", "getWeather", "tools.sky.get_weather"),
    ],
)
def test_a_tool_under_another_spelling_is_suggested_only_if_it_is_granted(name, typed, advice):
    tools = {name: lambda: 4}
    assert f"Did you mean {advice}?" in nacre.Sandbox(tools).js(f"{typed}()").error.message
    assert nacre.Sandbox(tools).js(f"{advice}()").value == 4
    assert nacre.Sandbox(tools, grants=[]).js(f"{typed}()").error.message == f"{typed} is not defined"


def test_nested_objects_are_declared_two_spaces_deeper():
    inner = {"type": "object", "properties": {"x": {"type": "integer"}}}
    schema = {"type": "object", "properties": {"rows": {"type": "array", "items": inner}}}
    box = nacre.Sandbox([{"name": "put", "input_schema": schema, "handler": lambda **_: None}])
    assert "{\n  rows?: Array<{\n    x?: number;\n  }>;\n}" in box.describe()
