"""Pydantic AI."""

import nacre
from nacre.pydantic_ai import sandbox_tool
from pydantic_ai import Agent
from scripted_models import pydantic_ai_model


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


agent = Agent(pydantic_ai_model(), tools=[sandbox_tool(nacre.Sandbox([refund]))])
print(agent.run_sync("Refund A1 and A2.").output)
