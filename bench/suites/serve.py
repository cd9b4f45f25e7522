"""nacre serve on loopback. The clients share the machine with it, and each run gets a new sandbox."""

import json
import re
import select
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, NACRE, OURS, Row, output_of

CLIENTS = 64
REVISION = "2026-07-28"


class Figures(NamedTuple):
    rate: float
    median: float
    p99: float


class Server(NamedTuple):
    pid: int
    port: int
    key: Path

    def request(self, tenant: str, code: str, **more: str) -> str:
        token = output_of(NACRE, "token", "mint", "--key", self.key, "--tenant", tenant, "--allow", "**").strip()
        meta = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
        params = {"name": "run", "arguments": {"code": code, **more}, "_meta": meta}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        return (
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {REVISION}\r\nMcp-Method: tools/call\r\nMcp-Name: run\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )

    def load(self, clients: int, seconds: int, **more: str) -> Figures:
        request = self.request("busy", "[1, 2, 3].map(n => n * 7).reduce((a, b) => a + b)", **more)
        words = [str(self.port), str(clients), str(seconds), '"text":"42']
        return Figures(*map(float, output_of(BUILD / "bench/load", *words, stdin=request).split()))

    def resident(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) << 10


@contextmanager
def serving(*options: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        key = Path(folder, "key")
        subprocess.run([NACRE, "token", "keygen", key], capture_output=True, check=True)
        command = [str(NACRE), "serve", "--key", f"{key}.pub", "--listen", "0", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                line = process.stderr.readline() if process.stderr else ""
                if not (port := re.search(r":(\d+)/mcp", line)):
                    raise SystemExit(f"bench: nacre serve did not start: {line}")
                yield Server(process.pid, int(port[1]), key)
            finally:
                process.terminate()


@contextmanager
def looping(server: Server) -> Iterator[None]:
    """Keep another tenant in endless loops, and check at the end that none of them was refused or stopped."""
    request = server.request("endless", "for (;;);").encode()
    with ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(CLIENTS)
        ]
        for connection in connections:
            connection.sendall(request)
        yield
        if select.select(connections, [], [], 0)[0]:
            raise SystemExit("bench: an endless loop ended")


@contextmanager
def flooding(server: Server) -> Iterator[None]:
    """Keep connections busy with the token that takes longest to refuse: all 16 blocks are good, and the end is not."""
    token = output_of(NACRE, "token", "mint", "--key", server.key, "--tenant", "forger", "--allow", "**").strip()
    for _ in range(15):
        token = output_of(NACRE, "token", "narrow", token).strip()
    forged = f"{token.rpartition('.')[0]}.{'A' * 43}"
    request = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {forged}\r\nContent-Length: 0\r\n\r\n"
    over, answers = threading.Event(), set()

    def flood() -> None:
        while not over.is_set():
            with socket.create_connection(("127.0.0.1", server.port)) as connection:
                connection.sendall(request.encode())
                answers.add(connection.recv(4096)[:12])

    threads = [threading.Thread(target=flood) for _ in range(CLIENTS)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()
    if answers != {b"HTTP/1.1 401"}:
        raise SystemExit(f"bench: forged tokens got {answers}")


def measure() -> Iterator[Row]:
    with serving() as server:
        server.load(CLIENTS, 2)
        warm = server.resident()
        busy = server.load(CLIENTS, 10)
        grown = server.resident() - warm
        yield Row(
            f"Time per small run, {CLIENTS} clients ({busy.rate:,.0f} a second)", {OURS: 1 / busy.rate}, ceiling=2e-4
        )
        yield Row("Their p99", {OURS: busy.p99})
        yield Row("Resident memory after 2 s of that", {OURS: warm}, unit="bytes")
        yield Row("Its growth in 10 s more", {OURS: grown}, ceiling=1 << 20, unit="bytes")
        yield Row("Median for one client", {OURS: server.load(1, 2).median})
        with looping(server):
            one, many = server.load(1, 4), server.load(CLIENTS, 4)
        yield Row(f"p99 for one client, beside a tenant in {CLIENTS} endless loops", {OURS: one.p99}, ceiling=0.05)
        yield Row(f"The same for {CLIENTS} clients", {OURS: many.p99}, ceiling=0.05)
        with flooding(server):
            beside = server.load(1, 4)
        yield Row(
            f"p99 for one client, beside forged tokens on {CLIENTS} connections", {OURS: beside.p99}, ceiling=0.05
        )
    with tempfile.TemporaryDirectory() as folder, serving("--workspace", folder) as server:
        yield Row("Median for one client, with `--workspace` in a folder", {OURS: server.load(1, 2).median})
        yield Row("The same in a session", {OURS: server.load(1, 2, session="s").median})
