"""What the real bubblewrap keeps from a program."""

import errno
import os

import pytest

pytestmark = pytest.mark.parametrize("provider", ["bubblewrap"], indirect=True)
PYTHON = "/usr/bin/python3"
needs_python = pytest.mark.skipif(not os.access(PYTHON, os.X_OK), reason="the system has no Python to show")


def test_only_a_read_only_system_and_the_given_paths_show(provider, open_folder):
    for name in "hidden", "shown":
        (open_folder / name).write_text(name)
    box = provider.sandbox({"paths": [str(open_folder / "shown")]})
    script = f"""cat {open_folder}/*; echo; ls -d /etc/passwd /home /root /var /sys
        for f in /x /usr/x /dev/x /run/start {open_folder}/shown /tmp/x /dev/shm/x x; do touch $f && echo $f; done"""
    assert provider.run(box, script)["stdout"].split() == ["shown", "/tmp/x", "/dev/shm/x", "x"]


def test_it_has_no_privileges_and_a_clean_environment(provider):
    box = provider.sandbox()
    script = "id -u; grep -E '^(CapEff|CapPrm|NoNewPrivs|Seccomp):' /proc/self/status; unshare -U true || echo refused"
    assert provider.run(box, script)["stdout"].split() == [
        *("65534", "CapPrm:", "0" * 16, "CapEff:", "0" * 16, "NoNewPrivs:", "1", "Seccomp:", "2", "refused")
    ]
    assert sorted(line.partition("=")[0] for line in provider.run(box, ["env"])["stdout"].split()) == [
        *("HOME", "LANG", "PATH", "PWD")
    ]
    assert provider.run(box, "ls /proc/$$/fd")["stdout"].split() == ["0", "1", "2"]


@pytest.mark.parametrize("option", ["--shmem=4096", "--semaphore=1", "--queue"])
def test_the_filter_refuses_memory_that_nothing_counts(provider, option):
    assert "not implemented" in provider.run(provider.sandbox(), ["ipcmk", option])["stderr"]


@needs_python
@pytest.mark.parametrize("call", ["process_vm_writev(0, 0, 0, 0, 0, 0)", "syscall(447, 0)"])
def test_the_filter_refuses_writes_to_other_processes_and_secret_memory(provider, call):
    script = f"import ctypes; print(ctypes.CDLL(None, use_errno=True).{call}, ctypes.get_errno())"
    assert provider.run(provider.sandbox(), [PYTHON, "-c", script])["stdout"] == f"-1 {errno.ENOSYS}\n"


@needs_python
def test_memory_counts_after_the_first_thread_has_ended(provider):
    script = """if True:
        import ctypes, os, threading, time
        def hold():
            time.sleep(0.2)
            data = b"x" * (40 << 20)
            time.sleep(60)
        os.fork(), os.fork()
        threading.Thread(target=hold).start()
        ctypes.CDLL(None).pthread_exit(0)"""
    box = provider.sandbox({"memory_mb": 128, "timeout_ms": 10_000})
    assert "(memory_mb)" in provider.run(box, [PYTHON, "-c", script])["error"]


def test_variables_reach_the_program_alone(provider):
    result = provider.run(provider.sandbox(), ["true"], env={"LD_PRELOAD": "/no/such.so"})
    assert result["stderr"].count("/no/such.so") == 1
    assert "a value" not in provider.run(provider.sandbox(), "cat /proc/1/cmdline", env={"A": "a value"})["stdout"]


def test_processes_are_limited(provider):
    box = provider.sandbox({"processes": 8})
    assert provider.run(box, "for i in 1 2 3 4 5; do sleep 0.1 & done; wait")["exit_code"] == 0
    assert "(processes)" in provider.run(box, "for i in 1 2 3 4 5 6 7 8; do sleep 60 & done; wait")["error"]


def test_memory_is_limited_for_one_process_and_for_all(provider):
    box = provider.sandbox({"memory_mb": 32})
    hold = "dd if=/dev/zero bs={}M count=1 | sleep {}"
    assert "memory exhausted" in provider.run(box, hold.format(40, 0))["stderr"]
    assert "(memory_mb)" in provider.run(box, f"for i in 1 2 3; do {hold.format(20, 60)} & done; wait")["error"]
    assert "No space" in provider.run(box, "head -c 20000000 /dev/zero > /tmp/x")["stderr"]


def test_a_program_that_fills_the_disk_is_stopped_while_it_runs(provider):
    box = provider.sandbox(limits={"files_mb": 1})
    script = "for i in 1 2 3; do head -c 600000 /dev/zero > $i; done; sleep 60"
    assert "files_mb" in provider.run(box, script)["error"]


def test_limits_can_be_lifted(provider):
    lifted = dict.fromkeys(["timeout_ms", "output_bytes", "memory_mb", "processes", "concurrency"])
    box = provider.sandbox(lifted, limits={"files_mb": None, "file_count": None, "tool_result_bytes": None})
    assert provider.run(box, "sleep 0.05; echo a | tee a")["stdout"] == "a\n"


@pytest.mark.parametrize(("program", "message"), [("no-bwrap", "install it"), ("false", "could not start")])
def test_a_broken_provider_is_an_error_and_not_an_exit_code(provider, program, message):
    assert message in provider.run(provider.sandbox({"program": program}), ["true"])["error"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has another user stand in")
def test_root_lends_no_rights(provider, open_folder):
    private = open_folder / "private"
    private.touch(0o660)
    assert (
        "Permission denied"
        in provider.run(provider.sandbox({"paths": [str(private)]}), ["cat", str(private)])["stderr"]
    )
