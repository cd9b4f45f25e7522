"""Tools from Pydantic, LangChain, and OpenAI's and Anthropic's definitions."""

import asyncio
import copy
import datetime
import enum
import functools
import itertools
import json
from typing import Annotated, Generic, Literal, TypeVar

import nacre
import pydantic
import pytest
from langchain.tools import ToolRuntime
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, Tool, tool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, SecretStr


def call(box, name, args):
    """Gives the result, or the refusal's code."""
    return box.js(f"await tools[{name!r}]({json.dumps(args)}).catch(e => e.code)").value


def shown(box):
    return " ".join(box.describe().split())


class Size(enum.Enum):
    SMALL = "s"


class Line(BaseModel):
    model_config = ConfigDict(strict=True, populate_by_name=True)
    unit_price: int = Field(alias="unitPrice", ge=1, description="In cents.")
    size: Size = Size.SMALL
    due: datetime.date | None = None
    parts: list["Line"] = []


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]
    title: str = "good"


T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    more: bool = False


def test_handlers_get_models_and_may_return_them():
    got = []

    def order(line: Line, pet: Cat | Dog) -> Page[Line]:
        got.extend([line, pet])
        return Page[Line](items=line.parts)

    box = nacre.Sandbox([order])
    line = {"unitPrice": 5, "parts": [{"unitPrice": 2, "due": "2030-01-02"}]}
    part = {"unitPrice": 2, "size": "s", "due": "2030-01-02", "parts": []}
    assert call(box, "order", {"line": line, "pet": {"kind": "dog"}}) == {"items": [part], "more": False}
    assert got == [Line(unitPrice=5, parts=[Line(unitPrice=2, due=datetime.date(2030, 1, 2))]), Dog(kind="dog")]
    assert "due" not in got[0].model_fields_set
    for text in "In cents. @minimum 1 */ unitPrice: number;", "more: boolean;", "title?: string;":
        assert text in shown(box)


@pytest.mark.parametrize("line", [{"unitPrice": 0}, {"unitPrice": "5"}, {"unitPrice": 1, "unit_price": 9}])
def test_the_gate_refuses_what_the_model_would_coerce_or_ignore(line):
    def order(line: Line): ...

    assert call(nacre.Sandbox([order]), "order", {"line": line}) == "invalid_arguments"


def test_a_union_gives_the_model_that_fits_best():
    small = pydantic.create_model("Small", a=(int, ...))
    big = pydantic.create_model("Big", a=(int, ...), b=(int, ...))
    text = pydantic.create_model("Text", a=(str, ...))

    def kinds(one: small | big | text, many: list[small] | list[big] | None = None):
        return [type(item).__name__ for item in (one, *(many or ()))]

    box = nacre.Sandbox([kinds])
    assert call(box, "kinds", {"one": {"a": 1, "b": 2}, "many": [{"a": 1, "b": 2}]}) == ["Big", "Big"]
    assert call(box, "kinds", {"one": {"a": "1"}, "many": [{"a": 1}]}) == ["Text", "Small"]


def test_models_with_one_name_stay_apart():
    def holder(kind):
        return pydantic.create_model("Outer", inner=(pydantic.create_model("Inner", value=(kind, ...)), ...))

    def pair(a: holder(int), b: holder(str)):
        return [a.inner.value, b.inner.value]

    box, one, two = nacre.Sandbox([pair]), {"inner": {"value": 1}}, {"inner": {"value": "2"}}
    assert call(box, "pair", {"a": one, "b": two}) == [1, "2"]
    assert call(box, "pair", {"a": two, "b": two}) == "invalid_arguments"


def test_validators_fields_and_special_types():
    numbers = itertools.count()

    def even(number):
        if number % 2:
            raise ValueError("it is odd")
        return number

    class Upload(BaseModel):
        data: bytes
        token: SecretStr

    @pydantic.dataclasses.dataclass
    class Point:
        x: int = Field(le=5)

    def send(
        url: HttpUrl,
        count: Annotated[int, AfterValidator(even)] = 2,
        limit: int = Field(10, le=100),
        serial: int = Field(default_factory=lambda: next(numbers)),
        upload: Upload | None = None,
        point: Point | None = None,
    ):
        return [url, url.host, count, limit, serial, upload, point]

    box, url = nacre.Sandbox([send]), {"url": "https://example.com/"}
    assert call(box, "send", url) == [url["url"], "example.com", 2, 10, 0, None, None]
    result = box.js("await send({url: 'http://a', upload: {data: Buffer.from('hi'), token: 't'}, point: {x: 1}})")
    assert result.value[4:] == [1, {"data": "hi", "token": "**********"}, {"x": 1}]
    assert "it is odd" in box.js("await send({url: 'http://a', count: 3})").text()
    assert (
        call(box, "send", url | {"limit": 101}) == call(box, "send", url | {"point": {"x": 6}}) == "invalid_arguments"
    )


def test_bound_methods_keep_their_object():
    class Account:
        def __init__(self, balance):
            self.balance = balance

        async def spend(self, amount: int) -> int:
            self.balance -= amount
            return self.balance

    box = nacre.Sandbox({"a": Account(10).spend, "b": Account(50).spend})
    assert [call(box, name, {"amount": 3}) for name in "aba"] == [7, 47, 4]


SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
ABOUT = {"name": "get-weather", "description": "Gives the weather."}


