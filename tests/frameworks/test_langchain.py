"""nacre.langchain and nacre.codeact, in real graphs with a scripted model."""

import asyncio
import json
import shelve
import subprocess
import sys
from pathlib import Path

import nacre
import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from langgraph_codeact import create_codeact
from nacre.codeact import Executor
from nacre.langchain import sandbox_tool

ASK = [{"tool": "pay", "where": {"amount": {"gt": 100}}, "then": "ask"}]
APPROVE, REJECT = {"type": "approve"}, {"type": "reject", "message": "too dear"}


class Obedient(BaseChatModel):
    """Makes the calls that the user's message lists as JSON, and then stops."""

    offered: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        self.offered[:] = map(convert_to_openai_tool, tools)
        return self

    def _generate(self, messages, *args, **options):
        wanted = json.loads(messages[-1].content) if messages[-1].type == "human" else []
        calls = [{"name": "run_code", "id": f"call{i}", "args": args} for i, args in enumerate(wanted)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def with_tool_node(model, tools, checkpointer):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer)


class Chat:
    def __init__(self, is_async, build):
        self.is_async, self.build, self.paid, self.checkpointer = is_async, build, [], InMemorySaver()

    def pay(self, amount: int) -> str:
        self.paid.append(amount)
        return f"paid {amount}"

    def start(self, *box, **options):
        """Again, it is as a new process would be: only the checkpointer is left."""
        self.model = Obedient()
        tool = sandbox_tool(*box, **options) if box else sandbox_tool(tools=iter([self.pay]), **options)
        self.graph = self.build(self.model, [tool], checkpointer=self.checkpointer)

    def send(self, what, thread="t", **place):
        config = {"configurable": {"thread_id": thread, **place}}
        state = asyncio.run(self.graph.ainvoke(what, config)) if self.is_async else self.graph.invoke(what, config)
        self.asked = [each.value for each in state.get("__interrupt__", ())]
        last_user = max(i for i, message in enumerate(state["messages"]) if message.type == "human")
        self.replies = [message for message in state["messages"][last_user:] if isinstance(message, ToolMessage)]
        return [message.content.strip() for message in self.replies]

    def run(self, *calls, thread="t"):
        calls = [{"language": "js", "code": call} if isinstance(call, str) else call for call in calls]
        return self.send({"messages": [("user", json.dumps(calls))]}, thread)

    def answer(self, *decisions, **place):
        return self.send(Command(resume={"decisions": list(decisions)}), **place)


@pytest.fixture(params=[(False, create_agent), (True, create_agent), (False, with_tool_node), (True, with_tool_node)])
def chat(request):
    return Chat(*request.param)


def test_one_sandbox_for_all(chat):
    chat.start(nacre.Sandbox([chat.pay]))
    assert chat.run("fs.writeFileSync('a', await pay({amount: 1})); 1") == ["1"]
    assert chat.run({"language": "sh", "code": "cat a"}, thread="other") == ["paid 1"]


def test_each_thread_has_its_own_files_variables_and_budget(chat):
    chat.start(grants=[{"tool": "pay", "max_calls": 2}], files={"a": "first"})
    pay = "await pay({amount: 1}).catch(e => e.code)"
    assert chat.run(f"let n = 7; fs.writeFileSync('a', 'changed'); {pay}") == ["paid 1"]
    assert sorted(chat.run(pay, pay)) == ["budget", "paid 1"]
    look = "`${typeof n} ${fs.readFileSync('a')}`"
    assert chat.run(look) == ["number changed"]
    assert chat.run(look, pay, thread="other") == ["undefined first", "paid 1"]


def test_what_the_model_sees_and_its_mistakes():
    chat = Chat(False, create_agent)
    chat.start(guards=ASK)
    replies = chat.run("throw Error('no')", {"language": "python", "code": "1"}, {"code": 5}, {"self": 1, "runtime": 2})
    assert "Error: no" in replies[0] and all(reply.startswith("Nothing ran") for reply in replies[1:])
    assert [message.status for message in chat.replies] == ["error"] * 4
    (offered,) = (tool["function"] for tool in chat.model.offered)
    assert list(offered["parameters"]["properties"]) == ["language", "code"]
    assert "function pay(" in offered["description"] and "needs approval if amount > 100" in offered["description"]


SPEND = """
const log = [await pay({amount: 1}), await pay({amount: 500}), await pay({amount: 2})];
for (const each of await Promise.allSettled([pay({amount: 600}), pay({amount: 700})]))
    log.push(each.value ?? each.reason.message);
globalThis.after = 'kept'; log.join()"""


