"""Running generated scripts through both the real bash and nacre."""

import pytest
from record import real_tool, run_real
from support import nacre, write_files

MARK = "\n@@ next @@\n"


def check_same(commands, scratch, *, needs=(), files=None):
    """Run the commands in order, as one script, and compare the output and exit status of each.

    They must be harmless. `needs` names the real tools that they use. Add 2>&1 to a command to compare its messages.
    """
    for tool in ("bash", *needs):
        if not real_tool(tool):
            pytest.skip(f"there is no {tool} here to compare with")
    script = "".join(f"{command}\nprintf '[%s]%s' $? '{MARK}'\n" for command in commands)
    (scratch / "case.sh").write_bytes(script.encode(errors="surrogateescape"))
    write_files(scratch / "workspace", files or {})
    done = nacre("sh", *(["--mount", scratch / "workspace"] if files else []), scratch / "case.sh")
    ours = done.stdout.decode(errors="surrogateescape").split(MARK)
    real = run_real(script, files)[0].split(MARK)
    assert len(real) == len(commands) + 1, "the script ended early in the real bash"
    for command, got, expected in zip(commands, ours, real, strict=False):
        assert got == expected, command
    assert len(ours) == len(real), done.stderr
