"""A nacre serve on a free loopback port, its tokens, and a plain HTTP client for it."""

import http.client
import json
import re
import socket
import subprocess
import time
from typing import NamedTuple

from support import NACRE, nacre

MODERN, LEGACY = "2026-07-28", "2025-11-25"
META = "io.modelcontextprotocol/"
ACCEPTED = {"action": "accept", "content": {"scope": "once"}}
ENDLESS = "for (;;);"


def token_command(*args, stdin=b""):
    done = nacre("token", *map(str, args), stdin=stdin)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]["message"]

    @property
    def text(self):
        assert self.status == 200, self.body
        return self.json["result"]["content"][0]["text"].strip()


def finish(connection):
    response = connection.getresponse()
    reply = Reply(response.status, response.headers, response.read())
    connection.close()
    return reply


def modern_call(code, session=None, language="js", **params):
    """Give the headers and the message of a call of `run`."""
    meta = {META + "protocolVersion": MODERN, META + "clientCapabilities": {"elicitation": {"form": {}}}}
    arguments = {"code": code, "language": language, **({"session": session} if session else {})}
    params = {"name": "run", "arguments": arguments, "_meta": meta, **params}
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "run"}
    return headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


class Server:
    """Its tools give back their arguments, and `pay` also notes them in a file."""

    def __init__(self, folder, *options, **config):
        self.folder, self.key, self.payments = folder, folder / "key", folder / "payments"
        if not self.key.exists():
            token_command("keygen", self.key)
        self.payments.touch()
        tools = {name: {"command": ["cat"]} for name in ["echo", "mail.read", "mail.send", "payroll"]}
        tools["pay"] = {"command": ["tee", "-a", str(self.payments)]}
        grants = [{"tool": "echo"}, {"tool": "pay"}, {"tool": "mail.*"}]
        (folder / "nacre.json").write_text(json.dumps({"tools": tools, "grants": grants, **config}))
        command = [NACRE, "serve", "--config", folder / "nacre.json", "--key", f"{self.key}.pub", "--listen", "0"]
        self.process = subprocess.Popen([*command, *map(str, options)], stderr=subprocess.PIPE, text=True)
        line = self.process.stderr.readline()
        found = re.fullmatch(r"nacre: listening on (http://127\.0\.0\.1:(\d+)/mcp)\n", line)
        assert found, line
        self.url, self.port = found[1], int(found[2])

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.process.stderr.read()
        self.process.stderr.close()

    def policy_options(self, policy):
        if not policy:
            return []
        (self.folder / "policy.json").write_text(json.dumps(policy))
        return ["--policy", self.folder / "policy.json"]

    def mint(self, *options, tenant="acme", **policy):
        policy = {"grants": [{"tool": "**"}], **policy}
        return token_command("mint", "--key", self.key, "--tenant", tenant, *self.policy_options(policy), *options)

    def narrow(self, token, *options, **policy):
        return token_command("narrow", token, *self.policy_options(policy), *options)

    def begin(self, token, headers, message, method="POST", path="/mcp"):
        """Send a request, and leave its response to finish()."""
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        if token:
            usual["Authorization"] = f"Bearer {token}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        body = json.dumps(message).encode() if isinstance(message, dict) else message
        connection.request(method, path, body, usual | headers)
        return connection

    def send(self, *args, **options):
        return finish(self.begin(*args, **options))

    def get(self, path, **headers):
        return self.send(None, headers, None, "GET", path)

    def run(self, token, code, session=None, **params):
        return self.send(token, *modern_call(code, session, **params))

    def outcome(self, token, call, session=None):
        """Give "ok", or the code of the call's ToolError."""
        return self.run(token, f"try {{ await tools.{call}; return 'ok' }} catch (e) {{ return e.code }}", session).text

    def occupy(self, token, count=1, code=ENDLESS):
        before = self.metric("nacre_requests_running")
        connections = [self.begin(token, *modern_call(code)) for _ in range(count)]
        self.wait_for("nacre_requests_running", before + count)
        return connections

    def metric(self, name):
        lines = self.get("/metrics").body.decode().splitlines()
        return next((float(line.split()[1]) for line in lines if line.split()[0] == name), 0)

    def wait_for(self, name, value):
        eventually(lambda: self.metric(name) == value)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def initialize(self, token):
        """Give the headers of a session of the older revision."""
        params = {"protocolVersion": LEGACY, "capabilities": {"elicitation": {}}, "clientInfo": {"name": "test"}}
        reply = self.send(token, {}, {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
        assert reply.json["result"]["protocolVersion"] == LEGACY
        return {"Mcp-Session-Id": reply.headers["Mcp-Session-Id"], "MCP-Protocol-Version": LEGACY}
