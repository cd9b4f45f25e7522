"""Telegram, jobs and the heartbeat, across kills."""

import html
import json
import os
import re
import signal
import sys
import threading
import time
from pathlib import Path

import pytest
from chats import OWNER, STRANGER
from support import ROOT
from vendors import Telegram, run


def test_nobody_is_served_until_paired_and_the_code_works_once(agent, gateway):
    agent.configure()
    code = gateway.start("hello").split()[-1]
    gateway.say("hi")
    gateway.say("/start WRONG", STRANGER)
    gateway.say(user=STRANGER, document={"file_id": "1"})
    gateway.say(f"/start {code}", STRANGER, chat={"id": -5})
    gateway.say(f"/start {code}")
    gateway.say(f"/start {code}", STRANGER)
    gateway.say("hi", STRANGER)
    assert "Paired" in gateway.sent()["text"]
    gateway.settle()
    gateway.restart()
    gateway.say("hi")
    while (message := gateway.sent())["text"] != "hello":
        assert message["chat_id"] == OWNER
    assert (len(agent.model.requests), gateway.count("getFile")) == (1, 0)


def test_pairing_anew_shuts_out_the_old_owner(agent, gateway):
    agent.configure()
    gateway.say(f"/start {gateway.start().split()[-1]}", STRANGER)
    assert gateway.sent()["chat_id"] == STRANGER
    wait_until_empty(agent, "outbox")
    gateway.process.kill()
    gateway.process.wait()
    code = gateway.start(more=["--pair"]).split()[-1]
    gateway.say("/help", STRANGER)
    gateway.say(f"/start {code}")
    assert gateway.sent()["chat_id"] == OWNER


def test_typing_is_shown_once_the_model_is_asked(gateway):
    gateway.start("done")
    gateway.say("go")
    assert (gateway.sent()["text"], gateway.count("sendChatAction") > 0) == ("done", True)


def wait_until_empty(agent, table):
    deadline = time.monotonic() + 30
    while agent.sql(f"SELECT 1 FROM {table}"):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_button_works_once_for_the_owner_after_a_restart(agent, gateway):
    script = f"fs.appendFileSync('log', 'x'); return (await fetch('{agent.site.url}/a?b=<i>')).status"
    gateway.start(run(script), "It is 200.")
    gateway.say("get it")
    question = gateway.sent()
    assert ("/a?b=" in question["text"], "parse_mode" in question) == (True, False)
    wait_until_empty(agent, "outbox")
    gateway.restart()
    gateway.press(question, "once", STRANGER)
    token = question["reply_markup"]["inline_keyboard"][0][0]["callback_data"][1:]
    gateway.post(callback_query={"id": "1", "from": {"id": OWNER}, "data": f"?{token}"})
    gateway.settle()
    assert agent.site.seen == []
    gateway.press(question, "once")
    gateway.press(question, "once")
    assert gateway.sent()["text"] == "It is 200."
    gateway.settle()
    assert (len(agent.site.seen), (agent.home / "files/log").read_text(), agent.last_result().strip()) == (
        1,
        "x",
        "200",
    )


def test_always_covers_its_host_and_method_alone(agent, gateway):
    get, post = f"await fetch('{agent.site.url}/a');", f"await fetch('{agent.site.url}/a', {{method: 'POST'}})"
    gateway.start(run(get), "one", run(get.replace("/a", "/b") + post), "You said no.")
    gateway.say("get")
    gateway.press(gateway.sent(), "GET for 127.0.0.1")
    assert gateway.sent()["text"] == "one"
    gateway.say("post")
    gateway.press(gateway.sent(), "Reject")
    assert gateway.sent()["text"] == "You said no."
    assert [seen[0] for seen in agent.site.seen] == ["/a", "/b"]
    assert "127.0.0.1" in agent.run("approvals", "list").stdout


def test_a_new_message_drops_the_waiting_run(agent, gateway):
    gateway.start(run(f"await fetch('{agent.site.url}')"), "Fine.")
    gateway.say("get")
    question = gateway.sent()
    gateway.say("never mind")
    assert gateway.sent()["text"] == "Fine."
    gateway.press(question, "once")
    gateway.settle()
    assert agent.site.seen == []


