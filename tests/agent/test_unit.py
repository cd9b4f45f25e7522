"""The gateway's systemd unit."""

import os
import shutil
import subprocess

import pytest
from support import NACRE, ROOT

UNIT = ROOT / "packaging/nacre-gateway.service"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_has_nothing_to_say_of_it(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    done = subprocess.run(
        ["systemd-analyze", "--user", "verify", UNIT], env=env, capture_output=True, text=True, check=False
    )
    if "Failed to initialize manager" in done.stderr:
        pytest.skip(f"systemd cannot run here: {done.stderr}")
    assert (done.returncode, UNIT.name in done.stderr) == (0, False), done.stderr


def test_its_command_finds_a_program_in_the_users_home(agent, tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/nacre").symlink_to(NACRE)
    unit = dict(
        line.split("=", 1) for line in UNIT.read_text().replace("%h", str(tmp_path)).splitlines() if "=" in line
    )
    agent.env.update([unit["Environment"].split("=")])
    agent.command = unit["ExecStart"].split()
    process = agent.start(stderr=subprocess.PIPE, text=True)
    assert "the gateway is running" in process.stderr.readline()
    process.terminate()
    assert process.wait(30) == 0
