"""nacre token, and what a server makes of tokens that were tampered with."""

import base64
import datetime
import json
import random
import stat
import time
from pathlib import Path

import pytest
from serve.served import token_command
from support import nacre

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def key(tmp_path):
    token_command("keygen", tmp_path / "key")
    return tmp_path / "key"


def inspect(token, *options):
    return json.loads(token_command("inspect", token, "--json", *options))


def decode(part):
    return base64.urlsafe_b64decode(part + "==")


def encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def test_keys_are_private_and_never_replaced(tmp_path):
    env = {"NACRE_HOME": str(tmp_path / "home")}
    assert nacre("token", "keygen", env=env).returncode == 0
    secret = tmp_path / "home/token.key"
    before = secret.read_bytes()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    again = nacre("token", "keygen", env=env)
    assert (again.returncode, secret.read_bytes()) == (125, before)
    assert b"never replaced" in again.stderr
    minted = nacre("token", "mint", "--tenant", "a", env=env)
    assert b"call no tool" in minted.stderr
    assert inspect(minted.stdout.decode().strip(), "--key", f"{secret}.pub")["verified"]


def test_a_stray_public_key_leaves_no_half_pair(tmp_path):
    (tmp_path / "key.pub").write_text("mine")
    assert nacre("token", "keygen", tmp_path / "key").returncode == 125
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("key.pub", "mine")]


def test_a_token_carries_its_tenant_expiry_and_policy(key, tmp_path):
    (tmp_path / "policy").write_text('{"grants": [{"tool": "a", "max_calls": 3},], /* low */ "limits": {"cpu_ms": 9}}')
    options = ["--policy", tmp_path / "policy", "--allow", "b.*", "--limit", "cpu_ms=7", "--limit=steps=none"]
    shown = inspect(token_command("mint", "--key", key, "--tenant", "acme", "--expires", "2h", "--id", "x", *options))
    assert (shown["tenant"], shown["verified"], shown["expired"]) == ("acme", False, False)
    assert datetime.datetime.fromisoformat(shown["expires"]).timestamp() == pytest.approx(time.time() + 7200, abs=60)
    policy = {"grants": [{"tool": "a", "max_calls": 3}, {"tool": "b.*"}], "limits": {"cpu_ms": 7, "steps": None}}
    assert shown["blocks"] == [{"id": "x", "expires": shown["expires"], "policy": policy}]


def test_narrowing_needs_no_key_and_cannot_extend_or_raise(key):
    wide = token_command("mint", "--key", key, "--tenant", "acme", "--limit", "cpu_ms=50")
    narrow = token_command("narrow", "-", "--expires", "9d", stdin=wide.encode() + b"\n")
    shown = inspect(narrow, "--key", f"{key}.pub")
    assert (shown["expires"], shown["verified"]) == (inspect(wide)["expires"], True)
    assert shown["blocks"][1]["policy"] == {"grants": [{"tool": "**"}]}
    assert wide.split(".")[-1] not in narrow
    raised = nacre("token", "narrow", narrow, "--limit", "cpu_ms=51")
    assert (raised.returncode, raised.stdout) == (125, b"")
    assert b"cannot raise the limit cpu_ms" in raised.stderr


def test_a_chain_has_at_most_sixteen_blocks(server):
    token = server.mint()
    for _ in range(15):
        token = server.narrow(token)
    assert server.outcome(token, "echo({})") == "ok"
    assert b"at most 15 times" in nacre("token", "narrow", token).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "expected keygen"),
        ("mint --key KEY", "needs --tenant"),
        ("mint --key KEY --tenant a/b", "tenant is 1 to 64"),
        ("mint --key KEY --tenant a --id=", "id is 1 to 64"),
        ("mint --key KEY --tenant a --expires 5", "--expires takes"),
        ("mint --key KEY --tenant a --expires 99999999999999999999d", "year 9999"),
        ("mint --key KEY --tenant a --limit cpu=1", "unknown limit"),
        ("mint --key KEY --tenant a --allow a..b", "--allow a..b"),
        ("mint --key KEY --tenant a --tenant b", "twice"),
        ("mint --key KEY --tennant a", 'did you mean "--tenant"'),
        ("mint --key KEY.pub --tenant a", "is a public key"),
        ("mint --key KEY.none --tenant a", "nacre token keygen"),
        ("narrow x --tenant b", "does not take --tenant"),
        ("inspect x --key KEY", "is a secret key"),
    ],
)
def test_mistakes_are_explained(key, words, message):
    done = nacre("token", *words.replace("KEY", str(key)).split())
    assert (done.returncode, done.stdout) == (125, b"")
    assert message in done.stderr.decode()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"mounts": [{"host": ".", "path": "/data"}]}, 'unknown key "mounts"'),
        ({"grants": [{"tool": "a", "max_call": 1}]}, 'did you mean "max_calls"'),
        ({"env": {"A": "x" * 10_000}}, "shorten the policy"),
    ],
)
def test_a_bad_policy_is_not_minted(key, tmp_path, policy, message):
    (tmp_path / "policy").write_text(json.dumps(policy))
    done = nacre("token", "mint", "--key", key, "--tenant", "a", "--policy", tmp_path / "policy")
    assert (done.returncode, done.stdout) == (125, b"")
    assert message in done.stderr.decode()


