"""Loopback servers that speak as the vendors' documentation says, and refuse what they would refuse."""

import json
import queue
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789"
TOKEN = "12345:test-token"
SIGNATURE = "c2lnbmF0dXJl"


def run(code=None, **more):
    """A scripted reply that calls `run`. Text is an answer, and a function gets the handler."""
    return {"arguments": json.dumps(({"code": code} if code else {}) | more)}


def status(code, error="no", **headers):
    body = {"error": {"message": error} if isinstance(error, str) else error}
    return lambda handler: handler.send(body, code, headers.items())


def events(*items):
    return lambda handler: handler.stream(items)


def said(text, reason=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": reason}]}


def raw(data):
    """A whole response, after which the connection closes."""

    def send(handler):
        handler.close_connection = True
        handler.wfile.write(data if isinstance(data, bytes) else data.encode())

    return send


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, value, status=200, headers=()):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in [("Content-Type", "application/json"), ("Content-Length", len(body)), *headers]:
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, events, ends=True):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            data = f": ping\r\ndata: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n" if ends else b"")

    def serve(self):
        self.server.peers.add(self.client_address)
        self.raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(self.raw) if self.headers.get("Content-Type") == "application/json" else None
        with suppress(OSError):
            self.respond()

    do_GET = do_POST = serve


class Provider(Handler):
    def respond(self):
        server = self.server
        keys = [
            self.headers.get(name, "").removeprefix("Bearer ")
            for name in ("Authorization", "x-api-key", "x-goog-api-key")
        ]
        if self.path.endswith("/api/tags"):
            return self.send({"models": [{"name": "nomic-embed-text"}, {"name": "small:1b"}]})
        if any(keys) and KEY not in keys:
            return self.send({"error": {"message": f"Incorrect API key provided: {max(keys)}"}}, 401)
        server.headers = self.headers
        if self.command == "GET" and self.path in server.pages:
            return self.send(server.pages[self.path])
        if self.command == "GET":
            return self.send({"id": "m", "context_window": server.context})
        if self.path.startswith("/asr?") and ("output=json" not in self.path or b'name="audio_file"' not in self.raw):
            return self.send({"detail": "Field required"}, 422)
        if self.path.endswith("/audio/transcriptions") and len(self.raw) > 25 << 20:
            return self.send({"error": {"message": "Maximum content size limit exceeded"}}, 413)
        if self.path.endswith("/audio/transcriptions") or self.path.startswith("/asr?"):
            server.path = self.path
            server.audio.append(self.raw)
            return server.outages.pop(0)(self) if server.outages else self.send({"text": "spoken words"})
        server.requests.append(self.body)
        reply = server.replies.pop(0) if server.replies else lambda handler: handler.send({"error": "unscripted"}, 400)
        if callable(reply):
            return reply(self)
        speak = (
            self.anthropic if self.path == "/v1/messages" else self.gemini if "/v1beta/" in self.path else self.openai
        )
        try:
            return speak(
                reply if isinstance(reply, str) else "", None if isinstance(reply, str) else reply["arguments"]
            )
        except AssertionError as problem:
            return self.send({"error": {"message": f"invalid request: {problem}"}}, 400)

    def openai(self, text, arguments):
        assert self.path.endswith("/chat/completions")
        messages = self.body["messages"]
        for before, message in zip(messages, [*messages[1:], {"role": "end"}], strict=True):
            for call in before.get("tool_calls", []):
                assert message.get("tool_call_id") == call["id"], "a call has no result"
                assert isinstance(json.loads(call["function"]["arguments"]), dict)
            assert "deepseek" not in self.path or before["role"] != "assistant" or "reasoning_content" in before
            assert "groq" not in self.path or not {"reasoning", "reasoning_content"} & set(before)
        thinking = "reasoning" if self.path.startswith(("/groq", "/v1/")) else "reasoning_content"
        call = {
            "index": 0,
            "id": f"call.{len(messages)}",
            "type": "function",
            "function": {"name": "run", "arguments": ""},
        }
        usage, stop = {"prompt_tokens": 100, "completion_tokens": 10}, "tool_calls" if arguments else "stop"
        if not self.body.get("stream"):
            calls = {"tool_calls": [call | {"function": {"name": "run", "arguments": arguments}}]} if arguments else {}
            message = {"role": "assistant", "content": text or None, thinking: "thought"} | calls
            return self.send({"choices": [{"message": message, "finish_reason": stop}], "usage": usage})
        deltas = [{thinking: piece} for piece in halves("thought")] + [{"content": piece} for piece in halves(text)]
        if arguments:
            deltas += [{"tool_calls": [call]}]
            deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in halves(arguments)]
        ending = [{"choices": [{"delta": {}, "finish_reason": stop}]}, {"choices": [], "usage": usage}, "[DONE]"]
        return self.stream([{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas] + ending)

    def anthropic(self, text, arguments):
        assert self.headers["anthropic-version"] == "2023-06-01"
        assert self.body["max_tokens"] > 0
        messages = self.body["messages"]
        for place, message in enumerate(messages):
            assert message["role"] == ("assistant" if place % 2 else "user")
            for block in message["content"]:
                assert block.get("text") != ""
                if block["type"] == "tool_use":
                    assert messages[place + 1]["content"][0]["tool_use_id"] == block["id"]
                    assert "." not in block["id"]
                    assert json.dumps(messages).count(f'"id": "{block["id"]}"') == 1
        use = {"type": "tool_use", "id": f"toolu_{len(messages)}", "name": "run", "input": {}}
        stop = "tool_use" if arguments else "end_turn"
        if not self.body["stream"]:
            last = use | {"input": json.loads(arguments)} if arguments else {"type": "text", "text": text}
            content = [{"type": "thinking", "thinking": "thought", "signature": SIGNATURE}, last]
            return self.send(
                {"type": "message", "content": content, "stop_reason": stop, "usage": {"input_tokens": 100}}
            )
        blocks = [
            ({"type": "thinking", "thinking": ""}, [{"thinking": "thought"}, {"signature": SIGNATURE}]),
            (use, [{"partial_json": piece} for piece in halves(arguments)])
            if arguments
            else ({"type": "text", "text": ""}, [{"text": piece} for piece in halves(text)]),
        ]
        events = [
            {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 100}}},
            {"type": "ping"},
        ]
        for index, (block, deltas) in enumerate(blocks):
            events += [{"type": "content_block_start", "index": index, "content_block": block}]
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events += [{"type": "content_block_stop", "index": index}]
        return self.stream(
            [*events, {"type": "message_delta", "delta": {"stop_reason": stop}}, {"type": "message_stop"}]
        )

    def gemini(self, text, arguments):
        contents = self.body["contents"]
        for place, content in enumerate(contents):
            for part in content["parts"]:
                if "functionCall" in part:
                    assert "thoughtSignature" in part
                    assert contents[place + 1]["parts"][0]["functionResponse"]["name"] == "run"
        parts = [{"text": "thought", "thought": True}]
        if arguments:
            parts += [{"functionCall": {"name": "run", "args": json.loads(arguments)}, "thoughtSignature": SIGNATURE}]
        parts += [{"text": piece} for piece in halves(text)]

        def reply(parts, **more):
            candidate = {"content": {"role": "model", "parts": parts}} | more
            return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100}}

        if self.path.endswith(":generateContent"):
            return self.send(reply(parts, finishReason="STOP"))
        assert self.path.endswith(":streamGenerateContent?alt=sse")
        return self.stream([reply([part]) for part in parts] + [reply([], finishReason="STOP")])


