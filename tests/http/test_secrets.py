"""A script uses a secret without ever holding it."""

import base64
import json
import os
import pty
import shutil
import subprocess
from functools import partial
from urllib.parse import quote

import pytest
from support import NACRE, ROOT, nacre

VALUE = "pl4nTed/s3crEt+v4lue=~9"
BOUND = {"key": {"env": "KEY", "hosts": ["127.0.0.1"]}}


@pytest.fixture
def run_bound(run):
    return partial(run, secrets=BOUND, variables={"KEY": VALUE})


@pytest.fixture
def secret(tmp_path):
    return partial(nacre, "secret", env=os.environ | {"NACRE_HOME": str(tmp_path / "home")})


def test_the_host_adds_it_in_each_form(run_bound, server):
    run_bound("""
        await http.request({url: A, auth: {secret: 'key'}});
        await http.request({url: A, auth: {secret: 'key', username: 'u'}});
        await fetch(A, {headers: {authorization: 'token {{secret:key}}!'}});
        await shell(`curl -u 'u:{{secret:key}}' $A`);
    """)
    basic = f"Basic {base64.b64encode(f'u:{VALUE}'.encode()).decode()}"
    assert [seen["headers"]["authorization"] for seen in server.seen] == [
        f"Bearer {VALUE}",
        basic,
        f"token {VALUE}!",
        basic,
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{url: B, auth: {secret: 'key'}}", "may not be sent to localhost"),
        ("{url: B, headers: {x: '{{secret:key}}'}}", "may not be sent to localhost"),
        ("{url: A, auth: {secret: 'KEY'}}", "no secret"),
        ("{url: A, headers: {x: '{{secret:key'}}", "not closed"),
        ("{url: `${A}?{{secret:key}}`}", "not in the URL"),
        ("{url: A, headers: {Referer: `${B}/{{secret:key}}`}}", "servers disclose"),
        ("{url: A, headers: {access_control_request_headers: '{{secret:key}}'}}", "servers disclose"),
    ],
)
def test_it_goes_nowhere_else(run_bound, server, arguments, message):
    assert message in run_bound(f"return code(http.request({arguments}))")["value"]
    assert server.seen == []


def test_it_goes_in_the_clear_only_to_an_allowed_port(run_bound):
    assert (
        "only over https" in run_bound("return code(http.request({url: A, auth: {secret: 'key'}}))", http={})["value"]
    )


def test_it_follows_a_redirect_only_to_its_own_hosts(run_bound, server):
    run_bound("""
        for (const to of [A, B])
            await http.request({url: `${A}/redirect?to=${to}`, auth: {secret: 'key'}, headers: {x: '{{secret:key}}'}});
    """)
    assert [VALUE in str(seen) for seen in server.seen] == [True, True, True, False]
    assert "x" in server.seen[1]["headers"]
    assert "x" not in server.seen[3]["headers"]


def test_it_is_in_no_byte_that_comes_back_or_is_written(run_bound, tmp_path):
    result = run_bound(
        """
        const seen = [];
        for (const url of [`${A}/reflect`, `${A}/reflect?binary=1`]) {
            const response = await http.request({url, auth: {secret: 'key'}});
            seen.push(Buffer.from(response.body).toString('latin1'), JSON.stringify(response.headers));
        }
        seen.push(JSON.stringify([process.env, getToolInfo('http.request')]));
        return [...seen.join(' ')].reverse().join('');
        """,
        options=["--audit", tmp_path / "audit"],
    )
    # Reversed, so that scrubbing the result cannot hide what the script saw.
    written = result["value"][::-1] + json.dumps(result) + (tmp_path / "audit").read_text()
    encoded = [base64.b64encode(b"x" * shift + VALUE.encode()).decode()[4:-4] for shift in range(3)]
    assert not [form for form in [VALUE, VALUE.encode().hex(), quote(VALUE, safe=""), *encoded] if form in written]
    assert written.count("[secret]") == 14
    assert "key is for 127.0.0.1" in written


def test_it_is_found_however_a_server_restates_it(run_bound):
    forms = ["lower", "upper", "title", "url", "html", "quoted", "bytes"]
    call = "http.request({url: `${A}/restate?form=${form}`, auth: {secret: 'key'}})"
    code = f"Promise.all({forms}.map(async (form) => (await {call}).body === '[secret]'))"
    assert run_bound(code)["value"] == [True] * len(forms)


