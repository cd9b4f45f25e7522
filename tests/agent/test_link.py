"""The agent's own connections."""

import json
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import threading
from pathlib import Path

import pytest
import vendors
from vendors import raw, run

BODY = json.dumps({"choices": [{"message": {"content": "hello"}}]})
WAIT = {"retry-after-ms": "1"}
needs_openssl = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")


@pytest.fixture
def secure(agent, tmp_path):
    """Moves the model behind TLS, with a certificate for the name."""
    plain = agent.model

    def secure(name):
        certificate = vendors.make_certificate(tmp_path / "certificates", name)
        agent.model = vendors.start_provider(certificate)
        agent.env["OPENAI_BASE_URL"] = agent.model.url
        return certificate

    yield secure
    if agent.model is not plain:
        agent.model.shutdown()
        agent.model.server_close()


@needs_openssl
@pytest.mark.parametrize("variable", ["SSL_CERT_DIR", "SSL_CERT_FILE"])
def test_tls_carries_large_bodies_on_one_connection(agent, secure, variable):
    certificate = secure("DNS:localhost")
    agent.env[variable] = str(certificate if variable == "SSL_CERT_FILE" else certificate.parent)
    agent.configure(stream=False)
    agent.model.replies += [run("1"), "b" * 3_000_000]
    assert agent.run("agent", input="a" * 3_000_000).stdout == "b" * 3_000_000 + "\n"
    assert (agent.model.requests[0]["messages"][1]["content"], len(agent.model.peers)) == ("a" * 3_000_000, 1)


@needs_openssl
@pytest.mark.parametrize(
    ("name", "host", "is_trusted", "message"),
    [
        ("DNS:localhost", "localhost", False, "self"),
        ("DNS:other.test", "localhost", True, "mismatch"),
        ("DNS:localhost,DNS:127.0.0.1", "127.0.0.1", True, "mismatch"),
        ("IP:127.0.0.1", "127.0.0.1", True, None),
    ],
)
def test_the_certificate_must_be_trusted_and_the_hosts(agent, secure, name, host, is_trusted, message):
    certificate = secure(name)
    agent.env["OPENAI_BASE_URL"] = agent.model.url.replace("localhost", host)
    agent.env |= {"SSL_CERT_FILE": str(certificate)} if is_trusted else {}
    done = agent.run("status")
    assert (done.returncode, len(agent.model.peers)) == ((1, 0) if message else (0, 1))
    assert not message or message in done.stdout


@needs_openssl
def test_a_server_without_a_certificate_is_refused_whatever_the_system_allows(agent, secure, tmp_path):
    secure("DNS:localhost")
    agent.model.socket.context.maximum_version = ssl.TLSVersion.TLSv1_2
    agent.model.socket.context.set_ciphers("aNULL:@SECLEVEL=0")
    agent.env["OPENSSL_CONF"] = str(tmp_path / "openssl.cnf")
    lines = ["openssl_conf=a", "[a]", "ssl_conf=b", "[b]", "system_default=c", "[c]", "CipherString=ALL:@SECLEVEL=0"]
    (tmp_path / "openssl.cnf").write_text("\n".join(lines))
    assert ("shows no certificate" in agent.run("status").stdout, agent.model.peers) == (True, set())


@needs_openssl
@pytest.mark.parametrize("end", ["alert", "no alert", "reset"])
def test_a_body_without_a_length_needs_a_proper_end(agent, secure, end):
    def reply(handler):
        raw(f"HTTP/1.1 200 OK\r\n\r\n{BODY}")(handler)
        if end == "alert":
            handler.connection.unwrap()
        elif end == "reset":
            handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            socket.close(handler.connection.detach())

    if end != "reset":
        agent.env["SSL_CERT_FILE"] = str(secure("DNS:localhost"))
    done = agent.ask("hi", *[vendors.status(503, **WAIT)] * 3, reply)
    assert (done.stdout, "closed before" in done.stderr) == (("hello\n", False) if end == "alert" else ("", True))


def test_https_never_falls_back_to_plain(agent):
    agent.env["OPENAI_BASE_URL"] = agent.model.url.replace("http:", "https:")
    assert ("TLS with 127.0.0.1 failed" in agent.run("status").stdout, agent.model.peers) == (True, set())


