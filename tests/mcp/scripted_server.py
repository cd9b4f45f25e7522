"""An MCP server that misbehaves on request. As a program it speaks stdio; `serve_http` runs it on loopback.

usage: scripted_server.py [SETTINGS_AS_JSON]
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODERN = "2026-07-28"
ACTIONS = ("echo", "give", "raw", "hang", "meet", "crash", "env", "retool", "rounds", "ask", "pids", "huge", "fault")


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def tool(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}, **more}


class Refusal(Exception):
    pass


class Script:
    """Settings: modern, tools (more of them; each answers with its own name), page, probe, version and log (a file)."""

    def __init__(self, **settings):
        self.settings = settings
        self.modern = settings.get("modern", False)
        self.tools = [tool(name) for name in ACTIONS] + settings.get("tools", [])
        self.heard = []
        self.answers = queue.Queue()
        self.meeting = threading.Barrier(8, timeout=20)
        self.announce = None

    def hear(self, message, send):
        self.heard.append(message)
        if "log" in self.settings:
            with open(self.settings["log"], "a") as log:
                log.write(json.dumps(message) + "\n")
        if "method" not in message:
            self.answers.put(message)
        elif "id" in message:
            try:
                result = self.answer(message, send)
            except Refusal as refusal:
                send({"id": message["id"], "error": {"code": refusal.args[0], "message": refusal.args[1]}})
                return
            if result is not None:
                send({"id": message["id"], "result": {"resultType": "complete", **result} if self.modern else result})

    def answer(self, message, send):
        method, params = message["method"], message.get("params", {})
        capabilities = {"tools": {"listChanged": True}}
        if self.modern and params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") != MODERN:
            raise Refusal(-32602, "no _meta")
        if method == "server/discover" and self.modern:
            return {"supportedVersions": [MODERN], "capabilities": capabilities}
        if method == "server/discover" and self.settings.get("probe") == "ignore":
            return None
        if method == "server/discover" and self.settings.get("probe") == "exit":
            os._exit(1)
        if method == "initialize":
            return {"protocolVersion": self.settings.get("version", "2025-06-18"), "capabilities": capabilities}
        if method == "subscriptions/listen":
            self.announce = send
            send({"method": "notifications/subscriptions/acknowledged", "params": {}})
            return None
        if method == "tools/list":
            start, size = int(params.get("cursor", 0)), self.settings.get("page", 1000)
            more = {"nextCursor": str(start + size)} if start + size < len(self.tools) else {}
            return {"tools": self.tools[start : start + size], **more}
        if method != "tools/call":
            raise Refusal(-32601, "Method not found")
        return self.call(params["name"], params["arguments"], message, send)

    def call(self, name, args, message, send):
        match name:
            case "echo":
                return text(args)
            case "give":
                return args
            case "raw":
                return send(args["line"].replace("ID", str(message["id"])))
            case "huge":
                return send(f'{{"result":{json.dumps(text("x" * args["size"]))},"jsonrpc":"2.0","id":{message["id"]}}}')
            case "hang":
                return None
            case "meet":
                self.meeting.wait()
                return text(args)
            case "crash":
                print("the disk is on fire", file=sys.stderr, flush=True)
                os._exit(3)
            case "env":
                return text(dict(os.environ))
            case "fault":
                raise Refusal(-32603, args["message"])
            case "retool":
                self.tools = [tool(name) for name in ACTIONS] + args["tools"]
                (self.announce or send)({"method": "notifications/tools/list_changed"})
                return text("changed")
            case "rounds":
                done = int(message["params"].get("requestState", 0))
                return text(done) if done == 3 else {"resultType": "input_required", "requestState": str(done + 1)}
            case "ask":
                send({"id": "q", "method": args["method"]})
                return text(self.answers.get(timeout=20))
            case "pids":
                helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
                return text([os.getpid(), helper.pid])
        return text(f"this is {name}")


def encode(message):
    return message if isinstance(message, str) else json.dumps({"jsonrpc": "2.0", **message})


def serve_stdio(script):
    lock = threading.Lock()

    def send(message):
        with lock:
            print(script.settings.get("noise", "") + encode(message), flush=True)

    if script.settings.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(script.settings.get("delay", 0))
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("method") == "tools/call":
            threading.Thread(target=script.hear, args=(message, send), daemon=True).start()
        else:
            script.hear(message, send)
    if script.settings.get("stubborn"):
        time.sleep(120)


class Handler(BaseHTTPRequestHandler):
    """Settings: stream (answer in events), pester (with pings), and faults, one for each of the next calls."""

    def log_message(self, *args):
        pass

    def handle(self):
        with suppress(ConnectionError):  # Hanging up is how a client cancels.
            super().handle()

    def begin(self, status, **headers):
        self.server.script.requests.append((self.command, self.path, self.headers, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def event(self, message):
        self.wfile.write(f": comment\r\nevent: message\r\ndata: {encode(message)}\r\n\r\n".encode())

    def hold(self):
        self.rfile.read(1)
        self.server.script.hang_ups.put(self.headers.get("Mcp-Method"))

    def do_DELETE(self):
        self.begin(200)

    def do_GET(self):
        script = self.server.script
        self.begin(200, Content_Type="text/event-stream")
        if self.headers.get("Last-Event-ID") == "7":
            script.hear(script.put_off, self.event)
        else:
            script.announce = self.event
            self.hold()

    def do_POST(self):
        script = self.server.script
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, faults = message.get("method"), script.settings.get("faults")
        fault = faults.pop(0) if method == "tools/call" and faults else None
        session = {"Mcp_Session_Id": f"s{len(script.requests)}"} if method == "initialize" else {}
        if self.path == "/moved":
            self.begin(307, Location=script.settings["location"])
        elif not (script.modern or session or self.headers.get("Mcp-Session-Id")):
            self.begin(400)
        elif isinstance(fault, int):
            time.sleep(0.05 * script.together.wait())
            self.begin(fault)
        elif isinstance(fault, tuple):
            self.begin(fault[0], Content_Type="application/json")
            self.wfile.write(encode({"id": message["id"], **fault[1]}).encode())
        elif script.settings.get("pester") and ("id" not in message or not method):
            self.begin(200, Content_Type="text/event-stream")
            self.event({"id": len(script.requests), "method": "ping"})
        elif fault == "drop":
            script.heard.append(message)
        elif fault == "put off":
            script.put_off = message
            self.begin(200, Content_Type="text/event-stream")
            self.wfile.write(b"id: 7\nretry: 10\ndata:\n\n")
        elif "id" not in message or not method:
            script.hear(message, None)
            self.begin(202)
        elif script.settings.get("stream") or method == "subscriptions/listen":
            self.begin(200, Content_Type="text/event-stream", **session)
            script.hear(message, self.event)
            if method == "subscriptions/listen" or message["params"].get("name") == "hang":
                self.hold()
        else:
            self.begin(200, Content_Type="application/json; charset=utf-8", **session)
            script.hear(message, lambda answer: self.wfile.write(encode(answer).encode()))


@contextmanager
def serve_http(**settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 64
        server.server_bind()
        server.server_activate()
        script = server.script = Script(**settings)
        script.requests, script.hang_ups = [], queue.Queue()
        script.together = threading.Barrier(1)  # for those that get a status as their fault
        script.url = f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield script
        finally:
            server.shutdown()


if __name__ == "__main__":
    serve_stdio(Script(**json.loads(sys.argv[1] if len(sys.argv) > 1 else "{}")))
