"""Where amla-sandbox fails open or is wrong. docs/amla.md lists these."""

import asyncio
import itertools
import json
from datetime import datetime, timedelta

import pytest
from nacre import amla
from nacre.amla import ConstraintError, ConstraintSet, Param, Sandbox, ToolCallCap, ToolDefinition, auth
from nacre.amla import create_sandbox_tool as create

AUTHORITY = auth.EphemeralAuthority()
TRUSTED = [AUTHORITY.public_key_hex()]


def pay(amount: int, note: str = ""):
    return [amount, note]


def box_of(*names, schema=None, **options):
    tools = [ToolDefinition(name, "Two\nlines */", schema or {}) for name in names]
    return Sandbox(tools=tools, **{"tool_handler": lambda method, params: method, **options})


def attempt(box, call):
    return box.execute(f"return await {call}.catch(error => error.message)").strip()


def holds(constraint, value):
    try:
        constraint.evaluate({"x": value})
    except ConstraintError:
        return False
    return True


def test_a_child_may_add_constraints_but_not_drop_them():
    parent = ConstraintSet([Param("x") <= 5])
    assert not parent.subsumes(ConstraintSet()) and not parent.subsumes(ConstraintSet([Param("y") <= 5]))
    assert parent.subsumes(ConstraintSet([Param("x") <= 4, Param("x") > 0]))
    assert not (Param("x") == 5).subsumes(Param("x") <= 10)
    assert not Param("x").starts_with("/a/").subsumes(Param("x").starts_with("/a/../"))


@pytest.mark.parametrize(("rule", "good", "bad"), [("<=1e3", 1000, 1001), ("USD", "USD", "EUR"), ((1, 2), 2, 3)])
def test_no_shorthand_is_dropped(rule, good, bad):
    box = create([pay], constraints={"pay": {"amount": rule}}).sandbox
    assert box.can_call("mcp:pay", {"amount": good}) and not box.can_call("mcp:pay", {"amount": bad})


@pytest.mark.parametrize("rule", ["<=x", "=<5", "endswith:a", None, {"le": 1}])
def test_unknown_shorthand_raises(rule):
    with pytest.raises(ValueError, match="Invalid constraint for 'amount'"):
        create([pay], constraints={"pay": {"amount": rule}})


@pytest.mark.parametrize("options", [{"constraints": {"pya": {}}}, {"max_calls": {"pya": 1}}])
def test_a_misspelt_tool_raises(options):
    with pytest.raises(ValueError, match="'pya', which is not among the tools"):
        create([pay], **options)


def test_no_capabilities_allow_nothing():
    assert "No capability authorizes" in attempt(box_of("a", capabilities=[]), "a()")
    assert attempt(box_of("a"), "a()") == "a"
    assert "No capability authorizes" in attempt(box_of("a"), "__amla__.toolCall('b')")
    with pytest.raises(amla.RuntimeError, match="No trusted authorities"):
        Sandbox(pca=AUTHORITY.create_pca().to_cbor())


def test_the_token_bounds_every_call(monkeypatch):
    token = AUTHORITY.create_pca(["tool_call:a"]).to_cbor()
    box = box_of("a", "b", pca=token, trusted_authorities=TRUSTED, capabilities=[ToolCallCap("**")])
    assert attempt(box, "a()") == "a" and "No capability authorizes" in attempt(box, "b()")

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(hours=2)

    monkeypatch.setattr(auth, "datetime", Later)
    assert "expired" in attempt(box, "a()") and not box.can_call("a")


def test_a_token_that_is_damaged_old_or_foreign_is_refused():
    token = AUTHORITY.create_pca().to_cbor()
    damaged = [token[:at] + bytes([token[at] ^ 1]) + token[at + 1 :] for at in range(0, len(token), 5)]
    others = [AUTHORITY.create_pca(expires_in_secs=-1).to_cbor(), auth.EphemeralAuthority().create_pca().to_cbor()]
    for bad in [*damaged, *others, token[:-1], token + b"\0", b"\x81" * 9999, b"\x9b" + b"\xff" * 8, b"\1"]:
        with pytest.raises(amla.RuntimeError, match="Failed to create runtime from PCA"):
            Sandbox(pca=bad, trusted_authorities=TRUSTED)


def test_schemas_are_enforced():
    box = create([pay]).sandbox
    assert 'amount must have type "integer"' in attempt(box, "pay({amount: '5'})")
    assert box.get_call_counts() == {"cap:tool-call:mcp:pay": 100}
    schema = {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"maximum": 1}}}
    by_tool = box_of("a/b", schema=schema, capabilities=[ToolCallCap("**")])
    for box in by_tool, box_of("a/b", capabilities=[ToolCallCap("**/b", input_schema=schema)]):
        assert attempt(box, "a_b({n: 1})") == "a/b"
        for name in "a/b", "mcp:a/b", "mcp:mcp:a/b":
            assert "invalid_arguments" in attempt(box, f"__amla__.toolCall('{name}', {{n: 2}})")


def test_capabilities_with_one_pattern_have_their_own_budgets():
    box = box_of(
        "a", capabilities=[ToolCallCap("a", ConstraintSet([Param("n") == 1]), 1), ToolCallCap("a", max_calls=2)]
    )
    assert box.get_call_counts() == {"cap:tool-call:a": 3}
    assert [attempt(box, "a({n: 1})") for _ in range(3)] == ["a"] * 3
    assert "Call limit exceeded" in attempt(box, "a({n: 1})")


