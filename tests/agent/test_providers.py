"""Each wire format, and all that can go wrong with one."""

import json
import time

import pytest
from vendors import KEY, SIGNATURE, run

PROVIDERS = ["openai", "anthropic", "gemini", "openrouter", "deepseek", "groq", "ollama"]


def status(code, message="no", **headers):
    return lambda handler: handler.send({"error": {"message": message}}, code, headers.items())


def events(*items):
    return lambda handler: handler.stream(items)


def said(text, reason=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": reason}]}


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_task_takes_two_calls_and_reasoning_goes_back(agent, provider, streams):
    agent.configure(model=f"{provider}/m", stream=streams)
    done = agent.ask("What is it?", run("return 6 * 7 + 'é'"), "It is 42é.")
    assert (done.stdout, done.stderr, done.returncode) == ("It is 42é.\n", "", 0)
    _, second = (json.dumps(request, ensure_ascii=False) for request in agent.model.requests)
    assert '"42é' in second
    assert '"thought"' in second
    assert (SIGNATURE in second) == (provider in ("anthropic", "gemini"))


def test_a_conversation_can_change_provider(agent):
    assert agent.ask("one", run("1"), "first").returncode == 0
    for provider in ["anthropic", "gemini", "deepseek", "anthropic"]:
        done = agent.ask("next", run("echo 2", language="sh"), "again", more=["--resume", "--model", f"{provider}/m"])
        assert (done.stdout, done.stderr) == ("again\n", "")
        assert "first" in json.dumps(agent.model.requests[0])


def test_retry_after_is_honoured(agent):
    start = time.monotonic()
    assert agent.ask("hi", status(429, **{"Retry-After": "2"}), status(529), "hello").stdout == "hello\n"
    assert time.monotonic() - start >= 2
    assert "status 429" in agent.ask("hi", status(429, **{"Retry-After": "3600"}), "hello").stderr


@pytest.mark.parametrize(
    "fault",
    [events(said("half an ans")), events(said("half"), {"error": {"message": "overloaded"}}), events("{not json"), ""],
    ids=["cut", "error", "noise", "empty"],
)
def test_a_spoilt_reply_is_tried_again(agent, fault):
    assert agent.ask("hi", fault, "whole").stdout == "whole\n"


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([status(400, "bad model")], "bad model"),
        ([status(503, **{"retry-after-ms": "1"})] * 4, "status 503"),
        ([events(said("half", "length"))], "cut off"),
        ([events(said("", "content_filter"))], "content_filter"),
    ],
)
def test_an_error_is_no_answer_and_loses_no_message(agent, replies, message):
    done = agent.ask("keep this", *replies, "unused")
    assert (done.stdout, done.returncode, agent.model.replies) == ("", 1, ["unused"])
    assert message in done.stderr
    agent.ask("again", "fine", more=["--resume"])
    assert [each["content"] for each in agent.model.requests[0]["messages"][1:]] == ["keep this", "again"]


def test_a_bad_key_is_named_and_not_shown(agent):
    agent.env["OPENAI_API_KEY"] = "sk-wrong-key"
    for done in (agent.ask("hi", "unused"), agent.run("status")):
        assert done.returncode == 1
        assert "check OPENAI_API_KEY" in done.stdout + done.stderr
        assert "sk-wrong-key" not in done.stdout + done.stderr


def test_a_key_may_be_stored(agent):
    del agent.env["OPENAI_API_KEY"]
    agent.run("secret", "set", "openai", input="sk-wrong-key")
    assert "401" in agent.ask("hi", "hello").stderr
    agent.run("secret", "set", "openai", input=KEY)
    assert agent.ask("hi", "hello").stdout == "hello\n"


def test_a_model_without_tool_calls_writes_fences(agent):
    refusal = status(400, "small does not support tools")
    assert agent.ask("add", refusal, "So:\n```js\nreturn 40 + 2\n```\nIt is 7.", "42 it is").stdout == "42 it is\n"
    assert "42" in agent.last_result()
    assert "It is 7" not in json.dumps(agent.model.requests[-1])
    assert agent.ask("show", "```text\nrm x\n```").stdout == "```text\nrm x\n```\n"
    assert "tools" not in agent.model.requests[0]


def test_options_replace_ours(agent):
    agent.configure(options={"temperature": 0, "max_tokens": 5, "stream_options": None})
    agent.ask("hi", "hello")
    request = agent.model.requests[0]
    assert (request["temperature"], request["max_tokens"], "stream_options" in request) == (0, 5, False)
