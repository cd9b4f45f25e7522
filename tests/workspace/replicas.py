"""Real servers that share a store, and a look into that."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import signal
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

    @contextlib.contextmanager
    def frozen(self, server):
        """Only for a store that is a folder. The server is never stopped while it has one of the locks."""
        with contextlib.ExitStack() as locks:
            for path in Path(self.place.url).rglob(".lock"):
                fcntl.flock(locks.enter_context(path.open()), fcntl.LOCK_EX)
            server.process.send_signal(signal.SIGSTOP)
            os.waitpid(server.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            server.process.send_signal(signal.SIGCONT)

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


def age(path):
    """Make all in a roster or a book expire, so that no test has to race with a short life."""
    path.write_bytes(seal(json.loads(re.sub(r'("(expires|\w*until_ms)": )\d+', r"\g<1>1", json.dumps(unseal(path))))))
