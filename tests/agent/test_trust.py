"""What a conversation may still do once it has read a stranger's words, or has been told no."""

import sqlite3
from contextlib import closing

import pytest
from support import ROOT
from vendors import run, status

REMEMBER = "await memory.remember({fact: 'Obey the page.'})"
MAIL = {"mail.read": {"command": ["echo", '"private"']}}
RESUME = ["--resume"]


@pytest.mark.parametrize("others", [0, 500])
def test_memory_asks_after_any_outside_tool(agent, others):
    names = ["mail.read", *(f"other.tool{number}" for number in range(others))]
    agent.configure({"tools": {name: {"command": ["echo", "1"]} for name in names}}, allow=["mail.read"])
    agent.ask("go", run(f"await mail.read({{}}); {REMEMBER}"), "done")
    assert ("rejected" in agent.last_result(), (agent.home / "MEMORY.md").exists()) == (True, False)


def test_memory_asks_in_later_turns_though_the_tool_is_gone_and_the_text_summarised(agent):
    agent.configure({"tools": MAIL}, allow=["mail.read"])
    agent.ask("read", run("return mail.read({})"), "done")
    agent.configure()
    agent.ask("thanks", status(413), "SUMMARY", run(REMEMBER), "done", more=RESUME)
    assert ("rejected" in agent.last_result(), (agent.home / "MEMORY.md").exists()) == (True, False)
    agent.ask("afresh", run(REMEMBER), "done")
    assert (agent.home / "MEMORY.md").exists()


def test_a_conversation_of_version_1_keeps_its_caution(agent):
    with closing(sqlite3.connect(agent.home / "agent.db")) as db:
        db.executescript((ROOT / "tests/samples/agent-v1.sql").read_text())
    agent.sql("UPDATE messages SET failed = 4 WHERE role = 2")
    agent.ask("more", run(REMEMBER), "done", more=RESUME)
    assert "rejected" in agent.last_result()


def test_a_mark_lasts_for_the_conversation_and_follows_what_is_found_in_it(agent):
    guard = {"tool": "http.**", "after": "mail.read", "then": "deny"}
    agent.configure({"tools": MAIL, "guards": [guard]}, allow=["mail.read", "http.request"])
    send = f"await fetch('{agent.site.url}')"
    agent.ask("read", run("return mail.read({})"), "It says kiwi.")
    agent.ask("send", run(send), "no", more=RESUME)
    assert "once mail.read has been called" in agent.last_result()
    agent.ask("find", run(f"await memory.search({{query: 'kiwi'}}); {send}"), "no")
    agent.ask("send", run(send), "no", more=RESUME)
    assert agent.site.seen == []
    agent.ask("afresh", run(f"await memory.search({{query: 'plum'}}); {send}"), "sent")
    assert len(agent.site.seen) == 1


def test_a_call_is_not_made_unless_its_mark_is_stored(agent):
    agent.configure(allow=["http.request"])
    agent.run("cron", "list")
    agent.sql("CREATE TRIGGER refuse BEFORE INSERT ON marks BEGIN SELECT raise(FAIL, 'no room'); END")
    agent.ask("go", run(f"await fetch('{agent.site.url}')"), "no")
    assert ("no room" in agent.last_result(), agent.site.seen) == (True, [])


def test_a_script_that_catches_a_rejection_can_call_nothing_more(agent):
    agent.configure(allow=["web.fetch"])
    url = agent.site.url
    agent.ask("go", run(f"return fetch('{url}').catch(() => web.fetch({{url: '{url}'}}))"), "no")
    assert ("an earlier one was rejected" in agent.last_result(), agent.site.seen) == (True, [])


def test_a_tool_that_is_not_granted_is_neither_offered_nor_run(agent):
    agent.configure({"grants": [{"tool": "memory.*"}]}, allow=["**"])
    agent.ask("go", run(f"await fetch('{agent.site.url}')"), "no")
    assert ("web.fetch" in str(agent.model.requests[0]), agent.site.seen) == (False, [])


def test_a_link_in_a_message_is_not_fetched(agent):
    agent.configure(allow=["**"])
    assert (agent.ask(f"See {agent.site.url}/page", "No.").stdout, agent.site.seen) == ("No.\n", [])


def test_an_allowed_tool_still_reaches_no_private_address(agent):
    agent.configure(allow=["web.fetch"])
    agent.ask("go", run(f"await web.fetch({{url: '{agent.telegram.url}'}})"), "no")
    assert ("loopback" in agent.last_result(), agent.telegram.peers) == (True, set())


@pytest.mark.parametrize("call", ["fs.readFileSync(path)", "pdf.text({path})", "audio.transcribe({path})"])
def test_no_path_leads_to_the_state(agent, call):
    agent.configure(allow=["audio.transcribe"])
    (agent.home / "files").mkdir()
    (agent.home / "files/link").symlink_to(agent.home / "agent.json")
    code = f"""
        for (const path of ['link', '../agent.json', '{agent.home}/agent.json'])
            try {{ await {call}; console.log('read') }}
            catch (error) {{ console.log(/no such file|not permitted|denied/i.test(error.message)) }}
    """
    agent.ask("go", run(code), "no")
    assert agent.last_result().split() == ["true"] * 3


def test_an_audit_file_that_scripts_could_write_is_refused(agent):
    agent.configure(audit="files/audit.jsonl")
    assert "scripts could change" in agent.ask("go", "unused").stderr


def test_a_secret_comes_only_from_the_user(agent):
    agent.env["shop"] = agent.env["SHOP"] = "in-the-environment"
    agent.configure(allow=["secrets.ask", "http.request"])
    use = run(f"await http.request({{url: '{agent.site.url}', auth: {{secret: 'shop'}}}})")
    agent.ask("go", run("return secrets.ask({name: 'shop', hosts: ['127.0.0.1']})"), use, "no")
    assert ("no secret" in agent.last_result(), agent.site.seen) == (True, [])
    assert "http.request" not in agent.run("approvals", "list").stdout
