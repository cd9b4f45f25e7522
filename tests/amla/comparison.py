"""What nacre.amla and amla-sandbox must have in common.

To record amla-sandbox's side, run this file with a Python that has it: `python tests/amla/comparison.py`.
"""

# ruff: noqa: E501
import dataclasses
import importlib
import inspect
import json
from pathlib import Path
from typing import TypeVar

RECORD = Path(__file__).with_name("amla-0.2.8.json")
MODULES = [
    *("", ".audit", ".auth", ".bash_tool", ".cli", ".codeact", ".langgraph", ".runtime", ".runtime.wasm", ".sandbox"),
    *(".capabilities", ".capabilities.constraints", ".capabilities.patterns", ".capabilities.tool_call", ".schema"),
    *(".tools", ".tools.conversion", ".tools.definition", ".tools.handlers", ".tools.ingest"),
]

SETUP = '''
import dataclasses, datetime, pathlib, typing
from types import SimpleNamespace as Object
from PACKAGE import *
from PACKAGE.auth import *
from PACKAGE.schema import *
C, P, Set, Cap = Constraint, Param, ConstraintSet, ToolCallCap

@dataclasses.dataclass
class Item:
    a: int
    b: typing.Optional[str] = None
    c: list[int] = dataclasses.field(default_factory=list)

def add(a: int, b: int = 1) -> int:
    """Add two.

    Args:
        a: The first.
    """
    return a + b

def odd(a: list[str], b: float | None = None, c=1, d: Item = None):
    return c

def tool(**options):
    return create_sandbox_tool([add, odd], **options)

def handle(method, params):
    if method == "boom":
        raise ValueError("bad thing")
    return {"object": object(), "none": None, "text": "hi"}.get(method, {"params": params, "method": method})

def sandbox():
    schema = {"type": "object", "properties": {"n": {"type": "integer", "description": "A count"}}}
    free = ["echo", "boom", "object", "none", "text", "pay/charges/create"]
    tools = [ToolDefinition(name, f"Does {name}", schema) for name in [*free, "once", "small", "my:get-x"]]
    tools.append(ToolDefinition("strict", "Does strict", {**schema, "required": ["n"]}))
    caps = [Cap(f"mcp:{name}") for name in [*free, "strict", "ghost"]]
    caps += Cap("my:get-x"), Cap("mcp:once", max_calls=1), Cap("mcp:small", Set([P("n") < 5]))
    return Sandbox(tools=tools, capabilities=caps, tool_handler=handle)

def after(box, code):
    box.execute(code)
    return box

def closed(box):
    with box:
        return box

SIGNS = ["lt", "le", "gt", "ge", "eq", "ne"]
PATTERNS = ["", "*", "**", "a", "a/b", "a/*", "a/**", "*/b", "**/b", "a/**/b", "*/**", "**/*", "a/", "a*", "a/b/c"]
KEY = EphemeralAuthority.from_seed(bytes(32))
'''