@pytest.mark.parametrize(
    "response",
    [
        f"HTTP/1.1 200\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n \r\n{len(BODY):x}\r\n{BODY}\r\n0\r\nA: b\r\n\r\n",
        f"HTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 200 OK\r\nEmpty:\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}",
        f"HTTP/1.0 200 OK\nA: b\n\n{BODY}",
        f"HTTP/1.1 100\n\nHTTP/1.1 200\n\n{BODY}",
    ],
    ids=["chunked", "interim", "bare", "bare without a reason"],
)
def test_each_framing_is_read(agent, response):
    assert agent.ask("hi", raw(response)).stdout == "hello\n"


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ("", "closed before"),
        (f"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{BODY}", "closed before"),
        ("SSH-2.0\r\n", "not HTTP"),
        (f"HTTP/1.1 150 Odd\r\nContent-Length: 1\r\n\r\n{{HTTP/1.1 200 OK\r\n\r\n{BODY[1:]}", "not HTTP"),
        ("HTTP/1.1 200 OK\r\n" + "Name: value\r\n" * 30_000, "256 KiB"),
        ("HTTP/1.1 200 OK\r\nName: " + "v" * 300_000, "256 KiB"),
        ("HTTP/1.1 200 OK\r\n\r\n" + "{" * (17 << 20), "larger than"),
        ("HTTP/1.1 307 Moved\r\nLocation: /other\r\n\r\n", "status 307"),
        ("HTTP/1.1 200 OK\r\n\r\n<html>Sign in", "not JSON: <html>Sign in"),
    ],
    ids=["closed", "short", "noise", "interim body", "many headers", "long header", "long body", "redirect", "page"],
)
def test_a_bad_response_is_named(agent, response, message):
    done = agent.ask("hi", *[vendors.status(503, **WAIT)] * 3, raw(response))
    assert (done.stdout, done.returncode, message in done.stderr) == ("", 1, True)


def test_a_connection_that_the_server_closed_is_not_used(agent):
    def closing(handler):
        handler.openai("", run("sleep 0.1", language="sh")["arguments"])
        handler.close_connection = True

    agent.configure(stream=False)
    assert agent.ask("go", closing, *[vendors.status(503, **WAIT)] * 3, "done").stdout == "done\n"


def test_a_key_cannot_add_a_header(agent):
    agent.env["OPENAI_API_KEY"] = "a\r\nX: b"
    assert ("control character" in agent.ask("hi", "unused").stderr, agent.model.peers) == (True, set())


def test_the_users_headers_replace_the_usual_ones_but_cannot_frame_the_body(agent):
    headers = {"host": "inner", "User-Agent": "mine", "Accept": "text/*", "Empty": ""}
    agent.configure(headers=headers)
    assert agent.ask("hi", "hello").stdout == "hello\n"
    assert [agent.model.headers.get_all(name) for name in headers] == [[value] for value in headers.values()]
    for name in ("Content-Length", "transfer-encoding"):
        agent.configure(headers={name: "1"})
        assert (f"{name} cannot be set" in agent.ask("hi", "unused").stderr, agent.model.requests) == (True, [])


def test_a_silent_server_is_given_up_and_can_be_interrupted(agent):
    is_asked = threading.Event()
    silence = lambda handler: (is_asked.set(), handler.rfile.read(1))  # noqa: E731
    agent.model.replies += [silence]
    process = agent.start("agent", "-m", "hi", stderr=subprocess.DEVNULL)
    assert is_asked.wait(30)
    assert "libcurl" not in Path(f"/proc/{process.pid}/maps").read_text()
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    agent.configure(limits={"turn_ms": 1000})
    assert "timed out" in agent.ask("hi", silence).stderr


def test_a_proxy_is_used_for_all_but_this_machine(agent):
    agent.configure(proxy=agent.site.url)
    agent.site.page = BODY.encode()
    assert agent.ask("hi", "direct").stdout == "direct\n"
    agent.env["OPENAI_BASE_URL"] = "http://model.invalid/v1"
    assert (agent.ask("hi").stdout, agent.site.seen[0][0]) == ("hello\n", "http://model.invalid/v1/chat/completions")
