"""LangChain's create_agent. Each thread has its own sandbox, and an approval is an interrupt."""

from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from nacre.langchain import sandbox_tool
from scripted_models import langchain_model


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


tool = sandbox_tool(tools=[refund], guards=[{"tool": "refund", "where": {"amount": {"gt": 100}}, "then": "ask"}])
agent = create_agent(langchain_model(), [tool], checkpointer=InMemorySaver())
thread: RunnableConfig = {"configurable": {"thread_id": "1"}}

state = agent.invoke({"messages": [{"role": "user", "content": "Refund A1 and A2."}]}, thread)
print("approve?", state["__interrupt__"][0].value["action_requests"])
state = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
print(state["messages"][-1].content)
