"""An agent with a home of its own, whose every address is a server on loopback."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
import vendors
from chats import Gateway
from support import NACRE


class Agent:
    def __init__(self, home, model, site, telegram):
        self.home, self.model, self.site, self.telegram = home, model, site, telegram
        self.processes, self.command = [], [NACRE]
        self.env = {"PATH": os.defpath, "NACRE_HOME": str(home), "TZ": "UTC", "TERM": "xterm", "OLLAMA_HOST": model.url}
        for name in ("OPENAI", "OPENROUTER", "DEEPSEEK", "GROQ", "ANTHROPIC", "GEMINI"):
            path = "" if name in ("ANTHROPIC", "GEMINI") else f"/{name.lower()}"
            self.env |= {f"{name}_BASE_URL": model.url + path, f"{name}_API_KEY": vendors.KEY}
        home.mkdir()
        self.configure()

    def configure(self, config=None, users=(), **settings):
        allowed = [f"{host}:{self.site.server_address[1]}" for host in ("127.0.0.1", "localhost")]
        (self.home / "nacre.json").write_text(json.dumps({"http": {"allow": allowed}} | (config or {})))
        usual = {"model": "openai/m", "config": "nacre.json", "telegram": {"url": self.telegram.url, "users": users}}
        (self.home / "agent.json").write_text(json.dumps(usual | settings))

    def run(self, *words, **options):
        options = {"input": "", "capture_output": True, "text": True, "timeout": 60} | options
        return subprocess.run([*self.command, *words], env=self.env, check=False, **options)

    def start(self, *words, **options):
        self.processes.append(subprocess.Popen([*self.command, *words], env=self.env, **options))
        return self.processes[-1]

    def ask(self, text, *replies, more=()):
        self.model.replies[:], self.model.requests[:] = replies, []
        return self.run("agent", "-m", text, *more)

    def last_result(self):
        return self.model.requests[-1]["messages"][-1]["content"]

    def sql(self, statement):
        with closing(sqlite3.connect(self.home / "agent.db", timeout=30)) as db, db:
            return db.execute(statement).fetchall()


@pytest.fixture
def agent(tmp_path):
    servers = [vendors.start_provider(), vendors.start(vendors.Site, seen=[], page=b'"page"'), vendors.start_telegram()]
    agent = Agent(tmp_path / "home", *servers)
    yield agent
    for process in agent.processes:
        process.kill()
        process.communicate()
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def gateway(agent):
    return Gateway(agent)
