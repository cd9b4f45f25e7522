"""/workspace for the runs of nacre serve and nacre mcp."""

import json
import subprocess
from pathlib import Path

import pytest
from serve.served import LEGACY, eventually, finish, modern_call
from support import NACRE, nacre
from workspace.replicas import ASK, answer_to, failure, sh

AFTER = [{"tool": "mail.send", "after": "mail.read", "then": "deny"}]


def hold(fleet, server, token, script, session=None):
    """Begin a run that does the script, and ends when the function that this gives is called."""
    before = fleet.payments
    code = f"{script}; tool pay --amount 1 > /dev/null; until [ -e /gate/open ]; do sleep 0.02; done"
    running = server.begin(token, *modern_call(code, session, "sh"))
    eventually(lambda: fleet.payments > before)

    def release():
        (fleet.folder / "gate/open").touch()
        reply = finish(running)
        (fleet.folder / "gate/open").unlink()
        return reply

    return release


def gated(fleet, *options):
    (fleet.folder / "gate").mkdir(exist_ok=True)
    return fleet.start("--mount", f"{fleet.folder / 'gate'}:/gate:ro", *options)


def test_each_tenant_has_one_workspace(fleet):
    fleet.place.sh("echo seeded > a", "--tenant", "acme")
    server = fleet.start()
    token = server.mint()
    assert sh(server, token, "cat a; echo one > b; echo x > /tmp/x").text == "seeded"
    assert sh(server, server.mint(), "cat b; ls /tmp; rm a; mkdir d; echo two > d/c", "s").text == "one"
    assert fleet.place.sh("find . -type f | sort", "--tenant", "acme") == "./b\n./d/c\n"
    fleet.place.sh("rm -r d; echo three > d", "--tenant", "acme")
    assert sh(server, token, "cat d").text == "three"
    assert sh(server, server.mint(tenant="other"), "ls -A | wc -l", "s").text == "0"
    count = len(fleet.place.ask("log", "--tenant", "acme"))
    assert [sh(server, token, "cat b", name).text for name in (None, "s", "s")] == ["one"] * 3
    assert len(fleet.place.ask("log", "--tenant", "acme")) == count
    assert fleet.place.act("verify", "--tenant", "acme").returncode == 0
    listing = server.send(token, {"MCP-Protocol-Version": LEGACY}, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert "kept for good" in listing.json["result"]["tools"][0]["description"]


def test_no_name_leads_out_of_a_tenants_part(local_fleet):
    server = local_fleet.start()
    tenants = ["..", ".", "a", "A", "_41", "a.b", "a:b"]
    for tenant in tenants:
        token = server.mint(tenant=tenant)
        for session in ["../../a/index", "/", "..", "é" * 64]:
            assert sh(server, token, f"echo '{tenant}' >> names; sort -u names", session).text == tenant
    top = Path(local_fleet.place.url)
    assert list(top.parent.iterdir()) == [top]
    assert {path.name for path in top.iterdir()} == {".drafts", ".lock", "probe", "due", "tenants"}
    assert len(list((top / "tenants").iterdir())) == len(tenants)


def test_a_failed_runs_files_wait_in_its_session(local_fleet):
    one, two = local_fleet.pair()
    token = one.mint()
    sh(one, token, "mkdir d; echo 1 > d/kept; echo 1 > gone; echo 1 > moved; echo 'build/' > .gitignore")
    failure(sh(one, token, "echo lost > nameless; false"))
    failure(sh(one, token, "cd d; echo 2 > new; rm ../gone; mv ../moved ../to; cp kept /tmp; false", "s"))
    assert sh(two, token, "echo *; echo 3 > d/other; rm d/kept").text == "d gone moved"
    assert sh(two, token, "cat * ../to /tmp/kept; mkdir ../build; echo 4 > ../build/x", "s").text == "2\n3\n1\n1"
    assert sh(one, token, "echo * d/*").text == "d to d/new d/other"
    assert sh(one, token, "cat ../build/x", "s").text == "4"


@pytest.mark.parametrize(
    ("own", "other"),
    [("echo mine > d/a", "echo theirs > d/a"), ("echo mine > d/b", "rm -r d"), ("rm -r d", "echo theirs > d/b")],
)
def test_unpublished_files_never_undo_anothers_publish(local_fleet, own, other):
    server = local_fleet.start()
    token, show = server.mint(), "grep -r . . | sort"
    sh(server, token, "mkdir d; echo old > d/a; echo old > z")
    failure(sh(server, token, f"x=5; {own}; false", "s"))
    theirs = sh(server, token, f"{other}; {show}").text
    notice, _, rest = sh(server, token, f"echo $x; {show}", "s").text.partition("\n")
    assert ("were dropped" in notice, rest, sh(server, token, show).text) == (True, f"5\n{theirs}", theirs)


def test_an_open_file_stays_open_from_run_to_run(local_fleet):
    one, two = local_fleet.pair()
    token = one.mint()
    sh(one, token, "exec 3>> log; echo a >&3", "s")
    sh(two, token, "echo b >&3", "s")
    assert sh(one, token, "cat log").text == "a\nb"


def test_a_run_that_is_overtaken_is_told_and_its_work_is_kept(fleet):
    one, two = gated(fleet), fleet.start()
    token = one.mint()
    release = hold(fleet, one, token, "x=5; echo slow > a", "s")
    sh(two, token, "echo quick > a")
    text = failure(release())
    assert "another writer published while it ran" in text
    assert fleet.place.url not in text
    kept = text.rpartition("revision ")[2][:12]
    assert fleet.place.sh("cat a", "--tenant", "acme", "--revision", kept, "--publish", "never") == "slow\n"
    assert sh(two, token, "echo $x $(cat a)", "s").text == "5 quick"


def test_a_run_that_only_reads_is_never_stale_and_refused_work_is_bounded(local_fleet):
    server = gated(local_fleet, "--keep", 2)
    token = server.mint()
    for number, script in enumerate(["true", "echo a > a", "echo b > a", "echo c > a", "echo d > a"]):
        release = hold(local_fleet, server, token, script)
        sh(server, token, f"echo {number} > count")
        assert release().json["result"]["isError"] == (number > 0)
    local_fleet.stop()
    names = [revision["name"] or "" for revision in local_fleet.place.ask("log", "--tenant", "acme")]
    assert sum(name.startswith("unmerged-") for name in names) == 2


def test_a_lease_turns_other_runs_away(local_fleet):
    server = gated(local_fleet, "--lease")
    token = server.mint()
    release = hold(local_fleet, server, token, "echo 1 > a")
    assert "nothing was run: another writer has the lease" in failure(sh(server, token, "tool pay --amount 2", "s"))
    assert sh(server, server.mint(tenant="other"), "echo free").text == "free"
    assert (release().json["result"]["isError"], local_fleet.payments) == (False, 1)
    assert sh(server, token, "cat a", "s").text == "1"


def test_marks_come_with_the_files(local_fleet):
    server = local_fleet.start(guards=AFTER)
    assert server.outcome(server.mint(), "mail.send({})") == "ok"
    server.run(server.mint(), "await fs.writeFile('mail', JSON.stringify(await tools.mail.read({})))")
    assert server.outcome(server.mint(), "mail.send({})") == "denied"
    assert server.outcome(server.mint(tenant="other"), "mail.send({})") == "ok"


def test_settings_apply_to_every_tenant(local_fleet):
    local_fleet.place.sh("echo 1 > a; echo hidden > b.key", "--tenant", "acme")
    server = local_fleet.start("--exclude", "*.key", "--max-bytes", 100, "--publish", "always")
    token = server.mint()
    assert failure(sh(server, token, "ls; echo 2 > a; exit 3")).startswith("a\n")
    assert "max_bytes is 100" in failure(sh(server, token, "seq 100 > big", "s"))
    assert sh(server, token, "wc -l < big; rm big", "s").text == "100"
    assert local_fleet.place.sh("cat *", "--tenant", "acme") == "2\nhidden\n"
    reader = local_fleet.start("--publish", "never")
    assert [sh(reader, token, "echo 3 >> a; wc -l < a", name).text for name in ("r", "r", None)] == ["2", "3", "2"]


def test_a_file_that_could_not_be_read_spoils_no_later_publish(local_fleet):
    local_fleet.place.sh("seq 400000 > a", "--tenant", "acme")
    server = local_fleet.start()
    token = server.mint()
    stored = max(Path(local_fleet.place.url, "tenants/acme/data").iterdir(), key=lambda path: path.stat().st_size)
    stored.rename(local_fleet.folder / "away")
    assert "Input/output error" in failure(sh(server, token, 'text=$(cat a); rm a; echo "$text" > a', "s"))
    (local_fleet.folder / "away").rename(stored)
    assert sh(server, token, "wc -l < a", "s").text == "400000"


def test_a_resumed_run_publishes_unless_it_was_overtaken(local_fleet):
    one, two = local_fleet.pair(guards=ASK)
    token, script = one.mint(), "echo x >> log; tool pay --amount 1 > /dev/null; wc -l < log"
    sh(one, token, "echo x > log")
    assert two.run(token, script, language="sh", **answer_to(sh(one, token, script))).text == "2"
    answer = answer_to(sh(one, token, script))
    assert sh(one, token, "wc -l < log; echo y > log").text == "2"
    assert "were not published" in failure(two.run(token, script, language="sh", **answer))


@pytest.mark.parametrize("command", ["serve", "mcp"])
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--workspace", "w", "--mount", "m"], "both a mount and a workspace"),
        (["--workspace", "w", "--revision", "abcdef"], "only with --publish never"),
        (["--workspace", "ftp://w"], "s3://BUCKET/PREFIX"),
        (["--workspace", "s3://bucket/w"], "AWS_ACCESS_KEY_ID"),
        (["--lease"], "needs --workspace"),
    ],
)
def test_mistakes_stop_a_server_at_once(tmp_path, command, words, message):
    nacre("token", "keygen")
    (tmp_path / "m").mkdir()
    done = nacre(command, *words, cwd=tmp_path)
    assert (done.returncode, message in done.stderr.decode()) == (125, True), done.stderr


