"""What the stand-ins for the Daytona and Modal SDKs share: a sandbox that is a folder, with commands under bubblewrap.
Each call is logged, so that test_services.py can hold it against the real SDK's signature."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

STATE = Path(os.environ.get("DAYTONA_STAND_IN") or os.environ["MODAL_STAND_IN"])


def logged(name, is_method=True):
    def decorate(function):
        def call(*args, **keywords):
            with (STATE / "log").open("a") as log:
                print(json.dumps([name, args[is_method:], keywords], default=vars), file=log)
            return function(*args, **keywords)

        return call

    return decorate


class Machine:
    def __init__(self, name, has_network):
        self._folder, self._has_network = STATE / name, has_network

    def boot(self):
        (STATE / "creating").touch()
        while (STATE / "creation waits").exists():
            time.sleep(0.01)
        self._folder.mkdir()
        if (STATE / "reply is lost").exists():
            raise ConnectionError("no reply")
        return self

    def put(self, local, remote):
        shutil.copy(local, self._folder / remote.removeprefix("/tmp/"))

    def get(self, remote, local):
        forged = STATE / "forged.tar"
        shutil.copyfile(forged if forged.exists() else self._folder / remote.removeprefix("/tmp/"), local)

    def run(self, argv):
        command = [STATE / "bwrap", "--unshare-pid", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
        for folder in "/usr", "/bin", "/lib", "/lib64":
            command += ["--ro-bind-try", folder, folder]
        command += ["--bind", self._folder, "/tmp", *([] if self._has_network else ["--unshare-net"])]
        return subprocess.run([*command, *argv], env={"PATH": "/usr/bin:/bin"}, check=False).returncode

    def destroy(self):
        if (STATE / "removal fails").exists():
            raise ConnectionError("the service has gone away")
        subprocess.run(["chmod", "-R", "u+rwX", self._folder], check=False, capture_output=True)
        subprocess.run(["rm", "-rf", self._folder], check=True)
