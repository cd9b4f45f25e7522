"""Scripts that never end by themselves, and honest ones that look like them. Never run these outside a sandbox."""

import json
import subprocess
import sys

import pytest
from support import NACRE, load_cases

LIMITS = ["cpu_ms=500", "wall_ms=2000", "memory_mb=64", "files_mb=16"]
LARGEST_HOST_KIB = 300 * 1024
# A child inherits its parent's peak memory, so the parent has to be smaller than pytest.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@pytest.mark.parametrize("case", load_cases("runaway.jsonl"))
def test_runaway(case):
    limits = [word for limit in LIMITS for word in ("--limit", limit)]
    if case["expect"] == "ok":
        limits += ["--limit", "wall_ms=60000"]  # The machine may be busy.
    command = [sys.executable, "-S", "-c", MEASURE, NACRE, case["lang"], *limits, "--json", "-"]
    done = subprocess.run(command, input=case["script"].encode(), capture_output=True, timeout=120, check=False)
    result = json.loads(done.stdout)
    assert done.returncode == result["exit_code"]
    assert int(done.stderr) < LARGEST_HOST_KIB
    assert result["usage"]["memory_bytes"] <= 64 << 20
    if case["expect"] == "ok":
        assert (result["status"], result["stdout"]) == ("ok", case["stdout"])
    else:
        assert result["exit_code"] != 0
        assert result["error"] or result["stderr"]