@pytest.mark.parametrize("restarts", [False, True])
def test_approvals_are_interrupts_and_no_call_is_repeated(chat, restarts):
    chat.start(guards=ASK, key="k" * 32)
    assert chat.run(SPEND) == [] and chat.paid == [1]
    review = {"action_name": "pay", "allowed_decisions": ["approve", "reject"]}
    assert chat.asked == [{"action_requests": [{"name": "pay", "args": {"amount": 500}}], "review_configs": [review]}]
    if restarts:
        chat.start(guards=ASK, key="k" * 32)
    assert chat.answer(APPROVE) == [] and chat.paid == [1, 500, 2]
    assert [request["args"]["amount"] for request in chat.asked[0]["action_requests"]] == [600, 700]
    if restarts:
        chat.start(guards=ASK, key="k" * 32)
    (reply,) = chat.answer(REJECT, APPROVE)
    assert reply.startswith("paid 1,paid 500,paid 2,") and reply.endswith("too dear,paid 700")
    assert chat.paid == [1, 500, 2, 700] and chat.run("after") == ["kept"]


@pytest.mark.parametrize("answer", ["yes", 1, {"decisions": [APPROVE] * 2}, {"decisions": [{"type": "edit"}]}, True])
def test_only_a_clear_yes_approves(answer):
    chat = Chat(False, create_agent)
    chat.start(guards=ASK)
    chat.run("await pay({amount: 500}).catch(e => e.code)")
    assert chat.send(Command(resume=answer)) == ["paid 500" if answer is True else "rejected"]


def test_calls_beside_one_that_waits_run_at_most_once(chat):
    chat.start(guards=ASK)
    chat.run(*(f"await pay({{amount: {amount}}})" for amount in (1, 500, 2, 3)))
    chat.start(guards=ASK)
    replies = chat.answer(APPROVE)
    assert len(replies) == 4 and replies[1] == "paid 500"
    assert sorted(f"paid {amount}" for amount in chat.paid) == sorted(r for r in replies if not r.startswith("Nothing"))


def test_an_approval_is_not_spent_twice_by_going_back(chat):
    chat.start(guards=ASK)
    chat.run("await pay({amount: 500})")
    waiting = chat.graph.get_state({"configurable": {"thread_id": "t"}}).config["configurable"]
    chat.answer(APPROVE)
    chat.run("1")
    chat.answer(APPROVE, checkpoint_id=waiting["checkpoint_id"])
    assert chat.paid == [500]


def test_the_saves_are_in_no_stream_or_state_and_go_with_the_thread():
    chat, config = Chat(False, create_agent), {"configurable": {"thread_id": "t"}}
    chat.start(guards=ASK)
    question = {"messages": [("user", json.dumps([{"code": "globalThis.n = await pay({amount: 500})"}]))]}
    updates = [*chat.graph.stream(question, config), *chat.graph.stream(Command(resume=True), config)]
    assert [name for update in updates for name in update] == ["model", "__interrupt__", "tools", "model"]
    assert all(state.values.keys() <= {"messages"} for state in chat.graph.get_state_history(config))
    assert chat.run("n") == ["paid 500"]
    chat.checkpointer.delete_thread("t")
    assert chat.run("typeof n") == ["undefined"]


def test_another_process_resumes_from_a_database(tmp_path):
    chat, database = Chat(False, create_agent), str(tmp_path / "threads.db")
    with SqliteSaver.from_conn_string(database) as chat.checkpointer:
        chat.start(guards=ASK)
        chat.run("[await pay({amount: 1}), await pay({amount: 500})].join()")
    resume = f"""
import asyncio
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from test_langchain import *

async def main():
    chat = Chat(True, create_agent)
    async with AsyncSqliteSaver.from_conn_string({database!r}) as chat.checkpointer:
        chat.start(guards=ASK)
        state = await chat.graph.ainvoke(Command(resume=True), {{"configurable": {{"thread_id": "t"}}}})
    print(chat.paid, state["messages"][-2].content)

asyncio.run(main())"""
    printed = subprocess.check_output([sys.executable, "-c", resume], cwd=Path(__file__).parent, text=True)
    assert (chat.paid, printed.strip()) == ([1], "[500] paid 1,paid 500")


def test_without_a_checkpointer_threads_last_as_long_as_the_tool():
    chat = Chat(False, create_agent)
    chat.checkpointer = None
    chat.start()
    assert [chat.run("globalThis.n = (globalThis.n ?? 0) + 1", thread=name) for name in "aba"] == [["1"], ["1"], ["2"]]


def test_a_script_that_was_left_waiting_is_dropped(chat):
    chat.start(guards=ASK, grants=[{"tool": "pay", "max_calls": 2}])
    chat.run("await pay({amount: 1}); try { await pay({amount: 500}) } finally { await pay({amount: 9}) }")
    assert chat.run("[await pay({amount: 2}), await pay({amount: 3}).catch(e => e.code)].join()") == ["paid 2,budget"]
    assert chat.paid == [1, 2]


