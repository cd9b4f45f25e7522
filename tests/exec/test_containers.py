"""What the docker and podman clients are asked for. No engine is involved."""

import os

import pytest

pytestmark = pytest.mark.parametrize("provider", ["docker", "podman"], indirect=True)


def test_a_container_is_confined_and_then_removed(provider):
    assert provider.run(provider.sandbox(), ["echo", "an argument"], env={"A": "a value"})["stderr"] == ""
    run, removal = provider.log()
    user = f"{os.geteuid()}:{os.getegid()}" if os.geteuid() else "65534:65534"
    assert set(run) >= {
        *("--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", f"--user={user}"),
        *("--memory=1024m", "--memory-swap=1024m", "--cpus=1", "--pids-limit=256"),
    }
    assert run[-3:] == ["--", "an-image", "/run/start"]
    assert not any("a value" in word or "an argument" in word for word in run)
    assert (removal[:2], f"--name={removal[-1]}" in run) == (["rm", "--force"], True)


def test_the_user_can_say_otherwise(provider):
    provider.run(provider.sandbox({"user": "0:0", "memory_mb": None, "cpus": 4, "network": True}), ["true"])
    run = provider.log()[0]
    assert {"--user=0:0", "--cpus=4"} <= set(run)
    assert not any(word.startswith(("--memory", "--network")) for word in run)


def test_a_missing_image_is_an_error_and_not_an_exit_code(provider):
    assert "Unable to find image" in provider.run(provider.sandbox({"image": "missing"}), ["true"])["error"]