class Site(Handler):
    def respond(self):
        self.server.seen.append((self.path, dict(self.headers), self.raw))
        self.send(self.server.page)


class Telegram(Handler):
    def respond(self):
        server = self.server
        if self.path.startswith(f"/file/bot{TOKEN}/"):
            return self.send(server.file)
        if not self.path.startswith(f"/bot{TOKEN}/"):
            return self.send({"ok": False, "description": "Unauthorized"}, 401)
        method = self.path.rpartition("/")[2]
        server.calls.append((method, self.body, time.monotonic()))
        if method == "getUpdates":
            with server.changed:
                offset = 0 if server.forgets_offsets else self.body["offset"]
                server.updates = [update for update in server.updates if update["update_id"] >= offset]
                server.changed.wait_for(lambda: server.updates, min(self.body["timeout"], 1))
                return self.send({"ok": True, "result": server.updates})
        if method == "sendMessage" and server.refusals:
            refusal = server.refusals.pop(0)
            return self.send({"ok": False} | refusal, refusal["error_code"])
        if method == "sendMessage":
            server.sent.put(self.body)
        return self.send({"ok": True, "result": {"file_path": "files/1", "username": "test_bot"}})


def make_certificate(folder, name="DNS:localhost"):
    """Gives a PEM file with a key and its own certificate, and makes the folder one that OpenSSL can search."""
    folder.mkdir()
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -out -"
    made = subprocess.run([*make.split(), "-addext", f"subjectAltName={name}"], capture_output=True, check=True)
    (folder / "own.pem").write_bytes(made.stdout)
    subprocess.run(["openssl", "rehash", folder], check=True)
    return folder / "own.pem"


def start(handler, certificate=None, **state):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    origin = "https://localhost" if certificate else "http://127.0.0.1"
    vars(server).update(state, url=f"{origin}:{server.server_address[1]}", peers=set())
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server


def start_provider(certificate=None):
    return start(Provider, certificate, replies=[], requests=[], audio=[], outages=[], pages={}, context=100_000)


def start_telegram(certificate=None):
    state = {"updates": [], "calls": [], "refusals": [], "forgets_offsets": False, "count": 0, "file": b"file bytes"}
    return start(Telegram, certificate, sent=queue.Queue(), changed=threading.Condition(), **state)
