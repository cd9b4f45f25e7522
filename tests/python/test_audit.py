"""Audit events, their sinks and their spans."""

import asyncio
import json
import queue
import threading
import time

import nacre
import pytest

GUARDS = [{"tool": "echo", "where": {"text": {"eq": "ask"}}, "then": "ask"}]
SCRIPT = """
await echo({text: 'PRIVATE'}); await echo({text: 'ask'}); await echo({PRIVATE: 1}).catch(() => {});
await tools.PRIVATE().catch(() => {}); console.log('PRIVATE'); throw Object.assign(Error('PRIVATE'), {name: 'PRIVATE'});
"""


def echo(text: str):
    return text


def take_run(events):
    taken = [events.get(timeout=30)]
    while taken[-1]["type"] != "run_end":
        taken.append(events.get(timeout=30))
    return taken


def audited(script, **keywords):
    events = queue.Queue()
    nacre.Sandbox([echo], guards=GUARDS, approve=lambda _: True, on_event=events.put, **keywords).js(script)
    return take_run(events)


def test_events_say_what_was_decided_and_carry_no_content():
    events = audited(SCRIPT, trace_id="t-1")
    assert [
        tuple(event.get(key) for key in ("type", "call", "tool", "outcome", "code", "grant", "guard"))
        for event in events[1:-1]
    ] == [
        ("decision", 1, "echo", "allow", None, 0, None),
        ("call", 1, "echo", "ok", None, None, None),
        ("decision", 2, "echo", "ask", None, 0, 0),
        ("approval", 2, "echo", None, None, None, None),
        ("decision", 2, "echo", "allow", None, 0, 0),
        ("call", 2, "echo", "ok", None, None, None),
        ("decision", 3, "echo", "deny", "invalid_arguments", None, None),
        ("decision", 4, None, "deny", "unknown_tool", None, None),
    ]
    assert (events[0]["type"], events[-1]["status"], events[-1]["calls"]) == ("run_start", "error", 4)
    assert {(event["run"], event["trace"], event["parent"]) for event in events} == {(events[0]["run"], "t-1", None)}
    assert "PRIVATE" not in json.dumps(events)


def test_captured_content_is_bounded():
    events = audited(
        "await echo({text: 'a'}); await echo({text: 'b'.repeat(1e6)}); console.log('c')", capture_content=True
    )
    assert (events[1]["args"], events[2]["result"], events[-1]["stdout"]) == ({"text": "a"}, "a", "c\n")
    assert (len(events[3]["args"]), events[3]["args_truncated"]) == (65536, True)


def test_limits_are_events():
    *_, limit, end = audited("for (;;);", limits={"steps": 1000})
    assert (limit["type"], limit["limit"], limit["value"], end["status"]) == ("limit", "steps", 1000, "limit")


def test_a_stuck_sink_stalls_no_run_and_loses_nothing():
    release, events = threading.Event(), queue.Queue()
    with nacre.Sandbox([echo], on_event=lambda event: (release.wait(), events.put(event))) as box:
        assert all(box.js("await echo({text: 'a'})", trace_id=str(n)).ok for n in range(3))
    assert events.empty()
    release.set()
    assert [take_run(events)[0]["trace"] for _ in range(3)] == ["0", "1", "2"]


def test_a_slow_sink_is_reported(monkeypatch):
    monkeypatch.setattr("nacre._events.SLOW_SECONDS", 0.01)
    problems = queue.Queue()
    assert nacre.Sandbox(on_event=lambda _: time.sleep(0.02), on_event_error=problems.put).js("1").ok
    assert "with one event" in str(problems.get(timeout=30))


def test_a_broken_sink_fails_no_run():
    def broken(_):
        raise SystemExit

    problems = queue.Queue()
    assert nacre.Sandbox([echo], on_event=broken, on_event_error=problems.put).js("await echo({text: 'a'})").ok
    assert all(isinstance(problems.get(timeout=30), SystemExit) for _ in range(4))


def test_an_async_sink():
    async def main():
        events = asyncio.Queue()
        assert (await nacre.Sandbox(on_event=events.put).js_async("1")).ok
        return [(await asyncio.wait_for(events.get(), 30))["type"] for _ in range(2)]

    assert asyncio.run(main()) == ["run_start", "run_end"]


def test_an_audit_file_that_fails_stops_calls(tmp_path):
    log, problems = tmp_path / "log", queue.Queue()
    box = nacre.Sandbox([echo], audit=log, on_event_error=problems.put)
    assert box.js("await echo({text: 'a'})").ok
    assert len(log.read_text().splitlines()) == 4
    log.unlink()
    assert "audit log cannot be written" in box.js("await echo({text: 'a'})").error.message
    assert "has been removed" in str(problems.get(timeout=30))
    with pytest.raises(nacre.ConfigError, match="cannot write the audit file"):
        nacre.Sandbox(audit=tmp_path)


def test_spans():
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from nacre import otel
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exported = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exported))
    export = otel.Spans(provider)
    with provider.get_tracer("test").start_as_current_span("turn"):
        events = audited(SCRIPT, trace_id=otel.traceparent())
    for event in events:
        export(event)
    turn, *calls, run = exported.get_finished_spans()
    assert (run.name, run.parent.span_id) == ("nacre.run", turn.context.span_id)
    assert [call.attributes.get("error.type") for call in calls] == [None, None, "invalid_arguments", "unknown_tool"]
    assert {call.parent.span_id for call in calls} == {run.context.span_id}
    assert run.start_time <= calls[0].start_time <= calls[0].end_time <= run.end_time
    assert [event.name for event in calls[1].events] == ["nacre.decision", "nacre.approval", "nacre.decision"]
