import json
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest
import s3
from programs import program
from support import nacre
from workspace.replicas import Fleet


class Place:
    """A workspace's URL, and the nacre program pointed at it."""

    def __init__(self, url):
        self.url = str(url)

    def run(self, script, *options):
        return nacre("sh", "--workspace", self.url, *options, "-c", script)

    def sh(self, script, *options):
        done = self.run(script, *options)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode(errors="surrogateescape")

    def act(self, action, *words):
        return nacre("workspace", action, self.url, *words)

    def ask(self, action, *words):
        done = self.act(action, "--json", *words)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NACRE_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    """The server's own syncing is not under test, so its disk is in memory where there is room."""
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4 << 30
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm" if has_room else tmp_path_factory.getbasetemp()) as disk,
        s3.minio(program("minio"), Path(disk)) as port,
    ):
        yield port


@pytest.fixture
def folder(tmp_path):
    return Place(tmp_path / "stores" / "one")


@pytest.fixture
def bucket(s3_port, monkeypatch):
    for name, value in s3.environment(s3_port).items():
        monkeypatch.setenv(name, value)
    return Place(f"s3://{s3.BUCKET}/{uuid.uuid4()}/a b+c&é")


@pytest.fixture
def proxy(bucket, s3_port, monkeypatch):
    with s3.Proxy(s3_port) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.port}")
        yield server


@pytest.fixture(params=["folder", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def fleet(place, tmp_path):
    with Fleet(tmp_path, place) as servers:
        yield servers


@pytest.fixture
def local_fleet(folder, tmp_path):
    with Fleet(tmp_path, folder) as servers:
        yield servers


@pytest.fixture
def proxied_fleet(bucket, proxy, tmp_path):
    with Fleet(tmp_path, bucket) as servers:
        yield servers
