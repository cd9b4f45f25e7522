"""Daytona and Modal, against stand-ins. The real SDKs are only imported, for their signatures."""

import inspect
import io
import tarfile
import threading
import time

import pytest

pytestmark = pytest.mark.parametrize("provider", ["daytona", "modal"], indirect=True)


def real_names(provider):
    if provider.name == "modal":
        import modal.exception
        import modal.stream_type
        from modal.sandbox import sandbox

        assert modal.exception.NotFoundError and modal.stream_type.StreamType.DEVNULL
        return {**vars(sandbox), "App": modal.App, "Image": modal.Image}
    import daytona
    from daytona import v2
    from daytona.v2._sync.daytona import Daytona as Client

    assert "exit_code" in {*dir(v2.ProcessResult), *v2.ProcessResult.__dataclass_fields__}
    names = {name: getattr(v2, name) for name in ("Sandbox", "FileSystemService", "Resources")}
    return {**names, "Daytona": daytona.Daytona, "Client": Client}


def test_every_call_fits_the_real_sdk(provider):
    box = provider.sandbox({"memory_mb": 2048, "cpus": 2})
    assert provider.run(box, ["true"])["exit_code"] == 0
    (provider.state / "reply is lost").touch()
    assert "no reply" in provider.run(box, ["true"])["error"]
    names = real_names(provider)
    for name, args, keywords in provider.log():
        owner, _, method = name.partition(".")
        signature = inspect.signature(getattr(names[owner], method) if method else names[owner])
        signature.bind(*[None][: "self" in signature.parameters], *args, **keywords)
    create = next(keywords for name, _, keywords in provider.log() if name.endswith(".create"))
    if provider.name == "modal":
        assert (create["cpu"], create["memory"], create["timeout"]) == ([2, 2], [2048, 2048], 660)
    else:
        from daytona import v2

        assert (create["resources"]["cpu_max"], create["resources"]["memory_max_mib"]) == (2, 2048)
        assert create["lifecycle_policy"] == {"timeout_seconds": 660, "on_timeout": "delete"}
        assert create["lifecycle_policy"].keys() <= v2.LifecyclePolicyOptions.__annotations__.keys()
        assert create["network_policy"].keys() <= v2.NetworkPolicyInput.__annotations__.keys()


def test_a_sandbox_that_appears_after_a_cancel_is_deleted(provider):
    box, hold = provider.sandbox(), provider.state / "creation waits"
    hold.touch()
    run = threading.Thread(target=box.js, args=["await exec.run({argv: ['true']})"])
    run.start()
    while not (provider.state / "creating").exists() and run.is_alive():
        time.sleep(0.01)
    box.cancel()
    run.join()
    time.sleep(0.2)
    hold.unlink()
    box.close()
    assert {"Sandbox.delete", "Sandbox.terminate"} & {name for name, *_ in provider.log()}


def member(name, kind=tarfile.REGTYPE, data=b"", target=""):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname, info.mode = kind, len(data), target, 0o755
    return info, io.BytesIO(data)


def forgeries(outside):
    yield [member("workspace/../../escaped")]
    yield [member(f"{outside}/escaped")]
    yield [member("workspace/link", tarfile.SYMTYPE, target=str(outside)), member("workspace/link/escaped")]
    yield [member("workspace/link", tarfile.SYMTYPE, target=f"{outside}/escaped"), member("workspace/link")]
    yield [member("workspace/link", tarfile.LNKTYPE, target=f"{outside}/private")]
    yield [member("workspace/device", tarfile.CHRTYPE)]
    yield [member("workspace/large", data=bytes(3 << 20))]
    yield [member("outcome", data=b"0")]


def test_a_forged_archive_changes_nothing(provider, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private").touch()
    box = provider.sandbox(files={"kept": ""}, limits={"files_mb": 1, "file_count": 10})

    def run_with(members):
        with tarfile.open(provider.state / "forged.tar", "w") as archive:
            reports = {"status": b"0", "stdout": b"", "stderr": b"nacre: the program starts\n"}
            for each in [member(name, data=data) for name, data in reports.items()]:
                archive.addfile(*each)
            for each in [member("workspace", tarfile.DIRTYPE), *members]:
                archive.addfile(*each)
        return provider.run(box, ["true"])

    for members in forgeries(outside):
        assert "error" in run_with(members)
        assert (list(box.files), [path.name for path in outside.iterdir()]) == (["kept"], ["private"])
    assert run_with([member("workspace/honest")])["exit_code"] == 0
    assert list(box.files) == ["honest"]


def test_a_missing_sdk_names_the_extra(provider, tmp_path, monkeypatch):
    (tmp_path / f"{provider.name}.py").write_text("raise ImportError('absent')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert f"nacre-sandbox[{provider.name}]" in provider.run(provider.sandbox(), ["true"])["error"]