def weather(city, debug=False) -> list[str]:
    return [city, str(debug)]


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {**ABOUT, "parameters": SCHEMA, "strict": True}},
        {"type": "function", **ABOUT, "parameters": SCHEMA, "strict": None},
        {**ABOUT, "input_schema": SCHEMA, "cache_control": {"type": "ephemeral"}},
        {**ABOUT, "input_schema": {"allOf": [SCHEMA]}},
    ],
)
def test_definitions_with_handlers(definition):
    before = copy.deepcopy(definition)
    box = nacre.Sandbox([{**definition, "handler": weather}])
    assert call(box, "get-weather", {"city": "Oslo"}) == ["Oslo", "False"]
    assert call(box, "get-weather", {"city": "Oslo", "debug": True}) == "invalid_arguments"
    assert "Gives the weather." in shown(box) and "Promise<Array<string>>" in shown(box)
    assert definition == before and weather.__name__ == "weather"


def test_a_definition_cannot_override_what_a_partial_fixed():
    handler = functools.partial(lambda **args: args, tenant="a")
    box = nacre.Sandbox({"open": {"input_schema": {"type": "object"}, "handler": handler}})
    assert call(box, "open", {"x": 1}) == {"x": 1, "tenant": "a"}
    assert call(box, "open", {"tenant": "b"}) == "invalid_arguments"


def test_langchain_tools_of_each_kind():
    @tool
    def total(lines: list[Line], config: RunnableConfig, admin: Annotated[bool, InjectedToolArg] = False) -> int:
        """Adds the lines up."""
        return sum(line.unit_price for line in lines) + 1000 * admin

    @tool("look.up")
    async def look_up(key: str, times: int = 2) -> str:
        """Looks it up."""
        await asyncio.sleep(0)
        return key * times

    class Shout(BaseTool):
        name: str = "shout"
        description: str = "Shouts."

        def _run(self, text: str, run_manager=None) -> str:
            return text.upper()

    plain = StructuredTool(name="plain", description="", args_schema=SCHEMA, func=weather)
    single = Tool("single", lambda text: text[::-1], "Reverses.")
    nothing = StructuredTool.from_function(lambda: 5, name="nothing", description="Five.")
    box = nacre.Sandbox([total, look_up, Shout(), plain, single, nothing])
    assert call(box, "total", {"lines": [{"unitPrice": 2, "size": None}]}) == "invalid_arguments"
    assert call(box, "total", {"lines": []}) == 0
    assert call(box, "total", {"lines": [], "admin": True}) == "invalid_arguments"
    assert call(box, "look.up", {"key": "ab"}) == "abab"
    assert call(box, "shout", {"text": "hi"}) == "HI"
    assert call(box, "plain", {"city": "Rome"}) == ["Rome", "False"]
    assert call(box, "single", {"tool_input": "ab"}) == "ba"
    assert call(box, "nothing", {}) == 5
    assert "function shout(args: { text: string; }): Promise<string>" in shown(box)
    assert not any(word in shown(box) for word in ("admin", "config", "_run", "run_manager"))


def test_a_langchain_tool_gets_the_arguments_that_were_judged():
    schema = {"type": "object", "additionalProperties": True}
    echo = StructuredTool(name="echo", description="", args_schema=schema, func=lambda **args: args)
    args = {"type": "tool_call", "id": None, "args": {"amount": 9}, "amount": 1}
    assert call(nacre.Sandbox([echo]), "echo", args) == args


def test_a_langchain_tool_runs_under_the_caller_s_callbacks():
    started = []

    class Listener(BaseCallbackHandler):
        def on_tool_start(self, serialized, *args, **others):
            started.append(serialized["name"])

    box = nacre.Sandbox([StructuredTool.from_function(lambda: 5, name="five", description="Five.")])
    assert RunnableLambda(lambda code: box.js(code).value).invoke("await five()", {"callbacks": [Listener()]}) == 5
    assert started == ["five"]


@tool
def stateful(runtime: ToolRuntime) -> str:
    """Reads the graph's state."""


class Opaque(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    loop: asyncio.Lock


def opaque(value: Opaque): ...


@pytest.mark.parametrize(
    ("tools", "advice"),
    [
        ([{**ABOUT, "input_schema": SCHEMA}], '"handler": function'),
        ([{"handler": weather}], 'needs a "name"'),
        ([{**ABOUT, "schema": SCHEMA, "handler": weather}], "'schema' is unknown; use"),
        ([{**ABOUT, "input_schema": SCHEMA, "handler": lambda args: 1}], r"lambda \*\*args"),
        ([{**ABOUT, "input_schema": {"type": "text"}, "handler": weather}], "get-weather"),
        ([{"type": "web_search_20250305", "name": "web_search"}], "leave it out"),
        ([weather, {"name": "weather", "handler": lambda: 1}], "two tools are named 'weather'; pass a mapping"),
        ([stateful], "inject its argument 'runtime'; wrap it"),
        (stateful, "must be a list"),
        ([opaque], "parameter 'value': Pydantic has no JSON Schema.*functools.partial"),
        ([5], "a LangChain tool or a definition"),
    ],
)
def test_bad_tools_raise_at_set_up_and_say_what_to_do(tools, advice):
    with pytest.raises(nacre.ConfigError, match=advice):
        nacre.Sandbox(tools)
