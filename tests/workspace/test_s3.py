"""What goes over the wire, and servers that misbehave."""

import asyncio
import base64
import html
import re
import threading
import time

import nacre
import pytest
import s3


def uploads(proxy):
    return [request for request in proxy.requests if request.method == "PUT"]


def test_loads_are_lazy_and_publishes_small(bucket, proxy):
    files = {f"file{number}": f"{number}\n" * 50 for number in range(10_000)} | {"big": "x" * 500_000}
    with nacre.Sandbox(workspace=bucket.url, files=files) as box:
        box.commit()
    proxy.requests.clear()
    with nacre.Sandbox(workspace=bucket.url) as box:
        assert box.sh("mv big moved; ls | wc -l; echo new > file5000").stdout == "10001\n"
        box.commit()
        assert sum(len(request.body) for request in uploads(proxy)) < 100 << 10
        assert len(proxy.requests) < 15
        proxy.requests.clear()
        assert box.sh("cat file1 file2 file1 | wc -l").stdout == "150\n"
        assert len(proxy.requests) == 1


@pytest.mark.parametrize("header", ["if-match", "if-none-match"])
def test_a_server_that_ignores_conditions_is_refused(bucket, proxy, header):
    def ignore(request, forward):
        request.headers.pop(header, None)
        return forward()

    proxy.meddle = ignore
    with pytest.raises(nacre.ConfigError, match=f"(?i)ignores {header}"):
        nacre.Sandbox(workspace=bucket.url)
    assert not any(request.index() for request in proxy.requests)


def is_publish(request):
    return bool(request.index() and request.index()["revisions"])


def test_a_lost_reply_is_settled_though_another_has_published_since(bucket, proxy):
    def lose(request, forward):
        if not is_publish(request):
            return forward()
        proxy.meddle = lambda request, forward: forward()
        forward()
        bucket.sh("cat a > b", "--keep", "1")
        return None

    with nacre.Sandbox(workspace=bucket.url, files={"a": "mine"}) as box:
        proxy.meddle = lose
        assert box.commit() == bucket.ask("log")[1]["id"]
    assert bucket.sh("cat b") == "mine"


def test_an_outage_at_the_worst_moment(bucket, proxy, monkeypatch):
    def fail_from_here(request, forward):
        answer = forward()
        if is_publish(request):
            proxy.meddle = lambda request, forward: None
        return None if is_publish(request) else answer

    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with nacre.Sandbox(workspace=bucket.url, files={"a": "1"}) as box:
        proxy.meddle = fail_from_here
        with pytest.raises(nacre.Error, match="shows whether revision"):
            box.commit()
        proxy.meddle = lambda request, forward: forward()
        assert bucket.sh("cat a") == "1"
        box.files["b"] = "2"
        box.commit()
    assert bucket.sh("cat a b") == "12"


def test_a_sweep_spares_a_writer_under_way(bucket, proxy):
    def sweep_first(request, forward):
        if is_publish(request):
            proxy.meddle = lambda request, forward: forward()
            swept.append(bucket.ask("gc"))
        return forward()

    swept = []
    with nacre.Sandbox(workspace=bucket.url, files={"a": "1"}) as box:
        proxy.meddle = sweep_first
        box.commit()
    assert (swept, bucket.sh("cat a")) == ([{"deleted": 0}], "1")


def test_listings_are_paged(bucket, proxy):
    def one_at_a_time(request, forward):
        """The token is one that this server would give."""
        status, headers, body = forward()
        if "list-type" in request.path and body.count(b"<Key>") > 1:
            key = html.unescape(re.search(r"<Key>(.*?)</Key>", body.decode())[1])
            token = base64.b64encode(key.encode()).decode()
            body = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
            body = f"<R>{body}<Contents><Key>{html.escape(key)}</Key></Contents></R>".encode()
        return status, headers, body

    bucket.sh("for i in 1 2 3; do seq $i 20000 > $i; done")
    bucket.sh("rm *; touch a")
    proxy.meddle = one_at_a_time
    assert bucket.ask("gc", "--keep", "1") == {"deleted": 4}
    assert sum("continuation-token" in request.path for request in proxy.requests) == 4


@pytest.mark.parametrize("how", ["cancel", "wall_ms"])
def test_a_stalled_read_does_not_hold_the_run(bucket, proxy, how):
    bucket.sh("echo a > a")
    released = threading.Event()
    with nacre.Sandbox(workspace=bucket.url, limits={"wall_ms": 300 if how == "wall_ms" else None}) as box:

        def stall(request, forward):
            if how == "cancel":
                box.cancel()
            released.wait()

        proxy.meddle = stall
        assert box.sh("cat a").status == ("cancelled" if how == "cancel" else "limit")
        proxy.meddle = lambda request, forward: forward()
        released.set()
        assert box.sh("cat a > b; cat b").stdout == "a\n"
        box.commit()


def test_a_stalled_read_does_not_hold_the_loop(bucket, proxy):
    async def read(box):
        loop, is_asked = asyncio.get_running_loop(), asyncio.Event()

        def stall(request, forward):
            loop.call_soon_threadsafe(is_asked.set)
            released.wait()

        proxy.meddle = stall
        run = asyncio.create_task(box.sh_async("cat a"))
        await is_asked.wait()
        assert not run.done()
        run.cancel()
        await asyncio.wait([run])
        proxy.meddle = lambda request, forward: forward()
        return (await box.sh_async("cat a")).stdout

    bucket.sh("echo a > a")
    released = threading.Event()
    with nacre.Sandbox(workspace=bucket.url) as box:
        assert asyncio.run(read(box)) == "a\n"
        released.set()


def test_errors_name_their_cause_and_no_secret(bucket, proxy, monkeypatch):
    bucket.url = "s3://no-such-bucket/x"
    assert b"NoSuchBucket" in bucket.run("true").stderr
    bucket.url = f"s3://{s3.BUCKET}/x"
    monkeypatch.setenv("AWS_SESSION_TOKEN", "made-up-token")
    refused = bucket.run("true").stderr
    assert b"HTTP 403" in refused and b"made-up" not in refused and s3.SECRET.encode() not in refused
    assert proxy.requests[-1].headers["x-amz-security-token"] == "made-up-token"
    assert "x-amz-security-token" in proxy.requests[-1].headers["authorization"]


def test_a_reader_needs_no_right_to_write(bucket, proxy):
    bucket.sh("echo a > a")
    proxy.meddle = lambda request, forward: forward() if request.method == "GET" else (403, [], b"")
    assert bucket.sh("cat a", "--publish", "never") == "a\n"
    assert bucket.run("cat a").returncode == 125


def test_leases_run_on_the_servers_clock(bucket, proxy):
    def later(request, forward):
        status, headers, body = forward()
        date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 3600))
        return status, [(name, date if name == "Date" else value) for name, value in headers], body

    bucket.sh("seq 20000 > kept; echo old > hidden", "--keep", "1")
    with nacre.Sandbox(workspace={"url": bucket.url, "exclude": ["hidden"], "lease": True}) as sleeper:
        sleeper.sh("cat kept > copy; cat kept >> copy")
        proxy.meddle = later
        bucket.sh("echo new > other")
        with pytest.raises(nacre.WorkspaceLocked, match="ran out") as fenced:
            sleeper.commit()
    bucket.ask("gc")
    assert bucket.sh("cat hidden; wc -l < kept", "--revision", fenced.value.revision) == "old\n20000\n"
    assert bucket.sh("ls") == "hidden\nkept\nother\n"
