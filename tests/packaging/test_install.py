"""Each way to install, into a new environment outside the checkout. None compiles: they share the build's cache."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import nacre
import pytest
from support import BUILD, NACRE, ROOT

ENV = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "PYTHON", "GIT_"))},
    "NACRE_CACHE": str((BUILD / "deps").resolve()),
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
STEM = f"nacre_sandbox-{nacre.__version__}"
AUDITORS = BUILD / "deps/auditors/bin"
USE = """
import importlib.metadata, nacre, sys
assert nacre.__file__.startswith(sys.prefix)
assert [each.name for each in importlib.metadata.distributions()] == ["nacre-sandbox"]
def add(a: int, b: int) -> int:
    return a + b
with nacre.Sandbox([add]) as box:
    print(box.js("await add({a: 1, b: 2})").value, box.sh("tool add --a 3 --b 4 | jq '. * 2'").stdout, end="")
"""


def run(*command, cwd="/", env=ENV):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *args):
    return run(sys.executable, "-m", "pip", "--python", python, *args)


def install(source, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip(folder / "bin/python", "install", "--no-index", "--no-cache-dir", source)


def check_installed(folder):
    assert run(folder / "bin/python", "-c", USE) == "3 14\n"
    program = folder / "bin/nacre"
    assert run(program, "js", "-e", "6 * 7", env={}) == "42\n"
    assert run(program, "--version", "--verbose") == run(NACRE, "--version", "--verbose")


def make_dist(folder):
    run(sys.executable, ROOT / "python/backend/release.py", BUILD / "wheel", folder)
    return folder


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return make_dist(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def wheel(dist):
    (path,) = dist.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run("tar", "-xzf", dist / f"{STEM}.tar.gz", cwd=folder)
    return folder / STEM


def test_the_wheel_installs_and_uninstalls(wheel, tmp_path):
    folder = tmp_path / "a [venv]"
    install(wheel, folder)
    check_installed(folder)
    (tmp_path / "link").symlink_to(folder / "bin/nacre")  # As pipx does.
    assert run(tmp_path / "link", "sh", "-c", "echo hi") == "hi\n"
    pip(folder / "bin/python", "uninstall", "--yes", "nacre-sandbox")
    assert not list(folder.rglob("*nacre*"))


def test_the_checkout_the_sdist_and_git_install(dist, unpacked, tmp_path):
    """In this order, since the first fills the cache."""
    repository = shutil.copytree(unpacked, tmp_path / "repository")
    (repository / "PKG-INFO").unlink()
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in ["init", "-q"], ["add", "."], ["commit", "-q", "-m", "all"]:
        run(*git, *command, cwd=repository)
    for name, source in ("checkout", ROOT), ("sdist", dist / f"{STEM}.tar.gz"), ("git", f"git+file://{repository}"):
        install(source, tmp_path / name)
        check_installed(tmp_path / name)


def test_the_program_is_found_with_target_and_says_when_it_is_not(wheel, tmp_path):
    pip(sys.executable, "install", "--no-index", "--no-compile", "--target", tmp_path / "target", wheel)
    assert run(tmp_path / "target/bin/nacre", "js", "-e", "1 + 1") == "2\n"
    (tmp_path / "target/elsewhere").mkdir()
    stray = shutil.copy(tmp_path / "target/bin/nacre", tmp_path / "target/elsewhere")
    done = subprocess.run([stray, "--version"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (125, "")
    assert done.stderr.startswith("nacre: cannot load") and "reinstall" in done.stderr


def test_the_wheel_is_small_typed_and_has_the_guests_once(wheel):
    assert wheel.stat().st_size < 10_000_000
    with zipfile.ZipFile(wheel) as archive:
        assert [entry.filename for entry in archive.infolist() if entry.file_size > 500_000] == [
            "nacre/libnacre-python.so"
        ]
        assert {"nacre/py.typed", "nacre/_native.pyi", f"{STEM}.dist-info/licenses/NOTICE"} < set(archive.namelist())


def test_the_wheel_keeps_to_its_tags(wheel):
    assert re.fullmatch(rf"{STEM}-cp311-abi3-manylinux_2_28_\w+\.whl", wheel.name)
    report = " ".join(run(AUDITORS / "auditwheel", "show", wheel).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', report)[1]) <= 28
    run(AUDITORS / "abi3audit", "--strict", "--assume-minimum-abi3", "3.11", BUILD / "wheel/_native.abi3.so")


def test_the_sums_hold_and_a_second_dist_is_the_same(dist, tmp_path):
    sums = dict(line.split()[::-1] for line in (dist / "SHA256SUMS").read_text().splitlines())
    assert sums == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in dist.glob("nacre*")}
    assert len(sums) == 3
    assert (make_dist(tmp_path) / "SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()


def test_the_sdist_has_every_file_that_the_build_read(dist):
    with tarfile.open(dist / f"{STEM}.tar.gz") as tar:
        shipped = {name.partition("/")[2] for name in tar.getnames()}
    assert not [name for name in shipped if name.startswith(("build/", ".git")) or "__pycache__" in name]
    database = subprocess.run(
        ["make", "-pq", "wheel-parts"], cwd=ROOT, env=ENV, capture_output=True, text=True, check=False
    ).stdout
    named = set(re.findall(r"^([\w./-]+):", database, re.MULTILINE))
    read = {
        os.path.normpath(name) for name in named if not name.startswith(("/", "build/")) and (ROOT / name).is_file()
    }
    assert {"src/cli/main.c", "include/nacre.h", "scripts/fuel.py"} < read <= shipped


def test_the_sbom_agrees_with_the_pins_and_with_the_guests(dist):
    components = json.loads((dist / f"{STEM}.cdx.json").read_text())["components"]
    versions = {component["name"]: component.get("version") for component in components}
    assert run(NACRE, "sh", "-c", "jq --version") == f"jq-{versions['jq']}\n"
    assert run(NACRE, "sh", "-c", "sqlite3 :memory: 'select sqlite_version()'") == f"{versions['sqlite']}\n"
    assert f'ZLIBNG_VERSION "{versions["zlib-ng"]}"' in (BUILD / "deps/zlib/zlib-ng.h.in").read_text()
    header = (BUILD / "deps/quickjs/quickjs.h").read_text()
    assert ".".join(re.findall(r"define QJS_VERSION_\w+ (\d+)", header)) == versions["quickjs-ng"]
    pin = tomllib.loads((ROOT / "deps.toml").read_text())["quickjs"]["sha256"][0]
    assert pin in json.dumps(components)
    assert "lodash" not in versions


def test_each_dependency_is_in_the_sbom_or_is_not_shipped():
    pins = tomllib.loads((ROOT / "deps.toml").read_text())
    notes = tomllib.loads((ROOT / "python/backend/components.toml").read_text())
    assert sorted(pins) == sorted([*notes["inside"], *notes["not-shipped"]]), "update python/backend/components.toml"


def test_one_version():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == nacre.__version__


def test_the_digests_are_of_the_guests():
    first, *rows = run(NACRE, "--version", "--verbose").splitlines()
    assert first == f"nacre {nacre.__version__}"
    digests = dict(row.split()[::-1] for row in rows)
    assert {"js", "sh", "jq"} < digests.keys() and len(set(digests.values())) == len(digests)
    for name, digest in digests.items():
        assert digest in (BUILD / f"guests/{name}.image.c").read_text()


def test_no_guest_holds_a_path_of_this_machine():
    for path in [path for ending in ("wasm", "image", "assets") for path in BUILD.glob(f"guests/*.{ending}")]:
        assert f"{ROOT}/guest".encode() not in path.read_bytes() and bytes(BUILD.resolve()) not in path.read_bytes()
