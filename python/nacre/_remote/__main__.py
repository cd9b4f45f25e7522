"""Runs one job on a service. src/exec/remote.c says what the files `outcome` and `remains` hold."""

import importlib
import json
import resource
import signal
import sys
from pathlib import Path

from . import archive
from .job import UNLIMITED, Job, RemoteError, Service

_SERVICES = {"daytona": "DaytonaService", "modal": "ModalService"}
_STARTED = b"nacre: the program starts\n"
_BYTES_PER_ENTRY = 12 * 1024  # its header and padding, a long name and a long target
_LONGEST_MESSAGE = 400
_LONGEST_SLEEP_SECONDS = 10**6

# Runs in the remote sandbox, where the program could interfere with it. So its limits only save time: the service
# ends the sandbox, and the archive is checked here.
_SUPERVISOR = """
set -e
folder=$1 seconds=$2 output=$3 largest=$4
mkdir "$folder"; cd "$folder"; tar -xpof "$folder.tar"; : >stdout; : >stderr
set +e
(cd workspace && exec setsid env -i PATH="$PATH" HOME=/tmp LANG=C.UTF-8 sh ../start) <stdin >stdout 2>stderr &
program=$!
(sleep "$seconds"; : >late; kill -9 "-$program") &
timer=$!
(while [ $(($(wc -c <stdout) + $(wc -c <stderr))) -le "$output" ]; do sleep 0.1; done; kill -9 "-$program") &
meter=$!
wait "$program"; echo $? >status
kill -9 "$timer" "$meter" "-$program"
if [ -e late ]; then echo timeout >status; fi
{ tar -cf - status stdout stderr workspace || : >failed; } | head -c "$largest" >"$folder.tar"
[ ! -e failed ]
"""


class _Stopped(BaseException):
    pass


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stopped


def _explain(problem: BaseException) -> str:
    text = str(problem) if isinstance(problem, RemoteError) else f"{type(problem).__name__}: {problem}"
    return text[:_LONGEST_MESSAGE]


def _report(name: str, text: str) -> None:
    Path(name).write_bytes(text.encode(errors="replace"))


def _exchange(service: Service, job: Job) -> str:
    """Gives the outcome."""
    folder = f"/tmp/{job.name}"
    largest = min(job.files_bytes + job.output_bytes + (job.file_count + 16) * _BYTES_PER_ENTRY, UNLIMITED // 2)
    seconds = min(job.timeout_ms / 1000, _LONGEST_SLEEP_SECONDS)
    limits = [f"{seconds:.3f}", str(min(job.output_bytes + len(_STARTED), largest)), str(largest)]
    service.upload("out.tar", f"{folder}.tar")
    code = service.run(["/bin/sh", "-c", f"exec >/dev/null 2>&1{_SUPERVISOR}", "sh", folder, *limits])
    # Neither SDK bounds a download.
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest if hard < 0 else min(largest, hard), hard))
    service.download(f"{folder}.tar", "back.tar")
    reports = archive.unpack("back.tar", Path("returned"), job, len(_STARTED))
    status = reports["status"].strip().decode(errors="replace")
    if _STARTED not in reports["stderr"]:
        raise RemoteError(f"the image could not start the program: {reports['stderr'].decode(errors='replace')}")
    if status != "timeout" and (code or not status.isascii() or not status.isdigit()):
        raise RemoteError("the workspace could not be read back whole")
    sys.stdout.buffer.write(reports["stdout"])
    sys.stderr.buffer.write(reports["stderr"])
    return status


def _use(service: Service, job: Job, provider: str) -> str:
    """A stop waits for the creation, so that there is something to delete, and does not disturb the deletion."""
    stops: list[object] = []
    signal.signal(signal.SIGTERM, lambda *arguments: stops.append(arguments))
    remains = f"the {provider} sandbox {job.name} may be there for {job.life_seconds} seconds more"
    _report("remains", remains)
    try:
        try:
            service.create(job)
            signal.signal(signal.SIGTERM, _stop)
            if stops:
                _stop()
            return _exchange(service, job)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    finally:
        try:
            service.delete()
            Path("remains").unlink()
        except Exception as problem:
            _report("remains", f"{remains}: {_explain(problem)}")


def _run(provider: str) -> str:
    settings = json.loads(Path("settings").read_bytes())
    if settings.pop("version") != 1:
        raise RemoteError("the Python package nacre-sandbox is of another release than the program that runs it")
    try:
        module = importlib.import_module(f".on_{provider}", __package__)
    except ImportError as problem:
        raise RemoteError(f"the provider {provider} needs nacre-sandbox[{provider}]: {problem}") from None
    archive.pack("out.tar")
    return _use(getattr(module, _SERVICES[provider])(), Job(Path.cwd().name, **settings), provider)


def main(provider: str) -> None:
    try:
        _report("outcome", _run(provider))
    except _Stopped:
        _report("outcome", "!the program was stopped")
    except Exception as problem:
        _report("outcome", f"!{'' if isinstance(problem, RemoteError) else f'{provider} failed: '}{_explain(problem)}")


if __name__ == "__main__":
    main(sys.argv[1])
