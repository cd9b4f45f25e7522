"""make install, and the examples built against what it installs."""

import os
import shlex
import shutil
import subprocess

import pytest
from support import BUILD, ROOT

EXPECTED = {
    "blocking": "refused A3 (denied)",
    "events": "answered Pune\nanswered Lima\nanswered Oslo\n",
    "host": '{"from":"cat"}\n',
}


def run(*command, **env):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged with DESTDIR and then moved, as a package is. Nothing is rebuilt under the other tests' feet."""
    scratch = tmp_path_factory.mktemp("install")
    settings = [f"BUILD={os.path.relpath(BUILD, ROOT)}", f"PREFIX={scratch}/usr", f"DESTDIR={scratch}/stage"]
    run("make", "-C", ROOT, "--old-file=all", "install", *settings, MAKEFLAGS="")
    return (scratch / "stage" / scratch.relative_to("/") / "usr").rename(scratch / "usr")


def test_program(prefix):
    assert run(prefix / "bin/nacre", "js", "-e", "6 * 7") == "42\n"


@pytest.mark.parametrize("library", ["libnacre.a", "libnacre.so", "libnacre-host.a", "libnacre-host.so"])
def test_only_public_names_are_exported(prefix, library):
    listing = run("nm", "-g" if library.endswith(".a") else "-D", "--defined-only", prefix / "lib" / library)
    names = [row[2] for row in map(str.split, listing.splitlines()) if len(row) == 3]
    assert ("nacre_host_new" if "host" in library else "nacre_run") in names
    assert [name for name in names if not name.startswith("nacre_")] == []


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_headers(prefix, compiler):
    run(*compiler.split(), "-Wall", "-Wextra", "-pedantic-errors", "-fsyntax-only", prefix / "include/nacre_host.h")


@pytest.mark.parametrize("is_static", [False, True])
@pytest.mark.parametrize("example", sorted(path.stem for path in ROOT.glob("examples/*.c")))
def test_pkg_config(prefix, tmp_path, example, is_static):
    query = ["--cflags", "--libs", *["--static"] * is_static, "nacre-host" if example == "host" else "nacre"]
    flags = shlex.split(run("pkg-config", *query, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig"))
    if is_static:
        flags = [f"-l:lib{flag[2:]}.a" if flag.startswith("-lnacre") else flag for flag in flags]
    run("cc", ROOT / f"examples/{example}.c", *flags, "-o", tmp_path / example)
    assert EXPECTED[example] in run(tmp_path / example, LD_LIBRARY_PATH="" if is_static else f"{prefix}/lib")
    assert ("[libnacre" in run("readelf", "-d", tmp_path / example)) != is_static


def test_cmake(prefix, tmp_path):
    targets = {"nacre": "events", "nacre_static": "events", "host": "host", "host_static": "host"}
    lines = ["cmake_minimum_required(VERSION 3.13)", "project(user C)", "find_package(nacre 0.1 REQUIRED)"]
    for target, example in targets.items():
        lines += [f'add_executable({target} "{ROOT}/examples/{example}.c")']
        lines += [f"target_link_libraries({target} nacre::{target})"]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "out", MAKEFLAGS="")
    for target, example in targets.items():
        assert EXPECTED[example] in run(tmp_path / "out" / target)