EXPRESSIONS = r"""
[C.lt("a", 1), C.and_([]), Set([P("a").is_in([1])]), Cap("a"), ExecutionResult(), AuditConfig(), RuntimeConfig()]
vars(TypeMismatchError("a", "b", "c")), vars(ViolationError("a", "b", "c")), vars(CallLimitExceededError("k", 1))
hash(P("a"))
(P("a") < 1).evaluate({"a": "x"})
(P("a") <= "b").evaluate({"a": "x"})
(P("a") >= "2024-01-01").evaluate({"a": "2024-06-01"})
(P("a") > 1).evaluate({"a": 0.5})
(P("a") < float("inf")).evaluate({"a": 5})
(P("a") == {"k": [1]}).evaluate({"a": {"k": [1.0]}})
(P("a") == "y").evaluate({"a": "x"})
(P("a") == None).evaluate({"a": None})
(P("a") != "x").evaluate({"a": "x"})
(P("a") != "x").evaluate({"a": None})
P("a").is_in(["u", 1]).evaluate({"a": "x"})
P("a").is_in(["u", 1]).evaluate({"a": 1})
P("a").is_in([]).evaluate({"a": 1})
P("a").not_in([]).evaluate({"a": 1})
P("a").not_in(["x"]).evaluate({"a": "x"})
P("a").not_in(["x"]).evaluate({})
P("a").starts_with("u").evaluate({"a": "x"})
P("a").starts_with("/api/").evaluate({"a": "/api/v1/a..b?c=1"})
P("a").starts_with("https://a.example").evaluate({"a": "https://a.example/x"})
P("a").starts_with("u").evaluate({"a": 1})
P("a").ends_with("u").evaluate({"a": "x"})
P("a").contains("u").evaluate({"a": "x"})
P("a").contains("u").evaluate({"a": ["u"]})
P("a").exists().evaluate({"a": None})
P("a").exists().evaluate({"a": False})
P("a").not_exists().evaluate({"a": None})
P("a/b").not_exists().evaluate({"a": 1})
P("/a/0").not_exists().evaluate({"a": ["s"]})
P("a/-1").exists().evaluate({"a": [1]})
(P("a.b/~c/1") == 2).evaluate({"a.b": {"~c": [1, 2]}})
C.and_([]).evaluate({})
C.or_([]).evaluate({})
C.or_([P("a") == 1, P("b") == 2]).evaluate({"b": 2})
C.or_([P("a") == 1, P("b") == 2]).evaluate({"a": 0, "b": 0})
Set([P("a") > 1, P("a") > 2, P("a") != 7, P("b") < 1]).evaluate({"a": 2, "b": 2})
C("zz", "a").evaluate({"a": 1})
C.and_([P("a") < 1, P("b") < 1, P("a") > 0]).referenced_params(), C.or_([]).param_name
[C(a, "x", 5).subsumes(C(b, "x", n)) for a in SIGNS if a != "eq" for b in SIGNS for n in (4, 5, 6, "5")]
[C.not_in("x", a).subsumes(C.not_in("x", b)) for a in ([1], [1, 2], []) for b in ([1], [1, 2], [])]
[C.is_in("x", a).subsumes(C.is_in("x", b)) for a in ([1], [1, 2], []) for b in ([1], [1, 2], [])]
[f("x", "/a/").subsumes(f("x", b)) for f in (C.starts_with, C.ends_with, C.contains) for b in ("/a/b", "/b/a/", "/")]
[a([P("x") < 5, P("y") < 5]).subsumes(b([P("x") < 1, P("y") < 1])) for a in (C.and_, C.or_) for b in (C.and_, C.or_)]
[(P("x") < 5).subsumes(b([P("x") < 1, P("y") < 1])) for b in (C.and_, C.or_)]
[method_matches_pattern(a, b) for a in PATTERNS for b in PATTERNS]
[pattern_is_subset(a, b) for a in PATTERNS for b in PATTERNS]
[Cap("a", max_calls=a).is_subset_of(Cap("*", max_calls=b)) for a in (None, 1, 2) for b in (None, 1, 2)]
Cap("a", Set([P("a") < 0, P("a").is_in([1]), P("a").contains("x"), C.or_([P("a").exists()])]), 3, {}).to_dict()
Cap.from_dict({"method_pattern": "a", "constraints": [{"type": "or", "constraints": [{"type": "eq", "value": 0}]}]})
Cap.from_dict({})
Cap("a/*").validate_call("b", {})
Cap("a/**/z").validate_call("a/b/c/z", {})
Cap("a", Set([P("a") < 1])).validate_call("a", {"a": 2})
tool_from_function(add), tool_from_function(odd), tool_from_function(lambda: 1), capability_from_function(add, None, 2)
[python_type_to_json_schema(x) for x in (str, bool, list, dict[str, int], type(None), list[Item], int | str, bytes)]
dataclass_to_schema(int)
create_tool_handler([add])("mcp:add", {"a": 1})
create_tool_handler([add])("zz", {})
format_tool_descriptions_js([add, odd]), format_tool_descriptions_js([])
ToolDefinition("a", "b").to_dict(), ToolDefinition.from_dict({"name": "a", "description": "", "parameters": {"b": 1}})
from_openai([{"type": "function", "function": {"name": "a", "description": "d", "parameters": {}}}, {"name": "b"}])[1]
from_openai_tools([{"name": "b"}])[0][0]()
from_claude([{"name": "add", "input_schema": {"type": "object"}}], {"add": add})[0] == [add]
from_anthropic_tools([{"name": "b"}])[0][0]()
from_langchain([add, Object(name="n", description="d", func=add, args_schema=Object(schema=lambda: {"a": 1}))])[1]
tool(constraints={"add": {"a": "<=1.5", "b": [1], "c": 3, "d": "startswith:x", "e": "== 3"}}).sandbox.capabilities
tool(max_calls={"add": 3}).sandbox.get_call_counts(), tool(max_calls=0).sandbox.can_call("mcp:add")
tool(constraints={"add": {"a": "<=1"}}, max_calls={"add": 3}).get_system_prompt().partition("### Available")[2]
create_sandbox_tool().get_tool_descriptions()
tool().run("return await add({a: 2})", "javascript"), tool().run("return await odd({a: [], b: null, c: 5})", "js")
tool().run("", "javascript"), tool().run("", "javascript", stdin="console.log(4)"), tool().run("sh", "shell", stdin=b"echo 4")
tool().execute("console.error(1)"), tool().shell("false"), tool().shell("").success
str(ExecutionResult("a", "b", None, "e")), ExecutionResult("a\n", "b\n", 1, "e").to_tool_message()
create_amla_sandbox([add])("console.log(await add({a: 1}))", {"a": 1})
[sandbox().can_call(*x) for x in [("echo",), ("mcp:strict",), ("mcp:small",), ("mcp:small", {"n": 1}), ("mcp:ghost",)]]
[after(sandbox(), "await once()").get_remaining_calls(f"cap:tool-call:mcp:{x}") for x in ("once", "echo", "zz")]
after(sandbox(), "globalThis.a = 1; await fs.writeFile('f', '2')").execute("return [typeof a, await fs.readFile('f')]")
closed(sandbox()).can_call("mcp:echo"), closed(sandbox()).get_call_counts(), sandbox().audit_collector
closed(sandbox()).execute("1")
Sandbox(pca=KEY.create_pca().to_cbor(), trusted_authorities=[KEY.public_key_hex()]).get_capabilities()
Runtime.for_testing(["tool_call:a/*", "b"]).get_capabilities(), Runtime.for_testing([]).can_call("a")
Runtime.for_testing(None, handle).execute("node -e 'console.log(await __amla__.toolCall(\"a:b\", {}))'")
KEY, KEY.public_key_hex(), KEY.create_pca(["tool_call:a/*", "b"]).to_cbor().partition(b"expires_at")[0]
KEY.create_pca(designated_executor="zz")
EphemeralAuthority.from_seed(b"a")
AuditEntry("t", "s", datetime.datetime(2020, 1, 1), {"a": "é"}, "me", None, 0, pathlib.Path("/x")).to_jsonl()
""".strip().splitlines()