def test_the_first_format_is_still_read(start):
    token = (SAMPLES / "token-1.txt").read_text().strip()
    assert inspect(token, "--key", SAMPLES / "key-1.pub") == json.loads((SAMPLES / "token-1.json").read_text())
    server = start("--key", SAMPLES / "key-1.pub")
    assert [server.outcome(token, "echo({})") for _ in range(2)] == ["ok", "budget"]
    assert (
        server.outcome(token_command("mint", "--key", SAMPLES / "key-1", "--tenant", "a"), "echo({})") == "unknown_tool"
    )
    assert "newer" in server.run(token.replace("nacre1", "nacre2"), "1").error


def test_no_change_to_a_token_is_accepted(server, tmp_path):
    wide = server.mint()
    narrow, sibling = server.narrow(wide, "--allow", "echo"), server.narrow(wide, "--allow", "pay")
    longer = server.narrow(narrow)
    prefix, first, first_seal, second, second_seal, proof = narrow.split(".")
    token_command("keygen", tmp_path / "other")
    foreign = token_command("mint", "--key", tmp_path / "other", "--tenant", "acme")
    forgeries = {
        "last block taken off": [prefix, first, first_seal, proof],
        "first block taken off": [prefix, second, second_seal, proof],
        "middle block taken out": [prefix, first, first_seal, *longer.split(".")[5:]],
        "no proof": [prefix, first, first_seal],
        "empty proof": [prefix, first, first_seal, ""],
        "no block": [prefix, proof],
        "a sibling's block": [*sibling.split(".")[:-1], proof],
        "wider policy": [prefix, first, first_seal, encode(decode(second).replace(b"echo", b"**")), second_seal, proof],
        "other tenant": [
            prefix,
            encode(decode(first).replace(b"acme", b"evil")),
            first_seal,
            second,
            second_seal,
            proof,
        ],
        "another issuer": [foreign],
        "more after the proof": [narrow, ""],
        "padding": [narrow + "="],
    }
    generator = random.Random(6)
    for at in generator.sample(range(len(narrow)), 150):
        other = generator.choice([c for c in "AZaz09-_.\xff\x80" if c != narrow[at]])
        forgeries[f"byte {at}"] = [narrow[:at] + other + narrow[at + 1 :]]
    assert server.run(narrow, "1").text == "1"
    for name, parts in forgeries.items():
        reply = server.run(".".join(parts), "1")
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (
            401,
            'Bearer realm="nacre", error="invalid_token"',
        ), name
    assert nacre("token", "inspect", foreign, "--key", f"{server.key}.pub").returncode == 1


def test_an_expired_token_is_forgotten(server):
    assert server.outcome(server.mint("--expires", "3s", grants=[{"tool": "echo", "max_calls": 1}]), "echo({})") == "ok"
    assert server.metric("nacre_tokens") == 1
    server.wait_for("nacre_tokens", 0)


def test_an_expired_token_is_refused_and_ends_its_run(server):
    wide = server.mint()
    brief = server.narrow(wide, "--expires", "3s")
    reply = server.run(brief, "await new Promise(go => setTimeout(go, 60000)); await tools.pay({})")
    assert (reply.status, reply.json["id"]) == (401, 1)
    assert "cancelled the run" in reply.error
    assert server.run(brief, "1").error == "the token has expired"
    assert server.run(wide, "1").text == "1"
    assert [nacre("token", action, brief).returncode for action in ["inspect", "narrow"]] == [1, 1]
    assert server.payments.read_text() == ""
