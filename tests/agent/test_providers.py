"""Each wire format, and all that can go wrong with one."""

import json
import time

import pytest
from vendors import KEY, SIGNATURE, events, raw, run, said, status

PROVIDERS = ["openai", "anthropic", "gemini", "openrouter", "deepseek", "groq", "ollama"]


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_task_takes_two_calls_and_reasoning_goes_back(agent, provider, streams):
    agent.configure(model=f"{provider}/m", stream=streams)
    done = agent.ask("What is it?", run("return 6 * 7 + 'é'"), "It is 42é.")
    assert (done.stdout, done.stderr, done.returncode) == ("It is 42é.\n", "", 0)
    _, second = (json.dumps(request, ensure_ascii=False) for request in agent.model.requests)
    assert '"42é' in second
    assert ('"thought"' in second) == (provider != "groq")
    assert (SIGNATURE in second) == (provider in ("anthropic", "gemini"))


def test_a_conversation_can_change_provider(agent):
    assert agent.ask("one", run("1"), "first").returncode == 0
    agent.sql("UPDATE messages SET calls = replace(calls, 'call.2', 'toolu_5')")  # which Anthropic will use too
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
    [
        events(said("half an ans")),
        events(said("half"), {"error": {"message": "overloaded"}}),
        events("{not json"),
        "",
        lambda handler: (handler.stream([said("half")], ends=False), raw("")(handler)),
    ],
    ids=["cut", "error", "noise", "empty", "broken"],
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


@pytest.mark.parametrize(
    ("provider", "fault"),
    [
        ("gemini", status(429, {"details": [{"@type": "Help"}, {"@type": "RetryInfo", "retryDelay": "1.2s"}]})),
        ("openrouter", status(402, **{"Retry-After": "1.2"})),
    ],
)
def test_a_wait_is_honoured_however_it_is_asked_for(agent, provider, fault):
    start = time.monotonic()
    assert agent.ask("hi", fault, "hello", more=["--model", f"{provider}/m"]).stdout == "hello\n"
    assert time.monotonic() - start >= 1.2


@pytest.mark.parametrize(
    ("provider", "fault"),
    [
        ("groq", status(400, {"message": "Failed to call a function.", "code": "tool_use_failed"})),
        ("openrouter", events(said("half"), said("", "error"))),
        ("anthropic", events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})),
        ("gemini", events({"candidates": [{"finishReason": "UNEXPECTED_TOOL_CALL"}]})),
    ],
)
def test_a_providers_own_failure_is_tried_again(agent, provider, fault):
    assert agent.ask("hi", fault, "whole", more=["--model", f"{provider}/m"]).stdout == "whole\n"


@pytest.mark.parametrize(
    ("provider", "fault", "message"),
    [
        ("openai", status(429, {"message": "Add money.", "code": "insufficient_quota"}), "Add money."),
        ("openrouter", status(400, {"message": "Provider returned error", "metadata": {"raw": "why"}}), "error: why"),
        ("openrouter", status(200, {"message": "Flagged", "code": 403}), "Flagged"),
        ("openrouter", events({"choices": [{"delta": {}, "error": {"message": "Gone", "code": 404}}]}), "Gone"),
        ("anthropic", events({"type": "message_delta", "delta": {"stop_reason": "refusal"}}), "refusal"),
        ("gemini", events({"promptFeedback": {"blockReason": "SAFETY"}}), "SAFETY"),
    ],
)
def test_a_lasting_failure_is_named_at_once(agent, provider, fault, message):
    done = agent.ask("hi", fault, "unused", more=["--model", f"{provider}/m"])
    assert (done.stdout, done.returncode, message in done.stderr) == ("", 1, True)


def test_openrouters_reasoning_goes_back_in_whole_blocks(agent):
    block, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0, "data": "x"}
    pieces = [
        {"text": "Let", "signature": "", "format": "f"},
        {"text": " me"},
        {"signature": SIGNATURE, "format": None},
    ]
    details = [*(block | piece for piece in pieces), sealed, sealed]
    deltas = [{"reasoning": "shown", "reasoning_details": [each]} for each in details]
    deltas += [{"tool_calls": [{"index": 0, "id": "a", "function": {"name": "run"} | run("1")}]}]
    stream = events(*({"choices": [{"delta": delta}]} for delta in deltas), "[DONE]")
    agent.ask("go", stream, "done", more=["--model", "openrouter/m"])
    whole = block | {"text": "Let me", "signature": SIGNATURE, "format": "f"}
    assert agent.model.requests[1]["messages"][2]["reasoning_details"] == [whole, sealed, sealed]


def test_reasoning_that_is_refused_is_left_out(agent):
    agent.configure(model="anthropic/m")
    refusal = status(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
    assert agent.ask("go", run("1"), refusal, run("2"), "done").stdout == "done\n"
    assert [SIGNATURE in json.dumps(each) for each in agent.model.requests[1:]] == [True, False, True]


def test_a_model_that_falls_silent_is_told_so(agent):
    assert agent.ask("go", run("1"), "", "done", more=["--model", "anthropic/m"]).stdout == "done\n"
    assert "empty" in agent.last_result()[-1]["text"]


def test_a_member_that_is_refused_is_changed_and_stays_so(agent):
    refusals = [status(422, "stream_options: extra inputs"), status(400, "Use 'max_completion_tokens' instead.")]
    assert agent.ask("hi", *refusals, "hello").stdout == "hello\n"
    too_large = status(400, "'max_tokens' or 'max_completion_tokens' is too large: 8192.")
    assert agent.ask("hi", too_large, "hello").stdout == "hello\n"
    names = {"stream_options", "max_tokens", "max_completion_tokens"}
    assert [names & set(each) for each in agent.model.requests] == [{"max_completion_tokens"}, set()]


def test_a_lack_of_tool_calls_is_noted_only_for_that_server(agent):
    agent.ask("hi", status(400, '"auto" tool choice requires --enable-auto-tool-choice'), "hello")
    assert "tools" not in agent.model.requests[1]
    agent.env["OPENAI_BASE_URL"] += "/other"
    agent.ask("hi", "hello")
    assert "tools" in agent.model.requests[0]


def test_a_prompt_that_is_refused_as_too_long_is_summarised(agent):
    agent.ask("one", "first")
    done = agent.ask("two", status(413, "Request too large"), "SUMMARY", "second", more=["--resume"])
    assert (done.stdout, "SUMMARY" in json.dumps(agent.model.requests[-1])) == ("second\n", True)


@pytest.mark.parametrize(("model", "requests"), [("openai/gpt-5-mini", 1), ("ollama/big", 1), ("ollama/small", 2)])
def test_the_context_is_that_of_the_model(agent, model, requests):
    loaded = [{"name": "small:latest", "context_length": 8000}, {"name": "big:latest", "context_length": 200_000}]
    agent.model.context, agent.model.pages["/api/ps"] = None, {"models": loaded}
    agent.configure(model=model)
    agent.ask("a" * 120_000, "one")
    agent.ask("next", *["text"] * 9, more=["--resume"])
    assert min(len(agent.model.requests), 2) == requests


def test_headers_are_added(agent):
    agent.configure(headers={"X-Title": "mine"})
    agent.ask("hi", "hello")
    assert agent.model.headers["X-Title"] == "mine"
