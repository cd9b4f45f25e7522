"""A mount gives a script no secret, and no way to approve its own calls."""

import os

import pytest
from support import nacre, write_files


@pytest.fixture(params=["option", "configuration"])
def refusal(request, run, tmp_path):
    def refusal(folder, mode, **config):
        if request.param == "option":
            return run("1", options=["--mount", f"{tmp_path / folder}:{mode}"], **config).get("refusal")
        return run("1", mounts=[{"host": folder, "mode": mode}], **config).get("refusal")

    write_files(tmp_path, {"data/keys/key": "value", "data/key/a": ""})
    (tmp_path / "link").symlink_to("data")
    return refusal


def test_a_secrets_file(refusal):
    secrets = {"key": {"file": "link/keys/key"}}
    for folder in ".", "link", "data/keys":
        assert 'could read the secret "key"' in refusal(folder, "ro", secrets=secrets)
    assert refusal("data/key", "rw", secrets=secrets) is None


def test_the_state_folder(refusal, tmp_path):
    assert refusal(".", "overlay") is None
    assert "could write" in refusal(".", "rw")
    nacre("secret", "set", "key", stdin=b"value", env=os.environ | {"NACRE_HOME": str(tmp_path / "home")})
    for folder in ".", "home", "home/secrets":
        assert "could read" in refusal(folder, "overlay")
    assert refusal("data", "rw") is None


def test_the_files_of_the_hosts_own_process(run):
    result = run("cat comm", "sh", options=["--mount", "/proc/self:ro"])
    assert (result["stdout"], result["stderr"]) == ("", "cat: comm: Permission denied\n")
