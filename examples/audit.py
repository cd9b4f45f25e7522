"""Every run and every decision is an event. The file is a hash chain, so a changed line shows."""

import json
import tempfile
from pathlib import Path

import nacre


def read_record(id: int) -> str:
    return f"record {id}"


GRANTS = [{"tool": "read_record", "where": {"id": {"lt": 100}}}]

with tempfile.TemporaryDirectory() as folder:
    log = Path(folder, "audit.jsonl")
    with nacre.Sandbox([read_record], grants=GRANTS, audit=log) as box:
        box.js("await read_record({id: 7}); await read_record({id: 700})", trace_id="ticket-12")
    for line in log.read_text().splitlines():
        event = json.loads(line)
        print(*(event[key] for key in ("trace", "type", "tool", "outcome", "status") if event.get(key)))