SCRIPTS = r"""
for (const f of [echo, boom, object, none, text, once, once, small]) await f({n: 7}).then(x => console.log(x), e => console.log(e.name, e.message))
console.log(await pay_charges_create(), await get_x(null), await __amla__.toolCall('mcp:ghost', {}))
console.log(listTools(), getToolInfo('get_x'), getToolInfo('zz'), __tools__.echo, Object.keys(fs), Object.keys(shell))
console.log(1n, [1n], () => 1, {f() {}, n: NaN}, undefined, null, Symbol('x'), new Map(), new Date(0), -0, '%s', ['a\n'])
const c = {}; c.c = c; console.log(c); console.log()
console.warn('w'); console.error({a: 1}); console.info('i'); console.debug('d')
return null
return 'a'
return {a: [1]} // to the end of the line
1 + 1
(async () => console.log(await text()))()
setTimeout(() => console.log('t'), 1); return await __amla__.sleep(1) ?? 1
for (const f of [() => require('fs'), () => process.env, () => Buffer.from(''), () => path.join(), () => __dirname]) try { f() } catch (e) { console.log(e.message.match(/^.*? unavailable/)[0]) }
try { fs.readFileSync('a') } catch (e) { return e.message }
return await fetch('a').catch(e => e.message)
console.log(await fs.writeFile('/tmp/j', {a: 1}), await fs.readFile('/tmp/j'), await fs.stat('/tmp/j'), await fs.stat('/tmp'))
await fs.mkdir('a/b', {recursive: true}); await fs.unlink('a/b'); return [await fs.readdir('.'), await fs.exists('a/b')]
for (const f of [fs.readFile('/no'), fs.mkdir('/tmp'), fs.readFile('/tmp'), fs.unlink('/tmp/no')]) await f.catch(e => console.log(e.message))
return await fs.writeFile('/x', '').catch(e => e.message.slice(0, 25))
console.log(await shell.run('echo a'), (await shell.exec('false')).exitCode); await shell.run('false').catch(e => console.log(e.message))
""".strip().splitlines()

