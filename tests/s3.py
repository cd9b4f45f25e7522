"""A real S3 server on loopback, and a proxy in front of it that can misbehave."""

import http.client
import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUCKET = "tests"
KEY_ID, SECRET = "tester", "only-for-these-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
    }


def ask(port, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.getheaders(), response.read()
    finally:
        connection.close()


@contextmanager
def minio(program, folder):
    """Gives the port of a server that has BUCKET. It has no console and looks for no updates."""
    (folder / "disk" / BUCKET).mkdir(parents=True)
    port = free_port()
    settings = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_CI_CD": "on", "HOME": str(folder)}
    settings |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "disk"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, env=settings, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 60
            while True:
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                with suppress(OSError):
                    if ask(port, "GET", "/minio/health/cluster")[0] == 200:
                        break
                time.sleep(0.05)
            yield port
        finally:
            server.kill()


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    def index(self):
        """The index that it writes, or None."""
        return json.loads(self.body.splitlines()[0]) if self.method == "PUT" and self.path.endswith("/index") else None


class Proxy(ThreadingHTTPServer):
    """`meddle(request, forward)` gives (status, headers, body), or None to hang up without an answer."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.port, self.requests = target, self.server_address[1], []
        self.meddle = lambda request, forward: forward()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """Clients are killed on purpose."""

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        answer = self.server.meddle(
            request, lambda: ask(self.server.target, request.method, request.path, body or None, request.headers)
        )
        if answer is None:
            self.close_connection = True
            return
        status, headers, data = answer
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_DELETE = relay
