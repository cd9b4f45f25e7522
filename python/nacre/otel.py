"""Audit events as OpenTelemetry spans. It needs the extra `nacre-sandbox[otel]`.

box = nacre.Sandbox(tools=[...], on_event=nacre.otel.Spans())
box.js(code, trace_id=nacre.otel.traceparent())
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Any

from ._native import VERSION, encode

try:
    _trace = import_module("opentelemetry.trace")
    _context = import_module("opentelemetry.context")
    _w3c = import_module("opentelemetry.trace.propagation.tracecontext").TraceContextTextMapPropagator()
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("nacre.otel needs OpenTelemetry; install nacre-sandbox[otel]") from missing

__all__ = ["Spans", "traceparent"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ENVELOPE = frozenset(["version", "type", "time"])


def traceparent() -> str | None:
    """The current span, in the form that makes a run's span its child when given as `trace_id`."""
    carrier: dict[str, str] = {}
    _w3c.inject(carrier)
    return carrier.get("traceparent")


class Spans:
    """An `on_event` that makes a span for each run, and beneath it one for each call, with the events' own times."""

    def __init__(self, tracer_provider: Any = None) -> None:
        self._tracer = _trace.get_tracer("nacre", VERSION, tracer_provider)
        self._runs: dict[str, tuple[Any, dict[int, Any]]] = {}

    def __call__(self, event: dict[str, Any]) -> None:
        kind, time = event["type"], _nanoseconds(event["time"])
        if kind == "run_start":
            parent = _w3c.extract({"traceparent": event["trace"] or ""}, _context.Context())
            span = self._tracer.start_span("nacre.run", parent, attributes=_attributes(event), start_time=time)
            self._runs[event["run"]] = span, {}
        elif event["run"] not in self._runs:
            return
        elif "call" in event:
            self._note_call(event, time)
        elif kind == "run_end":
            run, calls = self._runs.pop(event["run"])
            for unfinished in calls.values():
                unfinished.end(time)
            _end(run, event, time, None if event["status"] in ("ok", "suspended") else event["status"])
        else:
            self._runs[event["run"]][0].add_event(f"nacre.{kind}", _attributes(event), time)

    def _note_call(self, event: dict[str, Any], time: int) -> None:
        run, calls = self._runs[event["run"]]
        if event["call"] not in calls:
            tool = {"gen_ai.tool.name": event["tool"]} if event["tool"] else {}
            calls[event["call"]] = self._tracer.start_span(
                f"execute_tool {event['tool'] or ''}".rstrip(),
                _trace.set_span_in_context(run),
                attributes={"gen_ai.operation.name": "execute_tool", **tool},
                start_time=time,
            )
        if event["type"] == "call":
            _end(calls.pop(event["call"]), event, time, None if event["outcome"] == "ok" else event["outcome"])
            return
        calls[event["call"]].add_event(f"nacre.{event['type']}", _attributes(event), time)
        if event.get("outcome") == "deny" or event.get("verdict") == "reject":
            _end(calls.pop(event["call"]), event, time, event.get("code") or "rejected")


def _end(span: Any, event: dict[str, Any], time: int, error: str | None) -> None:
    span.set_attributes(_attributes(event))
    if error:
        span.set_attribute("error.type", error)
        span.set_status(_trace.Status(_trace.StatusCode.ERROR))
    span.end(time)


def _nanoseconds(time: str) -> int:
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1) * 1000


def _attributes(event: dict[str, Any]) -> dict[str, Any]:
    return {
        f"nacre.{key}": value if isinstance(value, str | int | float) else encode(value).decode()
        for key, value in event.items()
        if value is not None and key not in _ENVELOPE
    }
