"""A web server on loopback, and a sandbox that may reach it. No test here names any other address."""

import base64
import gzip
import json
import os
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from support import nacre


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, body=b"", status=200, headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(
            {"method": self.command, "path": self.path, "body": self.body, "port": self.client_address[1]}
            | {"headers": {name.lower(): value for name, value in self.headers.items()}}
        )
        url = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        with suppress(OSError):
            getattr(self, f"get_{url.path[1:]}", self.get_ok)(**query)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def get_ok(self, **_):
        self.answer(b"ok", headers=[("Set-Cookie", "a=1"), ("X-Twice", "1"), ("Set-Cookie", "b=2"), ("X-Twice", "2")])

    def get_echo(self):
        self.answer(self.body)

    def get_status(self, code):
        self.answer(b"status", int(code))

    def get_redirect(self, to, code=302):
        self.answer(status=int(code), headers=[("Location", to)])

    def get_loop(self):
        self.get_redirect("loop")

    def get_page(self):
        self.answer(self.server.page[1], headers=[("Content-Type", self.server.page[0])])

    def get_zeros(self, size):
        self.answer(gzip.compress(b"0" * int(size)), headers=[("Content-Encoding", "gzip")])

    def get_hang(self):
        self.rfile.read(1)
        self.server.was_hung_up_on.set()

    def get_drop(self):
        self.close_connection = True

    def get_restate(self, form, to=None):
        """Gives the secret back as servers do, in a body or in a redirect."""
        secret = self.headers["Authorization"].split()[1]
        forms = {"lower": secret.lower(), "upper": secret.upper(), "title": secret.title()}
        forms |= {"url": quote(secret, safe=""), "base64": base64.urlsafe_b64encode(secret.encode()).decode()}
        forms |= {"html": secret.replace("+", "&#43;").replace("/", "&#x2F;"), "quoted": re.escape(secret)}
        forms |= {"bytes": "".join(f"\\x{byte:02x}" for byte in secret.encode())}
        if to:
            self.get_redirect(f"{to}/?{forms[form]}")
        else:
            self.answer(forms[form].encode())

    def get_reflect(self, binary=False):
        secret = self.headers["Authorization"].split()[1].encode()
        encoded = [base64.b64encode(b"x" * shift + secret) for shift in range(3)]
        forms = [secret, secret.hex().encode(), quote(secret, safe="").encode(), *encoded]
        self.answer(b" ".join(forms) + b"\xff" * bool(binary), headers=[("X-Seen", secret.decode())])


@contextmanager
def serving(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.was_hung_up_on, server.port = [], threading.Event(), server.server_address[1]
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.port}"
        server.other_url = server.url.replace("127.0.0.1", "localhost")
        server.names = [f"127.0.0.1:{server.port}", f"localhost:{server.port}"]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def serve():
    return serving


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def run(server, tmp_path):
    """Runs a script, with the server's two names in $A and $B, and gives the result."""

    def run(code, language="js", *, options=(), variables=None, **config):
        usual = {"grants": [{"tool": "http.request"}, {"tool": "web.fetch"}], "http": {"allow": server.names}}
        path = tmp_path / "nacre.json"
        path.write_text(json.dumps(usual | {"env": {"A": server.url, "B": server.other_url}} | config))
        prelude = "const {A, B} = process.env; const code = (call) => call.catch((e) => `${e.code}: ${e.message}`);"
        script = ["-e", prelude + code] if language == "js" else ["-c", code]
        environment = os.environ | {"NACRE_HOME": str(tmp_path / "home")} | (variables or {})
        done = nacre(language, "--json", "--config", path, *options, *script, env=environment)
        return json.loads(done.stdout) if done.stdout else {"refusal": done.stderr.decode()}

    return run