COMMANDS = r"""
pwd; ls
find /tools/my /tools/mcp/pay /tools/prelude.js /ENVIRONMENT.md /log | sort
echo a >> /log/actions.jsonl; cat /log/actions.jsonl
tool --list; tool --list my; tool --list zz; tool --help strict
tool echo --n 5 --z 3 --flag; tool my.get-x; tool text; tool echo --json '{"n": 1}' --n -2 | jq -c .
tool strict; tool zz; tool boom; tool small --n 9; tool echo x; tool echo --json 1; tool echo --json; tool --zz
tool once && tool once || echo spent
tools list; tools info strict; tools info zz; tools search; tools search zzz --bm25
node -e 'console.log({a: 1}, await text()); return 5'; node -p '({a: 1})'
echo 'console.log(typeof echo)' | node -
printf 'b\na\nb\n' | sort | uniq -c | sort -rn | head -1
""".strip().splitlines()

CASES = [
    *EXPRESSIONS,
    *(f"(box := sandbox()).execute({code!r}), box.last_stderr" for code in SCRIPTS),
    *(f"(box := sandbox()).shell({code!r}), box.last_stderr" for code in COMMANDS),
]


def outcome(package, case):
    names = {"__name__": "builtins"}
    exec(SETUP.replace("PACKAGE", package), names)
    try:
        return repr(eval(case, names))
    except Exception as problem:
        return f"raises {type(problem).__name__}: {problem}"


def signature(function):
    """Each public parameter's name, kind and default. Nacre adds `limits`, and has its own prose."""
    return [
        f"{each.name} {each.kind.name} {'...' if each.name == 'description' else repr(each.default)}"
        for each in inspect.signature(function).parameters.values()
        if not each.name.startswith("_") and each.name != "limits"
    ]


def interface(package):
    """The public functions and classes of each module, and the members of the classes."""
    found = {}
    for suffix in MODULES:
        module = importlib.import_module(package + suffix)
        for name, value in vars(module).items():
            is_own = getattr(value, "__module__", "").startswith(package)
            is_exported = name in getattr(module, "__all__", ())
            if (
                name.startswith("_")
                or isinstance(value, TypeVar)
                or not (is_exported or (is_own and value.__module__ == module.__name__))
            ):
                continue
            found[f"{suffix}.{name}"] = signature(value) if inspect.isfunction(value) else None
            if is_own and inspect.isclass(value):
                found[f"{suffix}.{name}"] = [base.__name__ for base in value.__bases__]
                found |= members(f"{value.__module__.removeprefix(package)}.{value.__name__}", value)
    return found


def members(path, kind):
    found = {f"{path}()": signature(kind)} if dataclasses.is_dataclass(kind) else {}
    for name in vars(kind):
        if not name.startswith("_") and name not in getattr(kind, "__dataclass_fields__", ()):
            member = getattr(kind, name)
            found[f"{path}.{name}"] = signature(member) if callable(member) else type(member).__name__
    return found


if __name__ == "__main__":
    authority = importlib.import_module("amla_sandbox.auth").EphemeralAuthority.from_seed(bytes(32))
    record = {
        "interface": interface("amla_sandbox"),
        "outcomes": {case: outcome("amla_sandbox", case) for case in CASES},
        "token": authority.create_pca(["tool_call:pay/*"], 100 * 365 * 86400).to_cbor().hex(),
    }
    RECORD.write_text(json.dumps(record, indent=1) + "\n")
