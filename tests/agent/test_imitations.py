"""What servers that only imitate Chat Completions really send."""

import json

import pytest
from vendors import events, raw, run, said

WHOLE = {"choices": [{"message": {"content": "hello"}}]}
LAST = json.dumps(said("hello", "stop"))


def under(kind, body):
    return raw(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n{body}")


def left_open(handler):
    handler.stream([said("hello", "stop"), "[DONE]"], ends=False)
    handler.rfile.read(1)


ANSWERS = {
    "plain for a stream": under("application/json", "\n \n" + json.dumps(WHOLE)),
    "plain called a stream": under("text/event-stream", json.dumps(WHOLE)),
    "a stream called text": under("text/plain", f"data: {LAST}\n\n"),
    "no last line break": under("text/event-stream", f"data:{LAST}"),
    "a list of events": under("application/json", f"[{LAST}]"),
    "no reason": events(said("hello"), "[DONE]"),
    "another reason": events(said("hello", "eos_token")),
    "no choice at first": events({"choices": [], "error": None}, said("hello", "STOP")),
    "repeated at the end": events(said("hel"), said("lo"), WHOLE),
    "parts": events(said([{"type": "thinking", "thinking": []}, {"type": "text", "text": "hello"}], "stop")),
    "reasoning in the text": events(said("<thi"), said("nk>hmm</think>\n\n"), said("hello", "stop")),
    "left open": left_open,
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_is_understood(agent, name):
    done = agent.ask("hi", ANSWERS[name])
    assert (done.stdout, done.stderr) == ("hello\n", "")


def piece(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}} | more


ONE, TWO = run("return 1")["arguments"], run("return 2")["arguments"]
CALLS = {
    "interleaved, from 1": [
        piece("", "run", index=1, id="a"),
        piece("", "run", index=2, id="b"),
        piece(ONE, index=1),
        piece(TWO, index=2),
    ],
    "one index": [
        piece(ONE, "run", index=0, id="a"),
        piece(TWO[:5], "run", index=0, id="b"),
        piece(TWO[5:], index=0),
    ],
    "one id": [piece(ONE, "run", index=0, id="a"), piece(TWO, "run", index=1, id="a")],
    "neither": [piece(ONE[:5], "run"), piece(ONE[5:], index=None), piece(json.loads(TWO), "run")],
    "all repeated": [piece(part, "run", id=name) for name, text in [("a", ONE), ("b", TWO)] for part in text],
}


@pytest.mark.parametrize("name", CALLS)
def test_the_pieces_of_calls_are_put_together(agent, name):
    deltas = [{"choices": [{"delta": {"tool_calls": [each]}}]} for each in CALLS[name]]
    assert agent.ask("go", events(*deltas, said("", "stop")), events(WHOLE)).stdout == "hello\n"
    assert [each["content"].strip() for each in agent.model.requests[1]["messages"][3:]] == ["1", "2"]


def test_code_that_is_only_thought_of_is_not_run(agent):
    agent.configure(tool_calls=False)
    assert agent.ask("hi", "<think>\n```sh\ntouch ran\n```\n</think>No.").stdout == "No.\n"


def test_a_word_that_stands_for_a_key_is_not_scrubbed(agent):
    agent.env["GROQ_API_KEY"] = "none"
    agent.ask("go", run("return 'none'"), "done")
    assert agent.last_result().strip() == "none"


def test_onboarding_takes_the_servers_own_model(agent):
    (agent.home / "agent.json").unlink()
    agent.model.pages["/openai/models"] = {"data": [{"id": "local.gguf"}]}
    assert "openai/local.gguf" in agent.run("onboard").stdout
