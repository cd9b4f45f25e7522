"""The OpenAI Agents SDK."""

import nacre
from agents import Agent, Runner
from nacre.openai_agents import sandbox_tool
from scripted_models import openai_agents_model


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


agent = Agent("Support", model=openai_agents_model(), tools=[sandbox_tool(nacre.Sandbox([refund]))])
print(Runner.run_sync(agent, "Refund A1 and A2.").final_output)