def test_a_server_spares_files_that_are_not_its_own(local_fleet):
    top = Path(local_fleet.place.url)
    (top / "due").mkdir(parents=True)
    for name, text in [("README", "mine"), ("due/2024-report", "mine"), ("due/1-acme", "")]:
        (top / name).write_text(text)
    nacre("token", "keygen")
    done = nacre("serve", "--listen", "0", "--workspace", top)
    assert (done.returncode, b"has files but no workspace" in done.stderr) == (125, True)
    assert {path.name for path in top.iterdir()} == {"README", "due"}
    (top / "README").unlink()
    local_fleet.start("--session-timeout", "1s")
    for _ in range(2):  # The second round cannot begin until the first has seen every name.
        (top / "due/1-acme").touch()
        eventually(lambda: not (top / "due/1-acme").exists())
    assert (top / "due/2024-report").read_text() == "mine"


@pytest.mark.parametrize("store", ["m", "m/new/store", "link/store"])
def test_scripts_cannot_be_given_the_store(tmp_path, store):
    nacre("token", "keygen")
    (tmp_path / "m/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("m/inner")
    done = nacre("serve", "--listen", "0", "--workspace", store, "--mount", "m:/data:ro", cwd=tmp_path)
    assert (done.returncode, b"through a mount" in done.stderr) == (125, True)


class Stdio:
    def __init__(self, *options):
        self.process = subprocess.Popen([NACRE, "mcp", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, script, session=None, **params):
        self.process.stdin.write(json.dumps(modern_call(script, session, "sh", **params)[1]).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def sh(self, script, session=None, **params):
        return self.call(script, session, **params)["content"][0]["text"].strip()

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.communicate(timeout=30)
        assert self.process.returncode == 0


@pytest.mark.parametrize("options", [[], ["--lease"]])
def test_nacre_mcp_shares_a_workspace_with_the_command_line(place, tmp_path, options):
    tools = {name: {"command": ["cat"]} for name in ["mail.read", "mail.send", "pay"]}
    config = {"tools": tools, "grants": [{"tool": "mail.*"}, {"tool": "pay"}], "guards": AFTER + ASK}
    (tmp_path / "nacre.json").write_text(json.dumps(config))
    words = ["--workspace", place.url, "--config", tmp_path / "nacre.json", *options]
    place.sh("echo 1 > a; echo 2 > b")
    with Stdio(*words) as server:
        assert server.sh("x=5; mv b /tmp; cat a; tool mail.read > mail", "s") == "1"
        place.sh("echo 3 > a")
        assert server.call("echo 4 > draft; false", "s")["isError"]
        assert server.sh("echo *") == "a mail"
        script = "tool pay > /dev/null; echo $x $(cat a /tmp/b draft)"
        state = server.call(script, "s")["requestState"]
        assert (
            server.sh(script, "s", requestState=state, inputResponses={"approval": {"action": "accept"}}) == "5 3 2 4"
        )
        assert server.call("echo 6 > c; tool pay", "s")["resultType"] == "input_required"
        assert server.sh("cat a c", "s").endswith("never came]\n3\n6")
    assert place.sh("echo *") == "a c draft mail\n"
    with Stdio(*words) as server:
        assert "once mail.read has been called" in server.sh("tool mail.send")