@pytest.mark.parametrize("form", ["lower", "url", "base64"])
def test_a_redirect_cannot_carry_it_to_another_host(run_bound, server, form):
    call = f"http.request({{url: `${{A}}/restate?form={form}&to=${{B}}`, auth: {{secret: 'key'}}}})"
    assert "holds a secret" in run_bound(f"code({call})")["value"]
    assert len(server.seen) == 1


def test_cutting_a_programs_complaint_leaves_no_part_of_it(run_bound):
    complain = 'read n; printf "%s%0${n//[^0-9]/}d" "$KEY" 0 >&2; exit 1'
    tools = {"fail": {"command": ["bash", "-c", complain], "env": {"KEY": "{{secret:key}}"}}}
    code = "Promise.all([4074, 4080, 4090].map((n) => code(tools.fail({n}))))"
    for message in run_bound(code, tools=tools, grants=[{"tool": "fail"}])["value"]:
        assert "]0000" in message


def sent_from(run, server, source):
    result = run(
        "await http.request({url: A, auth: {secret: 'key'}})", secrets={"key": source | {"hosts": ["127.0.0.1"]}}
    )
    return result.get("refusal") or server.seen[-1]["headers"]["authorization"].removeprefix("Bearer ")


def test_a_file_may_be_as_an_editor_saved_it(run, server, tmp_path):
    (tmp_path / "key.txt").write_bytes(b"\xef\xbb\xbf" + VALUE.encode() + b"\r\n")
    assert sent_from(run, server, {"file": "key.txt"}) == VALUE


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"env": "NACRE_TEST_UNSET"}, "NACRE_TEST_UNSET is not set"),
        ({"file": "absent"}, "absent"),
        ({"env": "A", "file": "b"}, "not both"),
        ({"value": "abcd"}, "unknown key"),
        ({}, "nacre secret set key"),
    ],
)
def test_a_missing_value_is_an_error_at_once(run, server, source, message):
    assert message in sent_from(run, server, source)


def test_the_store_is_private(run, server, secret, tmp_path):
    assert secret("list").stdout == b""
    assert secret("set", "key", stdin=f"{VALUE}\n".encode()).returncode == 0
    for refused in (["set", "key", "other"], ["set", "key"], ["set", "../key"], ["remove", "other"]):
        assert secret(*refused, stdin=b"a").returncode == 125
    assert secret("list").stdout == b"key\n"
    assert sent_from(run, server, {}) == VALUE
    stored = tmp_path / "home/secrets/key"
    assert (stored.stat().st_mode & 0o777, stored.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    stored.chmod(0o640)
    assert "chmod 600" in sent_from(run, server, {})
    assert (secret("remove", "key").returncode, secret("list").stdout) == (0, b"")


def test_version_1_opens(run, server, tmp_path):
    stored = tmp_path / "home/secrets/key"
    stored.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/samples/secret-v1", stored)
    stored.chmod(0o600)
    assert sent_from(run, server, {}) == "sample value"
    stored.write_text("nacre-secret 2\nabcd")
    assert "later version" in sent_from(run, server, {})


def test_a_terminal_does_not_show_the_value(tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NACRE_HOME": str(tmp_path), "TERM": "xterm"}
    with subprocess.Popen([NACRE, "secret", "set", "key"], stdin=theirs, stderr=theirs, env=environment):
        shown = b""
        while not shown.endswith(b": "):
            shown += os.read(ours, 100)
        os.write(ours, b"abcx\x7fd\r")
    assert os.read(ours, 100) == b"\r\n"
    assert (tmp_path / "secrets/key").read_text().endswith("\nabcd")
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("policy", "allowed"),
    [
        ({"guards": [{"tool": "http.request", "where": {"auth": {"exists": True}}, "then": "deny"}]}, ""),
        ({"grants": [{"tool": "http.request", "where": {"auth": {"exists": False}}}]}, ""),
        ({"grants": [{"tool": "http.request", "where": {"auth.secret": {"eq": "key"}}}]}, "auth: {secret: 'key'},"),
    ],
)
def test_a_condition_on_auth_sees_a_placeholder(run, server, policy, allowed):
    script = f"""
        await http.request({{url: A, {allowed} headers: {{x: '{"{{secret:key}}" if allowed else "plain"}'}}}});
        return code(http.request({{url: A, {allowed} headers: {{x: 'a', y: '{"{{secret:key}} {{secret:other}}"}'}}}}));
    """
    result = run(script, secrets=BOUND | {"other": BOUND["key"]}, variables={"KEY": VALUE}, **policy)
    assert (result["value"].partition(":")[0], len(server.seen)) == ("denied", 1)
