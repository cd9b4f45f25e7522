"""The framework helpers of nacre.amla."""

import pydantic
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import BaseTool, tool
from nacre import amla
from nacre.amla import Sandbox


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


def test_as_langchain_tools():
    sandbox = amla.create_sandbox_tool([add], max_calls=5)
    one, (js, shell) = sandbox.as_langchain_tool(), sandbox.as_langchain_tools()
    assert [each.name for each in (one, js, shell)] == ["sandbox", "sandbox_js", "sandbox_shell"]
    assert "add({a: int, b: int}) - Adds." in one.description and "max 5 calls" in one.description
    assert one.invoke({"code": "return await add({a: 1, b: 2})", "language": "javascript"}) == "3\n"
    assert js.invoke({"code": "await fs.writeFile('f', 'x')"}) == "(no output)"
    assert shell.invoke({"command": "cat f"}) == "x"


def test_from_langchain_and_pydantic():
    class Place(pydantic.BaseModel):
        city: str

    class Trip(pydantic.BaseModel):
        to: Place

    class Book(BaseTool):
        name: str = "book"
        description: str = "Books."

        def _run(self, trip: Trip):
            return trip["to"]["city"]

    functions, definitions = amla.from_langchain([tool(add), Book()])
    assert [each.__name__ for each in functions] == [each.name for each in definitions] == ["add", "book"]
    box = Sandbox(tools=definitions, tool_handler=amla.create_tool_handler(functions))
    assert box.execute("return [await add({a: 1, b: 2}), await book({trip: {to: {city: 'Oslo'}}})]") == '[3,"Oslo"]\n'
    assert "invalid_arguments" in box.execute("return await book({trip: {to: {}}}).catch(String)")


def test_codeact():
    model = FakeListChatModel(responses=["```javascript\nconsole.log(await add({a: 1, b: 2}))\n```", "It is 3."])
    state = amla.create_amla_codeact(model, [add]).compile().invoke({"messages": [("user", "1 + 2?")]})
    assert [message.content for message in state["messages"][-2:]] == ["3\n", "It is 3."]
