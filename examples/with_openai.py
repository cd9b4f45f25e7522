"""OpenAI's own SDK, with the Responses API."""

from typing import Any

import nacre
from nacre.dispatch import Dispatcher
from scripted_models import openai_client


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


client, tool = openai_client(), Dispatcher(nacre.Sandbox([refund]))
items: list[Any] = [{"role": "user", "content": "Refund A1 and A2."}]
while True:
    response = client.responses.create(model="your-model", input=items, tools=[tool.definition("openai-responses")])
    calls = [item for item in response.output if item.type == "function_call"]
    if not calls:
        break
    items += [*response.output, *map(tool.answer, calls)]
print(response.output_text)
