"""Configurations, and a bare client of `nacre mcp`."""

import json
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

from support import NACRE, ROOT

HERE = Path(__file__).resolve().parent
DEPS = ROOT / "build/deps"
PACKAGES = DEPS / "mcp"
NODE = PACKAGES / "node"
SDK_PYTHON = DEPS / "mcp-python/bin/python"
MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"


def scripted(**settings):
    return {"command": sys.executable, "args": ["-S", str(HERE / "scripted_server.py"), json.dumps(settings)]}


def write_config(folder, **config):
    path = folder / "nacre.json"
    path.write_text(json.dumps(config))
    return path


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def calls_in(log, name):
    messages = [json.loads(line) for line in log.read_text().splitlines()]
    return [message for message in messages if message.get("params", {}).get("name") == name]


class Wire:
    def __init__(self, *options, modern=True, capabilities=None):
        self.process = subprocess.Popen([NACRE, "mcp", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.modern, self.count, self.lines = modern, 0, queue.Queue()
        self.capabilities = {"elicitation": {}} if capabilities is None else capabilities
        self.reader = threading.Thread(target=lambda: [self.lines.put(line) for line in self.process.stdout])
        self.reader.start()
        if not modern:
            self.greeting = self.ask("initialize", protocolVersion="2025-06-18", capabilities=self.capabilities)
            self.write({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        try:
            self.process.stdin.close()
            status = self.process.wait(30)
        finally:
            self.process.kill()
            self.reader.join()
            self.process.stdout.close()
        assert problem[0] or status in (0, 143)

    def write(self, message):
        line = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.lines.get(timeout=30))

    def send(self, method, **params):
        self.count += 1
        meta = {"_meta": {META + "protocolVersion": MODERN, META + "clientCapabilities": self.capabilities}}
        self.write({"id": f"r{self.count}", "method": method, "params": {**(meta if self.modern else {}), **params}})
        return f"r{self.count}"

    def ask(self, method, **params):
        number = self.send(method, **params)
        response = self.read()
        assert response["id"] == number
        return response.get("result", response)

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def run(self, code, **more):
        return text_of(self.call("run", code=code, **more))


def text_of(result):
    return result["content"][0]["text"]
