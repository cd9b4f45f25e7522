"""nacre serve against the protocol's own SDKs, servers and conformance tests."""

import contextlib
import json
import re
import socket
import socketserver
import subprocess
import threading
from pathlib import Path

import pytest
from serve.served import LEGACY, MODERN, Server
from support import ROOT

HERE = Path(__file__).parent
DEPS = ROOT / "build/deps"
NODE = DEPS / "node/bin/node"
PACKAGES = DEPS / "mcp/node_modules"


@pytest.mark.parametrize(
    ("client", "version"),
    [
        pytest.param([NODE, HERE / "http_client.mjs", PACKAGES, "1"], LEGACY, id="typescript-2025"),
        pytest.param([NODE, HERE / "http_client.mjs", PACKAGES, "2"], MODERN, id="typescript-2026"),
        pytest.param([DEPS / "mcp-python/bin/python", HERE / "http_client.py", "legacy"], LEGACY, id="python-2025"),
        pytest.param([DEPS / "mcp-python/bin/python", HERE / "http_client.py", "auto"], MODERN, id="python-2026"),
    ],
)
def test_an_sdk_keeps_a_session_and_answers_questions(server, client, version):
    token = server.narrow(server.mint(guards=[{"tool": "pay", "then": "ask"}]), "--allow", "pay")
    scripts = [
        "var paid = (await tools.pay({amount: 5})).amount + (await tools.pay({amount: 5})).amount",
        "await tools.pay({amount: 6})",
        "await tools.echo({})",
        "paid",
    ]
    done = subprocess.run(
        [*client, server.url, token, *scripts], capture_output=True, text=True, timeout=90, check=False
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["version"], seen["tools"]) == (version, ["run", "find_tools"])
    _, declined, ungranted, paid = seen["texts"]
    assert ("the user declined" in declined, "echo" in ungranted, paid.strip()) == (True, True, "10")
    assert re.findall(r"\d+", server.payments.read_text()) == ["5", "5"]


def test_tokens_guard_an_mcp_servers_tools(start):
    everything = PACKAGES / "@modelcontextprotocol/server-everything/dist/index.js"
    server = start(mcpServers={"demo": {"command": str(NODE), "args": [str(everything)]}}, grants=[{"tool": "demo.*"}])
    token = server.mint(grants=[{"tool": "demo.echo", "max_calls": 1}])
    assert "hello" in server.run(server.narrow(token), "await tools.demo.echo({message: 'hello'})").text
    assert server.outcome(token, "demo.echo({message: 'again'})") == "budget"
    assert server.outcome(server.mint(tenant="other"), "demo.echo({message: 'again'})") == "ok"


class Authorizer(socketserver.StreamRequestHandler):
    """The conformance tests send no token, so this adds one to each request. It changes nothing else."""

    def handle(self):
        with self.server.target.connect() as upstream, contextlib.suppress(OSError):
            threading.Thread(target=self.relay, args=[upstream], daemon=True).start()
            while start := self.rfile.readline():
                head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n"))
                length = re.search(rb"(?im)^content-length: *(\d+)", head)
                body = self.rfile.read(int(length[1]) if length else 0)
                upstream.sendall(
                    start + f"Authorization: Bearer {self.server.token}\r\n".encode() + head + b"\r\n" + body
                )
            upstream.shutdown(socket.SHUT_RDWR)

    def relay(self, upstream):
        with contextlib.suppress(OSError):
            while data := upstream.recv(1 << 16):
                self.connection.sendall(data)
            self.connection.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def open_url(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("conformance"))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Authorizer) as proxy:
        proxy.target, proxy.token, proxy.daemon_threads = server, server.mint(), True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}/mcp"
        proxy.shutdown()
    server.stop()


@pytest.mark.parametrize(
    ("version", "scenario", "passes", "inapplicable"),
    [
        (LEGACY, "server-initialize", 3, []),
        (LEGACY, "server-session-lifecycle", 3, []),
        (LEGACY, "ping", 2, []),
        (LEGACY, "tools-list", 3, []),
        (LEGACY, "server-sse-multiple-streams", 1, []),
        (LEGACY, "dns-rebinding-protection", 2, []),
        (MODERN, "server-stateless", 24, ["does not list the diagnostic tool"] * 4),
        (MODERN, "tools-list", 4, []),
        (MODERN, "server-sse-multiple-streams", 1, []),
        (MODERN, "dns-rebinding-protection", 2, []),
        (MODERN, "http-header-validation", 14, []),
        (MODERN, "caching", 4, ["found: prompts/list", "found: resources/list", "found: resources/templates/list"]),
        (MODERN, "input-required-result-unsupported-methods", 2, []),
    ],
)
def test_conformance(open_url, tmp_path, version, scenario, passes, inapplicable):
    """The other scenarios want tools with set names and results, or resources, prompts, logging or completion."""
    program = DEPS / "conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js"
    options = ["--url", open_url, "--scenario", scenario, "--spec-version", version, "--output-dir", tmp_path]
    done = subprocess.run([NODE, program, "server", *options], capture_output=True, text=True, timeout=90, check=False)
    assert done.returncode == bool(inapplicable), done.stdout + done.stderr
    checks = json.loads(next(tmp_path.glob("*/checks.json")).read_text())
    complaints = [check["errorMessage"] for check in checks if check["status"] in ("FAILURE", "WARNING")]
    assert len(complaints) == len(inapplicable), complaints
    assert all(reason in complaint for reason, complaint in zip(inapplicable, complaints, strict=True)), complaints
    assert sum(check["status"] == "SUCCESS" for check in checks) == passes
