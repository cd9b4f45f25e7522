"""`nacre mcp` over stdio, and a script's calls to an MCP server."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import nacre
from harness import NACRE, OURS, Row, race, timed

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
VERBS = ("list", "get", "create", "update", "delete")


@contextmanager
def served(*options: str) -> Iterator[Callable[..., Any]]:
    with subprocess.Popen([NACRE, "mcp", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method: str, **params: object) -> Any:
            assert server.stdin
            assert server.stdout
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": META, **params}}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        yield ask


def round_trips() -> Iterator[Row]:
    with served() as ask:
        run = timed(lambda: ask("tools/call", name="run", arguments={"code": "6 * 7"}), 500)
        yield Row("A small `run`, there and back", race({OURS: run}))
    servers = {"inner": {"command": str(NACRE), "args": ["mcp"]}}
    with nacre.Sandbox(mcpServers=servers, grants=[{"tool": "inner.run"}]) as box:
        loop = "let n = 0; for (let i = 0; i < 500; i++) n += await inner.run({code: '6 * 7'}); n"
        yield Row("The same, called by a script", race({OURS: timed(lambda: box.js(loop).value, 1, 500)}))


def many_tools() -> Iterator[Row]:
    schema = {"type": "object", "properties": {"id": {"type": "string", "description": "The record's id"}}}
    tools = {
        f"service{n % 10}.{verb}_thing{n}": {
            "command": ["true"],
            "description": f"Will {verb} it",
            "input_schema": schema,
        }
        for verb in VERBS
        for n in range(100)
    }
    with tempfile.NamedTemporaryFile("w") as config:
        print(json.dumps({"tools": tools, "grants": [{"tool": "service*.*"}]}), file=config, flush=True)
        with served("--config", config.name) as ask:
            yield Row("`tools/list` for 500 tools", {OURS: len(json.dumps(ask("tools/list")))}, unit="bytes")
            find = timed(lambda: ask("tools/call", name="find_tools", arguments={"query": "delete thing7"}), 50)
            yield Row("`find_tools` among them", race({OURS: find}))


def measure() -> Iterator[Row]:
    yield from round_trips()
    yield from many_tools()
