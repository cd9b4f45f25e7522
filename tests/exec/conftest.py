"""The providers. Only local and bubblewrap are real; the others meet stand-ins that themselves need bubblewrap."""

import functools
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nacre
import pytest
from programs import program

HERE = Path(__file__).parent
CALL = "try { return await exec.run(%s) } catch (e) { return {error: e.message, code: e.code} }"


@functools.cache
def why_bubblewrap_fails():
    command = [program("bwrap"), "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def copy_bubblewrap(folder):
    original = program("bwrap")
    for path in [original, *original.parent.parent.glob("lib/libcap.so.2")]:
        (folder / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, folder / path.parent.name)
    return folder / original.parent.name / original.name


class Provider:
    def __init__(self, name, folder, monkeypatch):
        if name != "local" and why_bubblewrap_fails():
            pytest.skip(f"this system refuses bubblewrap: {why_bubblewrap_fails()}")
        self.name, self.state, self.scratch = name, folder / "state", folder / 'a:b,"c'
        self.state.mkdir()
        self.scratch.mkdir()
        if name != "local":
            (self.state / "bwrap").symlink_to(program("bwrap"))
        monkeypatch.setenv("TMPDIR", str(self.scratch))
        monkeypatch.setenv("HOST_ONLY", "a credential")
        self.settings = {"provider": name, "image": "an-image"}
        if name == "local":
            self.settings = {"provider": name, "unsafe": True}
        elif name == "bubblewrap":
            self.settings = {"program": str(copy_bubblewrap(folder))}
        elif name in ("docker", "podman"):
            client = self.state / name
            client.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", str(HERE / "engine.py")])} "$@"\n')
            client.chmod(0o755)
            monkeypatch.setenv("CONTAINER_STAND_IN", str(self.state))
            self.settings["program"] = str(client)
        else:
            monkeypatch.setenv(f"{name.upper()}_STAND_IN", str(self.state))
            monkeypatch.setenv("PYTHONPATH", str(HERE / "sdks"))
        self.boxes = []

    def sandbox(self, settings=None, **options):
        options.setdefault("grants", [{"tool": "exec.run"}])
        self.boxes.append(nacre.Sandbox(exec={**self.settings, **(settings or {})}, **options))
        return self.boxes[-1]

    @staticmethod
    def run(box, argv, **arguments):
        """Gives the tool's result, or its error. Text stands for a command of /bin/sh."""
        arguments["argv"] = ["/bin/sh", "-c", argv] if isinstance(argv, str) else argv
        result = box.js(CALL % json.dumps(arguments))
        assert result.ok, result.text()
        return result.value

    def log(self):
        return [json.loads(line) for line in (self.state / "log").read_text().splitlines()]

    def close(self):
        """Closing waits for the clean-up."""
        for box in self.boxes:
            box.close()
        assert list(self.scratch.iterdir()) == []
        assert list(self.state.glob("nacre-exec-*")) == [] or (self.state / "removal fails").exists()


@pytest.fixture
def open_folder():
    """Under root, bubblewrap runs as nobody, who cannot reach pytest's folders and perhaps not the build's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(params=["local", "bubblewrap", "docker", "daytona", "modal"])
def provider(request, open_folder, monkeypatch):
    made = Provider(request.param, open_folder, monkeypatch)
    yield made
    made.close()
