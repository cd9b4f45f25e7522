"""Stands in for the docker and podman clients. It logs its arguments, refuses an option that it does not know, and
runs the container's command under bubblewrap, in a session of its own: as with an engine, only `rm` ends it early."""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

STATE = Path(os.environ["CONTAINER_STAND_IN"])


def run(arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ["rm", "interactive", "init", "read-only"]:
        parser.add_argument(f"--{flag}", action="store_true")
    valued = "name log-driver cap-drop security-opt tmpfs env workdir entrypoint network user userns memory memory-swap"
    for option in [*valued.split(), "cpus", "pids-limit"]:
        parser.add_argument(f"--{option}")
    parser.add_argument("--mount", action="append")
    parser.add_argument("image")
    parser.add_argument("command", nargs="*")
    given = parser.parse_args(arguments)
    if given.image == "missing":
        print("Unable to find image 'missing:latest' locally", file=sys.stderr)
        return 125
    print("WARNING: an engine's own remark", file=sys.stderr, flush=True)
    command = [STATE / "bwrap", "--unshare-pid", "--chdir", given.workdir]
    for folder in "/usr", "/bin", "/lib", "/lib64":
        command += ["--ro-bind-try", folder, folder]
    command += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    command += ["--unshare-net"] if given.network == "none" else []
    for mount in given.mount:
        fields = dict(field.partition("=")[::2] for field in next(csv.reader([mount])))
        command += ["--ro-bind" if "readonly" in fields else "--bind", fields["source"], fields["target"]]
    environment = {"PATH": "/usr/bin:/bin", **dict([given.env.split("=")])}
    container = subprocess.Popen([*command, given.entrypoint, *given.command], env=environment, start_new_session=True)
    (STATE / given.name).write_text(str(container.pid))
    code = container.wait()
    remove(given.name)
    return code


def remove(name):
    if not (STATE / name).exists():
        print(f"Error response from daemon: No such container: {name}", file=sys.stderr)
        return 1
    with suppress(ProcessLookupError):
        os.killpg(int((STATE / name).read_text()), signal.SIGKILL)
    (STATE / name).unlink()
    return 0


with (STATE / "log").open("a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
if sys.argv[1] == "run":
    sys.exit(run(sys.argv[2:]))
if (STATE / "removal fails").exists():
    sys.exit("the engine has gone away")
sys.exit(remove(sys.argv[-1]))
