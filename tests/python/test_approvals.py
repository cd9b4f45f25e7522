"""Guards, and what approvers may answer."""

import asyncio
import hashlib
import json
import threading
import time
from datetime import datetime, timedelta
from typing import Literal

import nacre
import pytest
from nacre import Decision

ASK = [{"tool": "**", "then": "ask"}]


def pay(amount: int, to: str = "ann", currency: Literal["USD", "EUR"] = "USD"):
    return "ok"


def anything(**args):
    return "ok"


def outcomes(box, *calls, tool="pay"):
    code = f"await Promise.all({json.dumps(calls)}.map((a) => tools.{tool}(a).catch((e) => e.code)))"
    result = box.js(code)
    assert result.ok, result.text()
    return result.value


class Approver:
    """Gives the answers in turn, and then False."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def __call__(self, request):
        self.asked.append(request.args)
        return self.answers.pop(0) if self.answers else False


def test_deny_beats_ask_and_undecided_applies():
    guards = [
        {"tool": "anything", "where": {"n": {"gt": 5}}, "then": "ask"},
        {"tool": "*", "where": {"n": {"gt": 9}}, "then": "deny"},
    ]
    approver = Approver(True)
    box = nacre.Sandbox([anything], guards=guards, approve=approver)
    calls = {"n": 1}, {"n": 6}, {"n": 7}, {"n": 10}, {"n": "1"}, {}
    assert outcomes(box, *calls, tool="anything") == ["ok", "ok", "rejected", "denied", "denied", "denied"]
    assert approver.asked == [{"n": 6}, {"n": 7}]
    assert [box.can_call("anything", {"n": n}) for n in (1, 6, 10)] == [True, False, False]


def test_a_guard_grants_nothing_and_nobody_to_ask_rejects():
    assert outcomes(nacre.Sandbox([pay], grants=[], guards=ASK, approve=lambda _: True), {}) == ["unknown_tool"]
    assert outcomes(nacre.Sandbox([pay], guards=ASK), {"amount": 1}) == ["rejected"]


def test_after_holds_from_the_call_on_and_across_runs():
    def fail(n: int):
        raise OSError("half read")

    box = nacre.Sandbox({"mail.read": fail, "pay": pay}, guards=[{"tool": "pay", "after": "mail.*", "then": "deny"}])
    assert outcomes(box, {"n": "x"}, tool="mail.read") == ["invalid_arguments"]
    assert outcomes(box, {"amount": 1}) == ["ok"]
    assert outcomes(box, {"n": 1}, tool="mail.read") == ["failed"]
    assert "once mail.read has been called" in box.js("await pay({amount: 1})", fresh=True).error.message


def test_an_approved_call_meets_the_gate_as_it_is_now():
    was_read = threading.Event()
    guards = [{"tool": "pay", "then": "ask"}, {"tool": "pay", "after": "read", "then": "deny"}]
    box = nacre.Sandbox({"pay": pay, "read": was_read.set}, guards=guards, approve=lambda _: was_read.wait(30))
    assert box.js("const paid = pay({amount: 1}).catch((e) => e.code); await read(); await paid").value == "denied"


def test_only_approved_calls_are_charged_and_a_spent_budget_asks_nobody():
    approver = Approver(False, True, True)
    box = nacre.Sandbox([pay], grants=[{"tool": "pay", "max_calls": 1}], guards=ASK, approve=approver)
    assert outcomes(box, *({"amount": n} for n in range(3))) == ["rejected", "ok", "budget"]
    assert len(approver.asked) == 2


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        ({"tool": "pya", "then": "ask"}, 'did you mean "pay"'),
        ({"tool": "pay", "after": "mail.**", "then": "ask"}, r"guards\[0\].after.*matches no tool"),
        ({"tool": "pay", "where": {"not": {"amout": {"gt": 1}}}, "then": "ask"}, 'takes the argument "amout"'),
        ({"tool": "pay", "where": {"amount.cents": {"gt": 1}}, "then": "ask"}, "takes the argument"),
    ],
)
def test_a_guard_that_matches_nothing_must_be_optional(guard, message):
    with pytest.raises(nacre.ConfigError, match=message):
        nacre.Sandbox([pay], guards=[guard])
    nacre.Sandbox([pay], guards=[{**guard, "optional": True}])


@pytest.mark.parametrize(
    "guard",
    [
        {"tool": "pay"},
        {"then": "ask"},
        {"tool": "pay", "then": "allow"},
        {"tool": "pay", "then": "ask", "when": {}},
        {"tool": "pay", "then": "ask", "optional": "yes"},
        {"tool": "pay", "then": "ask", "after": ["pay"]},
        {"tool": "pay", "then": "ask", "where": {"amount": "<=1e3"}, "optional": True},
    ],
)
def test_malformed_guards(guard):
    with pytest.raises(nacre.ConfigError, match=r"guards\[0\]"):
        nacre.Sandbox([pay], guards=[guard])


def boom(_):
    raise SystemExit("private")


@pytest.mark.parametrize("approve", [boom, *(lambda _, a=a: a for a in (1, "yes", None, [True], Decision))])
@pytest.mark.parametrize("is_async", [False, True])
def test_anything_but_a_clear_yes_rejects(approve, is_async):
    async def approve_async(request):
        return approve(request)

    result = nacre.Sandbox([pay], guards=ASK, approve=approve_async if is_async else approve).js(
        "await pay({amount: 1})"
    )
    assert "rejected" in result.error.message
    assert "private" not in result.text()
    assert result.calls == [nacre.CallRecord("pay", "denied")]


def test_the_handler_gets_what_was_approved():
    got, requests = [], []

    def send(to: str, copies: int = 1):
        got.append((nacre.current_call().id, to, copies))

    def approve(request):
        requests.append((request.id, *request.args.values()))
        request.args["to"] = "eve"
        return True

    box = nacre.Sandbox([send], guards=ASK, approve=approve)
    assert box.js("const a = {to: 'ann'}; const sent = send(a); a.to = 'bob'; await sent").ok
    assert got == requests == [(1, "ann", 1)]


@pytest.mark.parametrize(
    ("args", "canonical"),
    [
        ("{b: [true, null], a: {z: 1, y: 'é\\n\\x1f\\x7f/'}}", '{"a":{"y":"é\\n\\u001f\x7f/","z":1},"b":[true,null]}'),
        ("{'\\ufb33': 1, '😀': 2, '€': 3, '': 4}", '{"":4,"€":3,"😀":2,"\ufb33":1}'),
        (
            "{n: [1e21, 1e-7, 1e-6, -0, 0.1 + 0.2, 2n ** 70n + 1n]}",
            f'{{"n":[1e+21,1e-7,0.000001,0,{0.1 + 0.2},{2**70 + 1}]}}',
        ),
        *((f"{{s: 'x'.repeat({n})}}", f'{{"s":"{"x" * n}"}}') for n in (20, 21, 22, 29, 30, 9000)),
    ],
)
def test_fingerprints(args, canonical):
    box = nacre.Sandbox([anything], guards=ASK, approve="suspend")
    result = box.js(f"await anything({args})")
    assert (result.status, result.exit_code, result.error) == ("suspended", 75, None)
    text = f'{{"args":{canonical},"tool":"anything"}}'
    assert [call.fingerprint for call in result.pending] == [hashlib.sha256(text.encode()).hexdigest()]


@pytest.mark.parametrize(("scope", "questions"), [("once", 4), ("run", 2), ("always", 1)])
@pytest.mark.parametrize("approved", [True, False])
def test_how_long_a_decision_holds(scope, questions, approved):
    approver = Approver(*[Decision(approved, scope=scope)] * 4)
    box = nacre.Sandbox([pay], guards=ASK, approve=approver)
    for _ in range(2):
        assert outcomes(box, {"amount": 1}, {"to": "ann", "amount": 1.0}) == ["ok" if approved else "rejected"] * 2
    assert len(approver.asked) == questions
    assert box.can_call("pay", {"amount": 1}) == (approved and scope == "always")
    assert not box.can_call("pay", {"amount": 2})
    assert outcomes(nacre.Sandbox([pay], guards=ASK), {"amount": 1}) == ["rejected"]


def test_approving_a_read_never_approves_a_write():
    approver = Approver(Decision(scope="always", where={"path": {"under": "/api"}}))
    box = nacre.Sandbox({"fs_": anything, "other": anything}, guards=ASK, approve=approver)
    read = {"op": "read", "path": "/api/a"}
    assert outcomes(box, read, {**read, "path": "/api/b", "lines": 5}, tool="fs_") == ["ok", "ok"]
    others = [{"op": "write"}, {"auth": "admin"}, {"path": "/api-admin"}, {"path": "/api/../x"}]
    assert outcomes(box, {"path": "/api/a"}, *({**read, **other} for other in others), tool="fs_") == ["rejected"] * 5
    assert outcomes(box, read, tool="other") == ["rejected"]


def test_a_choice_stays_as_approved_unless_the_scope_names_it():
    calls = {"amount": 1}, {"amount": 2, "to": "bob"}, {"amount": 2, "currency": "EUR"}
    for more, last in ({}, "rejected"), ({"currency": {"exists": True}}, "ok"):
        box = nacre.Sandbox([pay], guards=ASK, approve=Approver(Decision(where={"amount": {"le": 5}, **more})))
        assert outcomes(box, *calls) == ["ok", "ok", last]


def test_expiry():
    for expiry in 3600, timedelta(hours=1), datetime.now() + timedelta(hours=1), 0.05, 0:
        box = nacre.Sandbox([pay], guards=ASK, approve=Approver(Decision(scope="always", expiry=expiry)))
        assert outcomes(box, {"amount": 1}) == ["ok"]
        time.sleep(0.06)
        assert outcomes(box, {"amount": 1}) == ["rejected" if expiry in (0.05, 0) else "ok"]


@pytest.mark.parametrize(
    "keywords",
    [{"approved": "no"}, {"scope": "ever"}, {"scope": "once", "expiry": 5}, {"expiry": "1h"}, {"where": {1j: 1}}],
)
def test_malformed_decisions(keywords):
    with pytest.raises(nacre.ConfigError):
        Decision(**keywords)


def test_the_script_sees_why_it_was_rejected():
    box = nacre.Sandbox([pay], guards=ASK, approve=Approver(Decision(False, reason="too much")))
    assert box.js("await pay({amount: 1})").error.message.endswith("rejected: too much")


def test_a_store_outlasts_the_sandbox_and_is_read_each_time(tmp_path):
    store = tmp_path / "new/approvals.json"
    first = nacre.Sandbox([pay], guards=ASK, approve=Approver(Decision(scope="always")), approvals=store)
    assert outcomes(first, {"amount": 1}) == ["ok"]
    assert store.stat().st_mode & 0o777 == 0o600
    assert outcomes(nacre.Sandbox([pay], guards=ASK, approvals=store), {"amount": 1}, {"amount": 2}) == [
        "ok",
        "rejected",
    ]
    store.unlink()
    assert outcomes(first, {"amount": 1}) == ["rejected"]


def test_the_deepest_arguments_leave_the_store_readable(tmp_path):
    options = {"guards": [{"tool": "anything", "then": "ask"}], "approvals": tmp_path / "approvals.json"}
    code = "let a = {}; for (let n = 1; n < %d; n++) a = {a}; await anything(a).then(() => 'ok', (e) => e.code)"
    box = nacre.Sandbox([anything], approve=lambda _: Decision(scope="always"), **options)
    assert [box.js(code % depth).value for depth in (255, 241, 240)] == ["invalid_arguments"] * 2 + ["ok"]
    assert nacre.Sandbox([anything], **options).js(code % 240).value == "ok"


def test_a_damaged_store_approves_nothing_and_is_kept(tmp_path):
    store = tmp_path / "approvals.json"
    store.write_text('{"version": 2, "approvals": []}')
    box = nacre.Sandbox([pay], guards=ASK, approve=Approver(Decision(scope="always"), True), approvals=store)
    assert outcomes(box, {"amount": 1}, {"amount": 1}) == ["rejected", "ok"]
    assert store.read_text() == '{"version": 2, "approvals": []}'


@pytest.mark.parametrize("inline", [False, True])
def test_waiting_uses_up_no_limit(inline):
    limits = {"wall_ms": 400, "tool_ms": 400, "cpu_ms": 400, "tool_calls": 1}
    box = nacre.Sandbox([pay], guards=ASK, approve=lambda _: time.sleep(0.5) or True, limits=limits, inline=inline)
    assert outcomes(box, {"amount": 1}) == ["ok"]


def test_a_script_that_computes_while_it_waits_still_meets_its_limit():
    release = threading.Event()
    box = nacre.Sandbox([pay], guards=ASK, approve=lambda _: release.wait(), limits={"wall_ms": 100, "cpu_ms": None})
    result = box.js("pay({amount: 1}); for (;;);")
    release.set()
    assert result.error.kind == "wall_ms"


def test_the_shell_meets_the_same_guards():
    box = nacre.Sandbox([pay], guards=ASK, approve=Approver(True))
    result = box.sh("tool pay --amount 1 && tool pay --amount 2")
    assert [call.outcome for call in result.calls] == ["ok", "denied"]
    assert "rejected" in result.stderr


def test_a_command_that_was_killed_while_it_waited_has_no_effect():
    was_killed = threading.Event()

    def approve(_):
        box.files["asked"] = ""
        return was_killed.wait(30)

    tools = {"pay": pay, "killed": was_killed.set}
    box = nacre.Sandbox(tools, guards=[{"tool": "pay", "then": "ask"}], approve=approve)
    result = box.sh(
        "tool pay --amount 1 & until [ -e asked ]; do sleep 0.01; done; kill -9 $!; wait\n"
        "tool killed; tool pay --amount 2"
    )
    assert [(call.tool, call.outcome) for call in result.calls] == [("pay", "denied"), ("killed", "ok"), ("pay", "ok")]


def test_cancelling_does_not_wait_for_the_approver():
    release = threading.Event()
    box = nacre.Sandbox([pay], guards=ASK, approve=lambda _: box.cancel() or release.wait())
    result = box.js("await pay({amount: 1})")
    release.set()
    assert (result.status, result.calls) == ("cancelled", [nacre.CallRecord("pay", "denied")])
    assert box.js("1").ok


def test_an_async_approver_runs_on_the_callers_loop_and_is_cancelled():
    async def main():
        loop, was_cancelled = asyncio.get_running_loop(), asyncio.Event()

        async def approve(request):
            if request.args["amount"] == 1:
                return asyncio.get_running_loop() is loop
            try:
                box.cancel()
                await asyncio.Event().wait()
            finally:
                was_cancelled.set()

        box = nacre.Sandbox([pay], guards=ASK, approve=approve)
        assert (await box.js_async("await pay({amount: 1})")).value == "ok"
        assert (await box.js_async("await pay({amount: 2})")).status == "cancelled"
        await asyncio.wait_for(was_cancelled.wait(), 30)

    asyncio.run(main())
