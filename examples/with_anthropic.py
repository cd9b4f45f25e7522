"""Anthropic's own SDK."""

from typing import Any

import nacre
from nacre.dispatch import Dispatcher
from scripted_models import anthropic_client


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


client, tool = anthropic_client(), Dispatcher(nacre.Sandbox([refund]))
tools = [tool.definition("anthropic")]
messages: list[Any] = [{"role": "user", "content": "Refund A1 and A2."}]
while True:
    reply = client.messages.create(model="your-model", max_tokens=4096, messages=messages, tools=tools)
    results = [tool.answer(block) for block in reply.content if block.type == "tool_use"]
    if not results:
        break
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
print(reply.content[-1].text)