def test_a_runaway_script_is_stopped():
    box = Sandbox(limits={"cpu_ms": 50})
    with pytest.raises(amla.RuntimeError, match="Execution exceeded"):
        box.execute("while (true) {}")
    assert box.execute("return 1") == "1\n"
    with pytest.raises(amla.RuntimeError, match=r"maximum steps \(5\)"):
        amla.Runtime.for_testing(None, lambda *_: 1, max_steps=5).execute(
            "node -e 'for (;;) await __amla__.toolCall(1)'"
        )


def test_code_and_results_may_be_large():
    box = box_of("a", tool_handler=lambda method, params: '"' * params["n"])
    assert box.execute(f"return '{'x' * 100_000}'.length") == "100000\n"
    assert box.execute("return (await a({n: 5_000_000})).length") == "5000000\n"
    assert "too large" in attempt(box, "a({n: 6_000_000})")


def test_async_calls_and_runs_overlap():
    async def main():
        barrier = asyncio.Barrier(2)

        async def handle(method, params):
            await barrier.wait()
            return params["n"]

        box, code = box_of("a", tool_handler=handle), "return await Promise.all([a({n: 1}), a({n: 2})])"
        return await asyncio.gather(box.execute_async(code), box.execute_async(code))

    assert asyncio.run(main()) == ["[1,2]\n"] * 2


def test_a_result_tells_whether_the_script_threw():
    tool = create([pay], max_calls=0)
    thrown, caught = tool.execute("\nthrow new TypeError('x')"), tool.execute("return await pay().catch(() => [1])")
    assert (thrown.success, thrown.error) == (False, "TypeError: x") and "script.js:2" in thrown.stderr
    assert thrown.stderr.count("TypeError") == 1
    assert (caught.success, caught.return_value) == (True, [1])


def test_randomness_and_whole_characters():
    assert Sandbox().execute("return Math.random()") != Sandbox().execute("return Math.random()")
    pieces = []
    assert Sandbox().execute("console.log('€'.repeat(99999)); console.error(1)", pieces.append) == "".join(pieces)


def test_nothing_is_coerced():
    assert not holds(Param("x") == 1, True) and not holds(Param("x") < 5, False) and not holds(Param("x") != 5, "5")
    assert not holds(Param("x") <= 2**53, 2**53 + 1)


def test_what_is_not_json_is_never_allowed():
    assert not box_of("a").can_call("a", {"x": object()}) and not holds(Param("x").exists(), object())


def test_strings_are_ordered_as_python_orders_them():
    texts = ["", "a", "a\0", "ab", "aé", "b", "B", "é"]
    for kind, bound, text in itertools.product(["lt", "le", "gt", "ge"], filter(str.isascii, texts), texts):
        assert holds(amla.Constraint(kind, "x", bound), text) == getattr(text, f"__{kind}__")(bound)


@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        *(("/data/", f"/data/{rest}") for rest in ("../etc", "..", "%2e%2e/etc", "..\\etc", "a/../../etc")),
        *(("https://a.example", f"https://a.example{rest}") for rest in (".b.example/", "@b.example/")),
    ],
)
def test_a_prefix_cannot_be_left(prefix, text):
    assert not holds(Param("x").starts_with(prefix), text)


def test_the_gate_matches_patterns_with_or_without_the_prefix():
    names = ["/".join(parts) for size in (1, 2, 3, 4) for parts in itertools.product("ab", repeat=size)]
    for pattern in "a", "a/*", "a/**", "**", "**/b", "*/**/a", "**/a/**", "**/a/**/b", "a*":
        box = Sandbox(capabilities=[ToolCallCap(pattern)])
        for name in names:
            assert box.can_call(name) == box.can_call(f"mcp:{name}") == amla.method_matches_pattern(name, pattern)


def test_the_shell_is_whole():
    box = create([pay]).sandbox
    assert json.loads(box.shell("tool pay --amount 5 --note 007")) == [5, "007"]
    assert box.execute("return await shell.run('tool pay --amount 1 | jq -c .')") == '[1,""]\n\n'
    assert box.shell("nope || grep -oE 'b+' <<E | sed s/b/c/ # é\nabba\nE") == "cb\n"
    assert Sandbox().shell("tools list") == ""
    assert box.shell("tools search payments pay").startswith("1. pay (score")


def test_names_do_not_collide():
    assert box_of("a:find", "b:find").execute("return [await a_find(), await b_find()]") == '["a:find","b:find"]\n'
    with pytest.raises(ValueError, match="would both be a_b"):
        box_of("a.b", "a-b")
    assert Sandbox().execute("const a = {}; console.log([a, a], new Error('e'))") == "[{},{}] Error: e\n"


def test_ingestion_leaves_the_handler_alone():
    (function,), _ = amla.from_openai_tools([{"name": "charge"}], {"charge": pay})
    assert (function.__name__, pay.__name__) == ("charge", "pay")
    assert create([function]).run("return await charge({amount: 1})", "javascript") == '[1,""]\n'


def test_audit_and_refusals_give_nothing_away():
    box = box_of("a", "b", capabilities=[ToolCallCap("a"), ToolCallCap("hidden")], audit_config=amla.AuditConfig())
    assert "hidden" not in attempt(box, "b({key: 'hunter2'})")
    box.shell("echo hunter2; tool a --key hunter2")
    assert "hunter2" not in "".join(entry.to_jsonl() for entry in box.get_audit_entries())