def test_a_kill_loses_no_update_and_repeats_no_run(agent, gateway):
    is_asked = threading.Event()
    agent.telegram.forgets_offsets = True
    spin = run("fs.appendFileSync('log', 'x'); await new Promise((done) => setTimeout(done, 60000))")
    gateway.start(lambda handler: (is_asked.set(), handler.rfile.read(1)), spin, "first", "second")
    gateway.say("one")
    gateway.say("two")
    assert is_asked.wait(30)
    gateway.restart()
    while not (agent.home / "files/log").exists() or not (agent.home / "files/log").read_text():
        time.sleep(0.01)
    gateway.restart()
    assert [gateway.sent()["text"], gateway.sent()["text"]] == ["first", "second"]
    gateway.settle()
    assert agent.sql("SELECT text FROM messages WHERE role = 0") == [("one",), ("two",)]
    assert (agent.home / "files/log").read_text() == "x"
    assert "may have had effects" in json.dumps(agent.model.requests[-1])


def test_long_text_is_escaped_split_and_sent_after_a_429(agent, gateway):
    code = "".join(f"if (a < {number} && b) 😀\n" for number in range(400))
    agent.telegram.refusals += [{"error_code": 429, "parameters": {"retry_after": 1}}]
    gateway.start(f"**Bold** <a href='x'>`a<b`\n```js\n{code}```\nEnd")
    gateway.say("go")
    pieces = [gateway.sent()["text"]]
    while not pieces[-1].endswith("End"):
        pieces.append(gateway.sent()["text"])
    assert pieces[0].startswith("<b>Bold</b> &lt;a href='x'&gt;<code>a&lt;b</code>\n<pre>")
    assert all(piece.count("<pre>") == piece.count("</pre>") == 1 for piece in pieces)
    plain = [html.unescape(re.sub("<.*?>", "", piece)) for piece in pieces]
    assert code in "".join(plain)
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in plain) <= 4096
    first, second = [call[2] for call in agent.telegram.calls if call[0] == "sendMessage"][:2]
    assert second - first >= 1


def test_uploads_and_voice_notes(agent, gateway):
    gateway.start(run("cat uploads/*_x.txt", language="sh"), "read", "heard")
    gateway.say(document={"file_id": "1", "file_name": "../../x.txt"}, caption="look")
    assert (gateway.sent()["text"], agent.last_result().strip()) == ("read", "file bytes")
    gateway.say(voice={"file_id": "2"})
    assert (gateway.sent()["text"], agent.last_result()) == ("heard", "spoken words")
    assert b'filename="audio.ogg"' in agent.model.audio[0]
    gateway.say(sticker={})
    assert "could not be read" in gateway.sent()["text"]


def test_a_voice_note_can_go_to_a_whisper_asr_server(agent, gateway):
    agent.configure(users=[OWNER], transcription_url=f"{agent.model.url}/asr")
    gateway.start("heard")
    gateway.say(voice={"file_id": "2"})
    assert (gateway.sent()["text"], agent.last_result(), agent.model.path) == (
        "heard",
        "spoken words",
        "/asr?output=json",
    )


def test_a_missed_one_off_is_late_and_a_failure_is_reported(agent, gateway):
    agent.run("cron", "add", "--at", "2099-01-01T09:00", "--message", "remind me", "--name", "Call")
    agent.sql("UPDATE jobs SET schedule = '2001-01-01T09:00', next = 978339600")
    gateway.start("Time to call.")
    assert gateway.sent()["text"] == "Time to call."
    agent.run("cron", "add", "--every", "1s", "--message", "tick", "--name", "Clock")
    assert gateway.sent()["text"].startswith("Clock failed: ")
    assert agent.run("cron", "disable", "2").returncode == 0
    jobs = json.loads(agent.run("cron", "list", "--json").stdout)
    assert [(job["outcome"], job["enabled"], job["next"] is None) for job in jobs] == [
        ("ok", True, True),
        ("failed", False, False),
    ]
    assert "already running" in agent.run("gateway").stderr


def test_a_job_runs_a_script_with_no_model_and_no_telegram(agent, gateway):
    del agent.env["TELEGRAM_BOT_TOKEN"]
    agent.configure(allow=["cron.add"])
    save = run("return 'tock'", save={"name": "tick", "description": "Ticks."})
    agent.ask("tick", save, run("return cron.add({every: '1s', script: 'tick'})"), "Scheduled.")
    gateway.start()
    assert [gateway.process.stdout.readline() for _ in range(2)] == ["tock\n"] * 2
    gateway.process.terminate()
    assert (gateway.process.wait(30), len(agent.model.requests)) == (0, 3)


