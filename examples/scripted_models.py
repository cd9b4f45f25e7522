"""Stand-ins for a model, so that the frameworks' examples run with no key and no network.

Each writes SCRIPT, and then repeats what it printed. Use your own model or client in their place.
"""

import json
from collections.abc import Callable
from typing import Any

SCRIPT = "console.log(await refund({order: 'A1', amount: 40}), await refund({order: 'A2', amount: 900}))"
ARGUMENTS = {"language": "js", "code": SCRIPT}


def langchain_model() -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Model(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "scripted"

        def bind_tools(self, tools: Any, **options: Any) -> Any:
            return self

        def _generate(self, messages: Any, *args: Any, **options: Any) -> ChatResult:
            call = AIMessage("", tool_calls=[{"name": "run_code", "id": "1", "args": ARGUMENTS}])
            reply = AIMessage(messages[-1].content) if messages[-1].type == "tool" else call
            return ChatResult(generations=[ChatGeneration(message=reply)])

    return Model()


def pydantic_ai_model() -> Any:
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def reply(messages: Any, info: object) -> Any:
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("run_code", ARGUMENTS)])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    return FunctionModel(reply)


def complete(messages: list[dict[str, str]]) -> str:
    return messages[-1]["content"] if len(messages) > 2 else f"I will refund both.\n```js\n{SCRIPT}\n```"


def _client_options(reply: Callable[[Any], object], is_async: bool = False) -> dict[str, Any]:
    import httpx2

    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, json=reply(json.loads(request.content))))
    client = (httpx2.AsyncClient if is_async else httpx2.Client)(transport=transport, trust_env=False)
    return {"api_key": "none", "base_url": "http://127.0.0.1:1", "http_client": client}


def _openai_reply(request: Any) -> object:
    item: dict[str, Any] = {"type": "function_call", "call_id": "1", "name": "run_code"}
    item["arguments"] = json.dumps(ARGUMENTS)
    if text := request["input"][-1].get("output"):
        item = {"type": "message", "id": "2", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"id": "r", "object": "response", "status": "completed", "output": [item]}


def openai_client() -> Any:
    from openai import OpenAI

    return OpenAI(**_client_options(_openai_reply))


def openai_agents_model() -> Any:
    from agents import OpenAIResponsesModel, set_tracing_disabled
    from openai import AsyncOpenAI

    set_tracing_disabled(True)
    return OpenAIResponsesModel("scripted", AsyncOpenAI(**_client_options(_openai_reply, is_async=True)))


def anthropic_client() -> Any:
    from anthropic import Anthropic

    def reply(request: Any) -> object:
        last = request["messages"][-1]["content"]
        call = {"type": "tool_use", "id": "1", "name": "run_code", "input": ARGUMENTS}
        block = call if isinstance(last, str) else {"type": "text", "text": last[0]["content"]}
        return {"type": "message", "role": "assistant", "content": [block]}

    return Anthropic(**_client_options(reply))
