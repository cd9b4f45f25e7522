"""Setting up, and chatting in a pty."""

import fcntl
import json
import os
import pty
import select
import termios
import time

import pytest
from vendors import KEY, run


class Terminal:
    def __init__(self, agent):
        self.ours, theirs = pty.openpty()
        self.shown = self.unread = b""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        self.process = agent.start(
            "agent", **streams, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY)
        )
        os.close(theirs)

    def expect(self, text):
        deadline = time.monotonic() + 30
        while text.encode() not in self.unread:
            assert select.select([self.ours], [], [], max(deadline - time.monotonic(), 0))[0], self.shown
            piece = os.read(self.ours, 4096)
            self.shown, self.unread = self.shown + piece, self.unread + piece
        self.unread = self.unread.partition(text.encode())[2]

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self.ours, keys.encode())


@pytest.fixture
def terminal(agent):
    terminal = Terminal(agent)
    yield terminal
    os.close(terminal.ours)


def test_a_chat_streams_asks_and_can_be_stopped(agent, terminal):
    agent.model.replies[:] = [
        run(f"return (await fetch('{agent.site.url}')).status"),
        "Got \x1b[2Jit.",
        run("for (;;);"),
        "on",
        "anew",
    ]
    terminal.answer("> ", "fetcj\x7fh\r")
    terminal.expect("running js")
    terminal.answer("Allow it?", "y\n")
    terminal.expect("it.")
    terminal.answer("> ", "spin\r")
    terminal.answer("for (;;);", "\x03")
    terminal.expect("stopped")
    terminal.answer("> ", "go\r")
    terminal.expect("on\r\n")
    terminal.answer("> ", "/new\r")
    terminal.expect("new conversation")
    terminal.answer("> ", "hi\r")
    terminal.expect("anew")
    terminal.answer("> ", "\x04")
    assert (terminal.process.wait(30), len(agent.site.seen), b"\x1b[2J" in terminal.shown) == (0, 1, False)
    assert agent.model.requests[-2]["messages"][1]["content"] == "fetch"
    assert len(agent.model.requests[-1]["messages"]) == 2


def test_a_secret_is_typed_where_the_model_never_sees_it(agent, terminal):
    ask, use = (
        "return secrets.ask({name: 'shop', hosts: ['127.0.0.1']})",
        f"await http.request({{url: '{agent.site.url}', auth: {{secret: 'shop'}}}})",
    )
    agent.site.page = b'"typed-in-secret"'
    agent.model.replies[:] = [run(ask), run(use), run(ask.replace("127.0.0.1", "localhost")), "Done."]
    terminal.answer("> ", "go\r")
    terminal.answer("Allow it?", "y\n")
    terminal.answer("Value of shop: ", "typed-in-secret\r")
    terminal.answer("Allow it?", "y\n")
    terminal.answer("Allow it?", "y\n")
    terminal.expect("Done.")
    assert agent.site.seen[0][1]["Authorization"] == "Bearer typed-in-secret"
    assert "typed-in-secret" not in f"{agent.model.requests}{terminal.shown}"
    assert "is taken" in agent.last_result()


def test_onboarding_finds_keys_and_copies_none(agent):
    (agent.home / "agent.json").unlink()
    done = agent.run("onboard")
    written = (agent.home / "agent.json").read_text()
    assert "ollama/small:1b" in done.stdout
    assert (json.loads(written)["model"].split("/")[0], KEY in written) == ("anthropic", False)
    assert agent.run("status").returncode == 0
    assert "Kept" in agent.run("onboard").stdout


def test_a_key_and_a_model_are_enough(agent):
    (agent.home / "agent.json").unlink()
    assert "nacre onboard" in agent.ask("hi", "hello").stderr
    assert agent.ask("hi", "hello", more=["--model", "groq/a/b"]).stdout == "hello\n"
    assert agent.model.requests[0]["model"] == "a/b"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modle": "a/b"}, 'did you mean "model"'),
        ({"model": "opnai/m"}, 'did you mean "openai"'),
        ({"timezone": "Mars/Base"}, "no time zone"),
        ({"allow": ["web.fetch on a.com"]}, "TOOL for HOST"),
        ({"allow": [{"tool": "a", "where": {"b": {"equals": 1}}}]}, "equals"),
        ({"heartbeat": "often"}, "not an interval"),
        ({"telegram": {"users": ["someone"]}}, "a user's number"),
        ({"clean_up": {"script": "30d"}}, 'did you mean "scripts"'),
        ({"clean_up": {"jobs": "0d"}}, "not an interval"),
        ({"transcription_url": "http://localhost/asr", "transcription_model": "groq/m"}, "either this"),
        ({"version": 2}, "later version"),
    ],
)
def test_a_mistake_in_the_settings_is_named(agent, settings, message):
    agent.configure(**settings)
    assert message in agent.ask("hi", "unused").stderr


def test_without_a_home_of_its_own_it_uses_the_xdg_folders_privately(agent, tmp_path):
    del agent.env["NACRE_HOME"]
    agent.env |= {"HOME": str(tmp_path / "user"), "XDG_CONFIG_HOME": str(tmp_path / "user/settings")}
    agent.run("onboard", umask=0)
    assert agent.ask("hi", "hello").stdout == "hello\n"
    made = {str(path.relative_to(tmp_path)): path.stat().st_mode & 0o077 for path in (tmp_path / "user").rglob("*")}
    assert {"user/settings/nacre/agent.json", "user/.local/state/nacre/agent.db"} <= set(made)
    assert not any(made.values())


def test_a_kill_loses_no_message_and_the_conversation_goes_on(agent, terminal):
    agent.model.replies[:] = [run("await memory.remember({fact: 'kept'}); await cron.list(); for (;;);")]
    terminal.answer("> ", "spin\r")
    terminal.expect("calling cron.list")
    terminal.process.kill()
    terminal.process.wait()
    assert agent.ask("and?", "fine", more=["--resume"]).stdout == "fine\n"
    assert [word in json.dumps(agent.model.requests) for word in ("- kept", '"spin"', "had effects")] == [True] * 3
