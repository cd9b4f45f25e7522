"""usage: worker.py ADDRESS QUEUE FOLDER. Each call of a tool adds a line to FOLDER/calls."""

import asyncio
import json
import os
import sys
from datetime import timedelta
from pathlib import Path

import nacre
from flows import Scripts
from nacre.temporal import Activities
from temporalio.client import Client
from temporalio.worker import Worker

ADDRESS, QUEUE, FOLDER = sys.argv[1], sys.argv[2], Path(sys.argv[3])


class FolderStore:
    def __getitem__(self, name):
        return (FOLDER / name).read_bytes()

    def __setitem__(self, name, data):
        (FOLDER / name).write_bytes(data)


def note(value):
    call = nacre.current_call()
    with (FOLDER / "calls").open("a") as log:
        print(json.dumps({"tool": call.tool, "id": call.id, "value": value, "pid": os.getpid()}), file=log)
    return value


def quote(amount: int):
    return note(amount)


def pay(amount: int):
    return note(amount)


async def hang():
    """Only the first time."""
    is_first = not (FOLDER / "calls").exists()
    note("began")
    try:
        await asyncio.sleep(60 if is_first else 0)
    except asyncio.CancelledError:
        note("cancelled")
        raise


async def main():
    options = {
        "tools": [quote, pay, hang],
        "grants": [{"tool": "quote", "max_calls": 2}, {"tool": "pay"}, {"tool": "hang"}],
        "guards": [{"tool": "pay", "then": "ask"}],
    }
    key = b"k" * 32
    activities = [Activities(key, **options).run, Activities(key, name="large", store=FolderStore(), **options).run]
    worker = Worker(
        await Client.connect(ADDRESS),
        task_queue=QUEUE,
        workflows=[Scripts],
        activities=activities,
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
    )
    async with worker:
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
