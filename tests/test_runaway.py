"""Scripts that never end by themselves, and honest ones that look like them. Never run these outside a sandbox."""

import json
import os
import subprocess

import pytest
from support import NACRE, load_cases

LIMITS = ["cpu_ms=500", "wall_ms=2000", "memory_mb=64", "files_mb=16"]
LARGEST_HOST_KIB = 300 * 1024


@pytest.mark.parametrize("case", load_cases("runaway.jsonl"))
def test_runaway(case):
    limits = [word for limit in LIMITS for word in ("--limit", limit)]
    if case["expect"] == "ok":
        limits += ["--limit", "wall_ms=60000"]  # The machine may be busy.
    with subprocess.Popen(
        [NACRE, case["lang"], *limits, "--json", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdin.write(case["script"].encode())
        child.stdin.close()
        result = json.load(child.stdout)
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == result["exit_code"]
    assert usage.ru_maxrss < LARGEST_HOST_KIB
    assert result["usage"]["memory_bytes"] <= 64 << 20
    if case["expect"] == "ok":
        assert (result["status"], result["stdout"]) == ("ok", case["stdout"])
    else:
        assert result["exit_code"] != 0
        assert result["error"] or result["stderr"]