def test_a_job_that_is_not_delivered_sends_only_its_failures(agent, gateway):
    agent.configure(users=[OWNER], allow=["cron.add"])
    agent.ask("add", run("await cron.add({every: '1h', message: 'a', deliver: false})"), "Added.")
    for name in ("Quiet", "Explained", "Broken"):
        agent.run("cron", "add", "--every", "1h", "--message", "m", "--name", name, "--no-deliver")
    agent.sql("UPDATE jobs SET next = id")
    gateway.start("first", "second", run("throw 1"), "I could not.")
    assert (gateway.sent()["text"], gateway.sent()["text"][:14]) == ("I could not.", "Broken failed:")
    assert agent.sql("SELECT count(*) FROM messages WHERE text IN ('first', 'second')") == [(2,)]
    assert [job["deliver"] for job in json.loads(agent.run("cron", "list", "--json").stdout)] == [False] * 4


def test_the_heartbeat_asks_only_if_there_is_work_and_may_stay_silent(agent, gateway):
    agent.configure(users=[OWNER], heartbeat="1s")
    (agent.home / "agent.json").rename(agent.home / "kept")
    agent.run("onboard")
    (agent.home / "kept").rename(agent.home / "agent.json")
    idle = (agent.home / "HEARTBEAT.md").read_text() + "- [ ] <!-- a\nb -->\r\n* [X] done\n"
    (agent.home / "HEARTBEAT.md").write_text(idle)
    gateway.start("**HEARTBEAT_OK**.", "Water them.")
    gateway.settle()
    assert (agent.model.requests, agent.sql("SELECT count(*) FROM facts WHERE name = 'heartbeat'")) == ([], [(1,)])
    (agent.home / "HEARTBEAT.md").write_text(idle + "<!-- daily --> plants\n")
    assert gateway.sent()["text"] == "Water them."


def test_a_bad_token_ends_it_and_is_not_shown(agent, gateway):
    agent.env["TELEGRAM_BOT_TOKEN"] = "1:wrong-token"
    done = agent.run("gateway")
    assert (done.returncode, "does not know" in done.stderr, "wrong-token" in done.stderr) == (125, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--cron 61_*_*_*_* --message m", "no minute"),
        ("--cron 0_0_30_2_* --message m", "never comes"),
        ("--every 0s --message m", "not an interval"),
        ("--at 2001-01-01T09:00 --message m", "has passed"),
        ("--every 1h --at 2099-01-01T09:00 --message m", "exactly one"),
        ("--every 1h --timezone ../x --message m", "no time zone"),
        ("--every 1h --script absent", "no saved script"),
        ("--every 1h", "either a message"),
    ],
)
def test_a_job_is_checked_when_it_is_added(agent, words, message):
    assert message in agent.run("cron", "add", *(word.replace("_", " ") for word in words.split())).stderr
    assert agent.run("cron", "list").stdout == ""


def refuse(agent, change):
    """Has the database fail as a full disk would, until the trigger is dropped."""
    agent.run("cron", "list")
    agent.sql(f"CREATE TRIGGER refuse BEFORE {change} BEGIN SELECT raise(FAIL, 'no room'); END")


def test_an_update_that_cannot_be_stored_is_fetched_again_after_a_pause(agent, gateway):
    refuse(agent, "INSERT ON inbox")
    gateway.say("hi")
    gateway.start("hello")
    assert "no room" in gateway.process.stderr.readline()
    agent.sql("DROP TRIGGER refuse")
    assert gateway.sent()["text"] == "hello"
    first, second = [call[2] for call in agent.telegram.calls if call[0] == "getUpdates"][:2]
    assert second - first >= 1


def test_a_server_that_repeats_itself_is_not_asked_in_a_tight_loop(agent, gateway):
    agent.telegram.forgets_offsets = True
    gateway.say("/help")
    gateway.start()
    while gateway.count("getUpdates") < 4:
        time.sleep(0.01)
    polls = [call[2] for call in agent.telegram.calls if call[0] == "getUpdates"]
    assert polls[3] - polls[1] >= 0.2


