"""The providers' SDKs and the frameworks over them, with the wire scripted: nothing leaves the process."""

import asyncio
import json

import agents
import anthropic
import httpx2
import nacre
import nacre.openai_agents
import nacre.pydantic_ai
import openai
import pydantic_ai
import pytest
from nacre.dispatch import Dispatcher
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

CALLS = [
    {"language": "js", "code": "fs.writeFileSync('n', `${await add({a: 1, b: 2})}`); 'saved'"},
    {"language": "sh", "code": "cat n"},
    {"language": "js", "code": "await add({a: 'x'})"},
    {"script": "1"},
]


def add(a: int, b: int) -> int:
    return a + b


def check(outputs):
    assert [text.strip() for text in outputs[:2]] == ["saved", "3"]
    assert "ToolError" in outputs[2] and outputs[3].startswith("Nothing ran") and len(outputs) == 4


def scripted(client, replies, http=httpx2.Client):
    """Gives the SDK's client, and the list that the bodies of its requests go to."""
    requests = []

    def serve(request):
        requests.append(json.loads(request.content))
        return httpx2.Response(200, json=replies[len(requests) - 1])

    transport = http(transport=httpx2.MockTransport(serve), trust_env=False)
    return client(api_key="none", base_url="http://127.0.0.1:1", max_retries=0, http_client=transport), requests


def function_calls():
    return [
        {"type": "function_call", "call_id": f"c{i}", "name": "run_code", "arguments": json.dumps(args)}
        for i, args in enumerate(CALLS)
    ]


def response(*output):
    return {"id": "r", "object": "response", "created_at": 0, "model": "m", "status": "completed", "output": output}


def test_anthropic():
    blocks = [{"type": "tool_use", "id": f"c{i}", "name": "run_code", "input": args} for i, args in enumerate(CALLS)]
    client, requests = scripted(anthropic.Anthropic, [{"type": "message", "role": "assistant", "content": blocks}] * 2)
    tool = Dispatcher(nacre.Sandbox([add]))
    ask = {"model": "m", "max_tokens": 9, "tools": [tool.definition("anthropic")]}
    message = client.messages.create(messages=[{"role": "user", "content": "Go."}], **ask)
    client.messages.create(messages=[{"role": "user", "content": list(map(tool.answer, message.content))}], **ask)
    results = requests[1]["messages"][0]["content"]
    check([result["content"] for result in results])
    assert [(result["tool_use_id"], result["is_error"]) for result in results] == [(f"c{i}", i > 1) for i in range(4)]
    assert "function add(" in requests[0]["tools"][0]["description"]
    assert requests[0]["tools"][0].keys() <= anthropic.types.ToolParam.__annotations__.keys()
    assert results[0].keys() <= anthropic.types.ToolResultBlockParam.__annotations__.keys()


def test_openai_chat():
    calls = [{"type": "function", "id": call["call_id"], "function": call} for call in function_calls()]
    client, requests = scripted(openai.OpenAI, [{"choices": [{"message": {"tool_calls": calls}}]}] * 2)
    tool = Dispatcher(nacre.Sandbox([add]))
    ask = {"model": "m", "tools": [tool.definition("openai-chat")]}
    message = client.chat.completions.create(messages=[], **ask).choices[0].message
    client.chat.completions.create(messages=list(map(tool.answer, message.tool_calls)), **ask)
    check([message["content"] for message in requests[1]["messages"]])
    assert requests[1]["messages"][1] == {"role": "tool", "tool_call_id": "c1", "content": "3"}
    assert openai.types.chat.ChatCompletionFunctionTool.model_validate(requests[0]["tools"][0]).function.strict


def test_openai_responses():
    client, requests = scripted(openai.OpenAI, [response(*function_calls())] * 2)
    tool = Dispatcher(nacre.Sandbox([add]))
    output = client.responses.create(model="m", input="Go.", tools=[tool.definition("openai-responses")]).output
    client.responses.create(model="m", input=[asyncio.run(tool.answer_async(item)) for item in output])
    check([item["output"] for item in requests[1]["input"]])
    assert requests[1]["input"][1] == {"type": "function_call_output", "call_id": "c1", "output": "3"}
    assert openai.types.responses.FunctionTool.model_validate(requests[0]["tools"][0]).name == "run_code"


def test_the_dispatcher_s_bad_input():
    box = nacre.Sandbox([add], guards=[{"tool": "add", "then": "ask"}], approve=lambda request: "suspend")
    tool, call = Dispatcher(box), function_calls()[0]
    for change in {"arguments": '{"code": "1'}, {"arguments": "[]"}, {"arguments": "[" * 99999}, {"name": "add"}:
        assert tool.answer(call | change)["output"].startswith("Nothing ran")
    with pytest.raises(nacre.ConfigError, match="tool_use"):
        tool.answer({"type": "text"})
    with pytest.raises(nacre.ConfigError, match="openai-chat"):
        tool.definition("openai")
    with pytest.raises(nacre.Error, match="cannot resume"):
        tool.answer(call)


@pytest.mark.parametrize("chooses", [False, True])
def test_openai_agents(chooses):
    done = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    replies = [*map(response, function_calls()), response(done)]
    client, requests = scripted(openai.AsyncOpenAI, replies, httpx2.AsyncClient)
    box, own = nacre.Sandbox([add]), nacre.Sandbox([add])
    tool = nacre.openai_agents.sandbox_tool(box, choose=(lambda run: run.context) if chooses else None)
    agent = agents.Agent("a", model=agents.OpenAIResponsesModel("m", client), tools=[tool])
    result = asyncio.run(
        agents.Runner.run(agent, "Go.", context=own, run_config=agents.RunConfig(tracing_disabled=True))
    )
    assert result.final_output == "Done." and ("n" in own.files, "n" in box.files) == (chooses, not chooses)
    check([item["output"] for item in requests[-1]["input"] if "output" in item])
    assert requests[0]["tools"][0]["strict"] and "function add(" in requests[0]["tools"][0]["description"]


@pytest.mark.parametrize("chooses", [False, True])
def test_pydantic_ai(chooses):
    def model(messages, info):
        assert "function add(" in info.function_tools[0].description
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("run_code", args) for args in CALLS])
        return ModelResponse([TextPart(json.dumps([part.content for part in messages[-1].parts]))])

    box, own = nacre.Sandbox([add]), nacre.Sandbox([add])
    tool = nacre.pydantic_ai.sandbox_tool(box, choose=(lambda run: run.deps) if chooses else None)
    check(json.loads(asyncio.run(pydantic_ai.Agent(FunctionModel(model), tools=[tool]).run("Go.", deps=own)).output))
    assert ("n" in own.files, "n" in box.files) == (chooses, not chooses)
