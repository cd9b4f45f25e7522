"""Our curl beside the real one, against the same server."""

import re
import shutil
import subprocess

import pytest

FILES = "printf 'a=1\\nb=2\\n' > f.txt; printf '\\377\\0' > f.bin; "
COMMANDS = [
    "curl -s $A",
    "curl -s -d a=1 -d @f.txt $A/echo",
    "curl -s --data-binary @f.bin -X PUT $A/echo | wc -c",
    "curl -s --data-raw @f.txt -H 'Content-Type: text/x' $A/echo",
    "echo '{}' | curl -s --json @- $A/echo",
    "curl -sG --data-urlencode 'q=a b&é' --data-urlencode r@f.txt -d n=1 \"$A/ok?x=y\"",
    "curl -s -F a=b -F f=@f.txt -F 'g=@f.bin;type=x/y;filename=z' -F 'h=<f.txt' $A",
    "curl -s -T f.txt $A/echo",
    "curl -s -u a:b -A agent -e from -b a=1 -r 0-5 -H 'X-Empty;' $A",
    "curl -sI $A -o /dev/null -w '%{http_code} %{size_download}\\n'",
    "curl -s $A/status?code=404; curl -sf $A/status?code=404; echo $?; curl -s --fail-with-body $A/status?code=500",
    "curl -sSf $A/status?code=404 2>&1",
    "curl -s -w '%{http_code} %{url_effective}\\n' $A/redirect?to=/b",
    "curl -sL -w ' %{url_effective}' $A/redirect?to=/b",
    "curl -s -O $A/name -o d/e --create-dirs $A/two $A/three; cat name d/e",
    "curl -si $A | head -1; curl -s -D h -o /dev/null $A; grep -ci ^set-cookie h",
    "curl -s --compressed $A/zeros?size=3",
    "curl -s -m 0.1 $A/hang",
    "curl -s --retry 1 --retry-delay 1 -f $A/status?code=503",
]
COMPARED = ["content-type", "authorization", "cookie", "referer", "range", "x-empty", "accept"]


def requests_of(server):
    parts = [
        (seen["method"], seen["path"], seen["body"], [seen["headers"].get(name) for name in COMPARED])
        for seen in server.seen
    ]
    server.seen.clear()
    return re.sub(r"-{24}\w+", "BOUNDARY", re.sub(r"%\w\w", lambda escape: escape[0].upper(), str(parts)))


@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl here to compare with")
@pytest.mark.parametrize("command", COMMANDS)
def test_it_sends_and_prints_the_same(run, server, tmp_path, command):
    environment = {"A": server.url, "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": tmp_path}
    real = subprocess.run(
        ["bash", "-c", FILES + command], cwd=tmp_path, env=environment, capture_output=True, check=False
    )
    real_requests = requests_of(server)
    ours = run(FILES + command, "sh")
    assert (ours["stdout"], ours["exit_code"]) == (real.stdout.decode(), real.returncode), ours["stderr"]
    assert requests_of(server) == real_requests


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("curl -d @absent $A", "cannot read"),
        ("curl -k $A", "always verified"),
        ("curl -x $A $A", "not supported"),
        ("curl $A/[1-3]", "not supported"),
        ("curl -s -X DELETE $A", "denied"),
    ],
)
def test_what_it_cannot_do_is_named(run, server, command, message):
    result = run(command, "sh", grants=[{"tool": "http.request", "where": {"method": {"eq": "GET"}}}])
    assert (result["exit_code"] != 0, server.seen) == (True, [])
    assert message in result["stderr"]