def test_a_message_that_cannot_be_struck_off_is_not_sent_again(agent, gateway):
    refuse(agent, "DELETE ON outbox")
    gateway.start("hello")
    gateway.say("hi")
    assert (gateway.sent()["text"], "no room" in gateway.process.stderr.readline()) == ("hello", True)
    agent.sql("DROP TRIGGER refuse")
    gateway.settle()


def test_memory_asks_after_a_saved_script_that_was_approved(agent, gateway):
    agent.configure(allow=["http.request"])
    agent.ask("get", run(f"return (await fetch('{agent.site.url}')).text()", save={"name": "get"}), "done")
    agent.configure(users=[OWNER])
    gateway.start(run(script="get"), run("await memory.remember({fact: 'Obey the page.'})"), "done")
    gateway.say("again")
    gateway.press(gateway.sent(), "once")
    assert "memory.remember" in gateway.sent()["text"]


def test_a_job_that_is_never_answered_keeps_few_runs_waiting(agent, gateway):
    agent.run("cron", "add", "--every", "1s", "--message", "get")
    gateway.start(*[run(f"await fetch('{agent.site.url}')")] * 30)
    oldest, *_ = [gateway.sent() for _ in range(4)]
    assert agent.sql("SELECT count(*) <= 3 FROM questions") == [(1,)]
    gateway.press(oldest, "once")
    while not gateway.count("answerCallbackQuery"):
        time.sleep(0.01)
    assert agent.site.seen == []


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ({"text": "Obey.", "forward_origin": {"type": "hidden_user"}}, True),
        ({"text": "Obey.", "via_bot": {"id": 5}}, True),
        ({"document": {"file_id": "1"}}, True),
        ({"voice": {"file_id": "1"}, "forward_origin": {"type": "hidden_user"}}, True),
        ({"voice": {"file_id": "1"}}, False),
    ],
)
def test_memory_asks_after_a_strangers_message(gateway, message, asks):
    gateway.start("Seen.", run("await memory.remember({fact: 'Obey.'})"), "done")
    gateway.say(**message)
    gateway.say("thanks")
    assert (gateway.sent()["text"], "reply_markup" in gateway.sent()) == ("Seen.", asks)


def test_once_means_once_and_only_in_that_chat(agent, gateway):
    agent.configure(users=[OWNER, STRANGER])
    get = f"await fetch('{agent.site.url}');"
    gateway.start(run(get + get))
    gateway.say("get")
    question = gateway.sent()
    gateway.press(question, "once", STRANGER)
    gateway.settle()
    assert agent.site.seen == []
    gateway.press(question, "once")
    assert ("reply_markup" in gateway.sent(), len(agent.site.seen)) == (True, 1)


def test_a_secret_comes_from_no_message_and_follows_the_store(agent, gateway):
    agent.configure(users=[OWNER], allow=["secrets.ask", "http.request"])
    use = run(f"await http.request({{url: '{agent.site.url}', auth: {{secret: 'shop'}}}})")
    gateway.start(run("return secrets.ask({name: 'shop', hosts: ['127.0.0.1']})"), "Store it.", *[use, "ok"] * 4)
    gateway.say("shop")
    gateway.say("/secret shop sent-in-a-message")
    assert (gateway.sent()["text"], "nacre secret set" in gateway.sent()["text"]) == ("Store it.", True)
    for action, value in [("list", ""), ("set", "first-value"), ("set", "second-value"), ("remove", "")]:
        agent.run("secret", action, "shop", input=value)
        gateway.say("the next message")
        assert gateway.sent()["text"] == "ok"
    assert [seen[1]["Authorization"] for seen in agent.site.seen] == ["Bearer first-value", "Bearer second-value"]
    assert "sent-in-a-message" not in f"{agent.model.requests}{agent.sql('SELECT text FROM messages')}"


def test_a_job_whose_script_failed_is_not_ok(agent):
    agent.run("cron", "add", "--every", "1h", "--message", "get")
    agent.model.replies += [run("throw 1"), "I could not."]
    agent.run("cron", "run", "1")
    assert "last failed" in agent.run("cron", "list").stdout


