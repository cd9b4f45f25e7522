"""The agent, against the tests' servers on loopback, over TLS. Its state is in the build folder, on a real disk."""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import BUILD, NACRE, OURS, ROOT, Row, Sample, agree, race, whole_process

sys.path.append(str(ROOT / "tests/agent"))
vendors: Any = importlib.import_module("vendors")

OWNER, TURNS, RENEWAL_SECONDS = 11, 41, 3
SAVE = {"name": "sum", "description": "Adds.", "inputs": {"a": 2, "b": 3}}


def memory(pid: int, field: str) -> dict[str, float]:
    return {OURS: int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024}


def await_poll(telegram: Any) -> None:
    while not telegram.calls or telegram.calls[-1][0] != "getUpdates" or telegram.updates:
        time.sleep(0.002)


def exchange(telegram: Any, text: str) -> Sample:
    """From an update's arrival until the answer has reached the server, less the servers' processor time."""
    await_poll(telegram)
    telegram.count += 1
    message = {"from": {"id": OWNER}, "chat": {"id": OWNER}, "text": text}
    start = time.perf_counter() - time.process_time()
    with telegram.changed:
        telegram.updates.append({"update_id": telegram.count, "message": message})
        telegram.changed.notify_all()
    answer = telegram.sent.get(timeout=30)["text"]
    return Sample(time.perf_counter() - time.process_time() - start, answer)


def median_turn(telegram: Any, text: str, answer: str) -> dict[str, float]:
    seconds = []
    for _ in range(TURNS):
        exchange(telegram, "/new")
        turn = exchange(telegram, text)
        agree({OURS: turn.answer, "expected": answer})
        seconds.append(turn.seconds)
    return {OURS: statistics.median(seconds)}


def gateway(model: Any, telegram: Any, env: dict[str, str]) -> Iterator[Row]:
    with subprocess.Popen([NACRE, "gateway"], env=env, stderr=subprocess.DEVNULL) as process:
        try:
            await_poll(telegram)
            yield Row("The idle gateway, resident", memory(process.pid, "VmRSS"), ceiling=10 << 20, unit="bytes")
            yield Row("Of that, not pages of files", memory(process.pid, "RssAnon"), unit="bytes")
            model.replies += [vendors.run("return 6 * 7"), "42"] * TURNS
            turn = median_turn(telegram, "6 times 7", "42")
            yield Row("A turn from Telegram: two model calls and a script", turn, ceiling=0.01)
            model.replies += [vendors.run("return inputs.a + inputs.b", save=SAVE), "Five."]
            exchange(telegram, "2+3")
            yield Row("A saved script from Telegram", median_turn(telegram, "2+3", "5"), ceiling=0.01)
            await_poll(telegram)
            yield Row("The gateway just after those, resident", memory(process.pid, "VmRSS"), unit="bytes")
            time.sleep(RENEWAL_SECONDS + 1)
            renewed = memory(process.pid, "VmRSS")
            yield Row("The same once it has been idle for `renew_after`", renewed, ceiling=10 << 20, unit="bytes")
        finally:
            process.terminate()


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=BUILD) as home:
        certificate = vendors.make_certificate(Path(home, "certificates"))
        model, telegram = vendors.start_provider(certificate), vendors.start_telegram(certificate)
        settings = {"model": "openai/m", "telegram": {"url": telegram.url, "users": [OWNER]}}
        settings["renew_after"] = f"{RENEWAL_SECONDS}s"
        Path(home, "agent.json").write_text(json.dumps(settings))
        env = {"PATH": os.defpath, "NACRE_HOME": home, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": vendors.KEY}
        env["SSL_CERT_DIR"] = f"{certificate.parent}:/etc/ssl/certs"
        yield from gateway(model, telegram, env | {"TELEGRAM_BOT_TOKEN": vendors.TOKEN})
        command = ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in env.items()), str(NACRE)]
        whole = race({OURS: lambda: Sample(whole_process(20, *command, "agent", "-m", "2+3")[0], None)})
        yield Row("A saved script by `nacre agent -m`, whole process", whole, ceiling=0.01)
    model.shutdown()
    telegram.shutdown()
