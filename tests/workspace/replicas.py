"""Real servers that share a store, and a look into that."""

import hashlib
import json
from pathlib import Path

from serve.served import ACCEPTED, Server

ASK = [{"tool": "pay", "then": "ask"}]


class Fleet:
    def __init__(self, folder, place):
        self.folder, self.place, self.servers = folder, place, []

    def start(self, *options, **config):
        self.servers.append(Server(self.folder, "--workspace", self.place.url, *options, **config))
        return self.servers[-1]

    def pair(self, *options, **config):
        return self.start(*options, **config), self.start(*options, **config)

    def kill(self, server):
        self.servers.remove(server)
        server.process.kill()
        server.process.wait()
        server.process.stderr.close()

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.stop()

    def stop(self):
        while self.servers:
            self.servers.pop().stop()

    @property
    def payments(self):
        return (self.folder / "payments").read_text().count("amount")

    def path(self, name, tenant="acme"):
        """Only for a store that is a folder."""
        return Path(self.place.url, "tenants", tenant, "server", name)


def sh(server, token, script, session=None):
    return server.run(token, script, session, language="sh")


def failure(reply):
    assert reply.json["result"]["isError"], reply.text
    return reply.text


def answer_to(reply, answer=ACCEPTED):
    asked = reply.json["result"]
    assert asked["resultType"] == "input_required", asked
    return {"requestState": asked["requestState"], "inputResponses": {"approval": answer}}


def seal(value):
    line = json.dumps(value, separators=(",", ":")).encode()
    return line + b"\n" + hashlib.sha256(line).hexdigest().encode() + b"\n"


def unseal(path):
    return json.loads(path.read_bytes().split(b"\n", 1)[0])