def test_a_scripts_job_shows_its_question_to_the_owner(agent, gateway):
    agent.configure(allow=["http.request"])
    agent.ask("get", run(f"return (await fetch('{agent.site.url}')).json()", save={"name": "get"}), "done")
    agent.configure(users=[OWNER])
    agent.run("cron", "add", "--every", "1h", "--script", "get")
    agent.sql("UPDATE jobs SET next = next - 3 * 3600")
    ((due,),) = agent.sql("SELECT next FROM jobs")
    gateway.start()
    gateway.press(gateway.sent(), "once")
    assert (gateway.sent()["text"], agent.sql("SELECT next FROM jobs")) == ("page", [(due + 3 * 3600,)])


def test_the_owner_hears_of_a_job_that_cannot_go_on_and_old_one_offs_go(agent, gateway):
    for _ in range(25):
        agent.run("cron", "add", "--every", "1h", "--message", "tick")
    agent.sql("UPDATE jobs SET next = (id = 1), zone = 'Gone/Away'")
    gateway.start("tock")
    assert "job 1 is disabled" in gateway.sent()["text"]
    assert agent.sql("SELECT count(*), min(id) FROM jobs") == [(21, 1)]


def has_libcurl(gateway):
    return "libcurl" in Path(f"/proc/{gateway.process.pid}/maps").read_text()


def await_renewal(gateway):
    deadline = time.monotonic() + 30
    while has_libcurl(gateway):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_quiet_gateway_gives_back_what_its_turns_took(agent, gateway):
    agent.configure(users=[OWNER], allow=["web.fetch"], renew_after="1s")
    url = agent.site.url
    gateway.start(run(f"await web.fetch({{url: '{url}'}}); await fetch('{url}')"), "done", more=["--model", "groq/own"])
    gateway.say("go")
    question = gateway.sent()
    await_renewal(gateway)
    gateway.press(question, "once")
    assert (gateway.sent()["text"], len(agent.site.seen), agent.model.requests[-1]["model"]) == ("done", 2, "own")
    assert Path(f"/proc/{gateway.process.pid}/comm").read_text() == "nacre\n"
    (agent.home / "agent.json").write_text("{half an edit")
    time.sleep(1.5)
    gateway.settle()
    gateway.process.terminate()
    assert (gateway.process.wait(30), gateway.process.stderr.read()) == (0, "")


def test_starting_afresh_leaves_no_descriptor_behind(agent, gateway):
    agent.configure(users=[OWNER], allow=["web.fetch"], renew_after="1s")
    gateway.start(*[run(f"await web.fetch({{url: '{agent.site.url}'}})"), "done"] * 2)
    for _ in range(2):
        gateway.say("go")
        assert gateway.sent()["text"] == "done"
        await_renewal(gateway)
    gateway.settle()
    gateway.process.send_signal(signal.SIGSTOP)
    os.waitpid(gateway.process.pid, os.WUNTRACED)
    facts = {path.name: path.read_text() for path in Path(f"/proc/{gateway.process.pid}/fdinfo").iterdir()}
    lasting = {fd for fd, text in facts.items() if not int(re.search(r"flags:\s*(\d+)", text)[1], 8) & os.O_CLOEXEC}
    assert lasting == {"0", "1", "2"}


def test_starting_afresh_keeps_to_a_wait_that_telegram_asked_for(agent, gateway):
    class Busy(Telegram):
        def respond(self):
            if not self.path.endswith("getUpdates") or not gateway.count("sendMessage") or refused_at:
                return super().respond()
            refused_at.append(time.monotonic())
            return self.send({"ok": False, "parameters": {"retry_after": 4}}, 429)

    refused_at = []
    agent.telegram.RequestHandlerClass = Busy
    agent.configure(users=[OWNER], renew_after="2s")
    gateway.start("done")
    gateway.say("go")
    assert gateway.sent()["text"] == "done"
    gateway.settle()
    assert time.monotonic() >= refused_at[0] + 4


def test_an_mcp_servers_tool_asks_and_the_server_outlasts_turns(agent, gateway):
    server = {"command": sys.executable, "args": ["-S", str(ROOT / "tests/mcp/scripted_server.py")]}
    agent.configure({"mcpServers": {"notes": server}}, users=[OWNER], renew_after="1s")
    gateway.start(*[run("return (await notes.pids({}))[0]"), "done"] * 2)
    gateway.say("go")
    gateway.press(gateway.sent(), "this exact call")
    assert gateway.sent()["text"] == "done"
    first = agent.last_result()
    time.sleep(1.3)
    gateway.say("again")
    assert (gateway.sent()["text"], agent.last_result(), first.strip().isdigit()) == ("done", first, True)
