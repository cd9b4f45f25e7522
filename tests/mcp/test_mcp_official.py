"""Both sides, against the official SDKs and servers."""

import json
import shlex
import subprocess
import sys
from contextlib import contextmanager

import nacre
import pytest
from mcp_support import DEPS, HERE, NODE, PACKAGES, SDK_PYTHON, eventually, write_config
from support import NACRE

EVERYTHING = PACKAGES / "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
FILESYSTEM = PACKAGES / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
ON_LOOPBACK = ("--require", HERE / "on_loopback.cjs")
CONFORMANCE = DEPS / "conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js"


@contextmanager
def started(is_http, command, *args):
    """Gives the server's entry in mcpServers."""
    if not is_http:
        yield {"command": str(command), "args": [str(arg) for arg in args]}
        return
    with subprocess.Popen([command, *args], stdout=subprocess.PIPE) as server:
        try:
            yield {"url": f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"}
        finally:
            server.kill()


@pytest.mark.parametrize(
    "client",
    [
        pytest.param([NODE, HERE / "sdk_client.mjs", PACKAGES, "1"], id="typescript-2025"),
        pytest.param([NODE, HERE / "sdk_client.mjs", PACKAGES, "2"], id="typescript-2026"),
        pytest.param([SDK_PYTHON, HERE / "sdk_client.py", "legacy"], id="python-2025"),
        pytest.param([SDK_PYTHON, HERE / "sdk_client.py", "auto"], id="python-2026"),
    ],
)
def test_an_sdk_uses_the_filesystem_server_through_nacre(tmp_path, client):
    (folder := tmp_path / "files").mkdir()
    config = write_config(
        tmp_path,
        mcpServers={"disk": {"command": str(NODE), "args": [str(FILESYSTEM), "."], "cwd": "files"}},
        grants=[{"tool": "disk.read_text_file"}, {"tool": "disk.write_file"}],
        guards=[{"tool": "disk.write_file", "then": "ask"}],
    )
    steps = [
        ["find_tools", {"query": "write a file", "limit": 1}],
        ["run", {"code": "var path = 'a'; await disk.write_file({path, content: 'good'})", "session": "s"}],
        ["run", {"code": "tool disk.write_file --path a --content bad", "language": "sh"}],
        ["run", {"code": "(await disk.read_text_file({path})).content", "session": "s"}],
    ]
    done = subprocess.run(
        [*client, NACRE, "mcp", "--config", config],
        input=json.dumps(steps),
        capture_output=True,
        text=True,
        timeout=90,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    names, found, approved, declined, read = json.loads(done.stdout)
    assert names == ["run", "find_tools"]
    assert "function write_file(" in found[1]
    assert (approved[0], declined[0], read) == (False, True, [False, "good"])
    assert "the user declined" in declined[1]
    assert (folder / "a").read_text() == "good"


@pytest.mark.parametrize("transport", ["stdio", "streamableHttp"])
def test_the_everything_server(transport):
    script = """
        const [sum, weather, [, image], slow, link] = await Promise.all([
            every['get-sum']({a: 2, b: 3}),
            every['get-structured-content']({location: 'Chicago'}),
            every['get-tiny-image'](),
            every['trigger-long-running-operation']({duration: 0.1, steps: 2}),
            every['get-resource-links']({count: 1}),
        ]);
        const refusal = await every['get-sum']({a: 'two', b: 3}).catch(e => e.code);
        [sum, typeof weather.temperature, image.slice(0, 4), slow.includes('completed'), link[1].type, refusal]"""
    with (
        started(transport != "stdio", NODE, *ON_LOOPBACK, EVERYTHING, transport) as server,
        nacre.Sandbox(mcpServers={"every": server}, grants=[{"tool": "every.*"}]) as box,
    ):
        result = box.js(script)
    expected = ["The sum of 2 and 3 is 5.", "number", b"\x89PNG", True, "resource_link", "invalid_arguments"]
    assert result.value == expected, result.text()


@pytest.mark.parametrize("transport", ["stdio", "json", "events"])
def test_a_server_on_the_python_sdk(transport):
    with (
        started(transport != "stdio", SDK_PYTHON, HERE / "sdk_server.py", transport) as server,
        nacre.Sandbox(mcpServers={"py": server}, grants=[{"tool": "py.*"}]) as box,
    ):
        result = box.js("await py.report({region: ' 世界'})")
        assert result.value == {"region": " 世界", "revision": "2026-07-28"}, result.text()
        assert box.js("await py.grow()").ok
        eventually(lambda: box.js("await py.branch()").value == "grown")


@pytest.mark.parametrize(
    ("scenario", "version"),
    [
        ("initialize", "2025-11-25"),
        ("tools_call", "2025-06-18"),
        ("tools_call", "2026-07-28"),
        ("sse-retry", "2025-11-25"),
        ("request-metadata", "2026-07-28"),
        ("http-standard-headers", "2026-07-28"),
        ("http-custom-headers", "2026-07-28"),
        ("http-invalid-tool-headers", "2026-07-28"),
        ("json-schema-ref-no-deref", "2026-07-28"),
    ],
)
def test_the_clients_conformance(tmp_path, scenario, version):
    """The other scenarios want OAuth, elicitation or extensions."""
    client = shlex.join([sys.executable, str(HERE / "conformance_client.py")])
    options = ["--command", client, "--scenario", scenario, "--spec-version", version, "--output-dir", tmp_path]
    program = [DEPS / "node/bin/node", *ON_LOOPBACK, CONFORMANCE, "client"]
    done = subprocess.run([*program, *options], capture_output=True, text=True, timeout=90, check=False)
    checks = json.loads(next(tmp_path.glob("*/checks.json")).read_text())
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    assert any(check["status"] == "SUCCESS" for check in checks)
    assert done.returncode == 0, done.stderr