def test_a_refused_claim_or_another_key_runs_nothing():
    chat = Chat(False, create_agent)
    chat.start(guards=ASK, key="a" * 32, claim=lambda save: False)
    chat.run("await pay({amount: 500})")
    with pytest.raises(nacre.Error, match="claim"):
        chat.answer(APPROVE)
    chat.start(guards=ASK, key="b" * 32)
    with pytest.raises(nacre.Error, match="key"):
        chat.send(None)
    assert chat.paid == []
    chat.start(guards=ASK, key="a" * 32)
    assert chat.send(None) == ["paid 500"]


def test_saves_outlive_the_process_and_a_damaged_one_is_kept(tmp_path):
    chat, grants = Chat(False, create_agent), [{"tool": "pay", "max_calls": 70}]
    for expected in "paid 1", "budget":
        with shelve.open(tmp_path / "saves") as saves:
            chat.start(grants=grants, saves=saves)
            tool = sandbox_tool(tools=[chat.pay], grants=grants, saves=saves)
            for _ in range(69):  # More than a sandbox can have ancestors.
                tool.invoke({"code": "await pay({amount: 0})"}, {"configurable": {"thread_id": "t"}})
            assert chat.run("await pay({amount: 1}).catch(e => e.code)") == [expected]
    saves = {"t": b"{}\n"}
    chat.start(saves=saves)
    with pytest.raises(nacre.Error, match="damaged"):
        chat.run("1")
    assert saves == {"t": b"{}\n"}


def test_an_entry_of_version_1_still_loads():
    saves = {"t": (Path(__file__).parent / "thread-v1.bin").read_bytes()}
    chat = Chat(False, create_agent)
    chat.start(saves=saves)
    (reply,) = chat.run({"language": "sh", "code": "cat note; tool pay --amount 1 2>&1 | grep -c max_calls"})
    assert reply.splitlines()[0] == "kept1"  # Another build adds that the variables are gone.


def test_a_cancelled_run_keeps_what_it_spent():
    async def main():
        started = asyncio.Event()

        async def hang():
            started.set()
            await asyncio.Event().wait()

        tool = sandbox_tool(tools=[hang], grants=[{"tool": "hang", "max_calls": 1}])
        call = {"code": "await hang().catch(e => e.code)"}, {"configurable": {"thread_id": 1}}
        running = asyncio.create_task(tool.ainvoke(*call))
        await started.wait()
        running.cancel()
        return await asyncio.wait_for(tool.ainvoke(*call), 20)

    assert asyncio.run(main()).strip() == "budget"


def test_bad_set_up():
    for make, advice in [
        (lambda: sandbox_tool(nacre.Sandbox(), grants=[]), "not both"),
        (lambda: sandbox_tool([len]), r"nacre.Sandbox\(tools="),
        (lambda: sandbox_tool(nacre.Sandbox(approve="suspend")), "cannot resume"),
        (lambda: sandbox_tool(grant=[]), "did you mean grants="),
        (lambda: sandbox_tool(key=""), "key is empty"),
        (lambda: sandbox_tool().invoke({"code": "1"}), "thread_id"),
    ]:
        with pytest.raises(nacre.ConfigError, match=advice):
            make()


class Reciting(Obedient):
    lines: list

    def _generate(self, messages, *args, **options):
        self.offered[:] = messages
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.lines.pop(0)))])


@pytest.mark.parametrize("is_async", [False, True])
def test_codeact(is_async):
    executor = Executor(nacre.Sandbox({"double": lambda n: 2 * n}))
    model = Reciting(lines=["So:\n```js\nconst a = await double({n: 4})\n```", "```js\nconsole.log(a + 1)\n```", "9."])
    graph = create_codeact(model, [], executor.call_async if is_async else executor, prompt=executor.prompt).compile()
    question = {"messages": [("user", "Go.")]}
    state = asyncio.run(graph.ainvoke(question)) if is_async else graph.invoke(question)
    assert [message.content.strip() for message in state["messages"][-2:]] == ["9", "9."]
    assert "function double(" in model.offered[0].content and "Python" not in model.offered[0].content


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Done.", None),
        ("```json\n{}\n```\n```\n1\n```", None),
        ("```js\nconsole.log('cut short')", None),
        ("````markdown\n```js\n1\n```\n````", None),
        ("```bash\r\necho hi > a\r\ncat a\r\n```\r\n```TS\nfs.statSync('a').size as number\n```", "hi 3"),
        ("```sh\necho one; false\n```\n```sh\necho two\n```", "one"),
    ],
)
def test_codeact_runs_whole_blocks_that_it_knows(message, reply):
    executor = Executor(nacre.Sandbox())
    for got in executor.reply(message), asyncio.run(executor.reply_async(message)):
        assert got is None if reply is None else " ".join(got.split()).startswith(reply) and "two" not in got
