"""The conditions `host` and `under`, on text that parsers could read in two ways."""

import nacre
import pytest


def verdict(test, value):
    """A clear yes passes the condition, a clear no passes its negation, and doubt passes neither."""
    grants = [{"tool": "yes", "where": {"x": test}}, {"tool": "no", "where": {"not": {"x": test}}}]

    def take(x: str):
        pass

    with nacre.Sandbox({"yes": take, "no": take}, grants=grants) as box:
        return "".join(name for name in ("yes", "no") if box.can_call(name, {"x": value})) or "doubt"


def rows(table):
    return [(given, value, want) for given, wants in table.items() for want, some in wants.items() for value in some]


HOSTS = {
    "a.test": {
        "yes": ["https://a.test", "HTTP://A.Test:8080/x", "wss://a.test?q", "ws://a.test#f", "ftp://a.test:65535"],
        "no": [
            "https://b.test",
            "https://a.test.evil.test",
            "https://x_y-z.test/a.test",
            "http://10.0.0.1",
            "http://[::2:0:1]",
            "http://a.0y",
            "http://a.1x",
            "http://a.12a",
        ],
        "doubt": [
            "",
            " https://a.test",
            "https://a.test ",
            "https://a.\ttest",
            "https://a.test/\x7f",
            "https://a.test/\x00",
            "a.test",
            "file://a.test/",
            "https://a.test@b.test",
            "https://b.test\\@a.test",
            "https://a.test.",
            "https://",
            "https://a..test",
            "https://%61.test",
            "https://ä.test",
            "https://a{.test",
            "https://a.test:",
            "https://:80",
            "https://a.test:65536",
            "https://a.test:99999999999999999999",
            "https://" + "a." * 130 + "test",
            "https://a.test/" + "x" * 100000,
        ],
    },
    "*.a.test": {
        "yes": ["https://x.a.test", "https://x.y.A.TEST:1/"],
        "no": ["https://a.test", "https://xa.test", "https://x.a.test.evil.test"],
    },
    "127.0.0.1": {
        "yes": ["http://127.0.0.1:8/"],
        "no": ["http://127.0.0.2"],
        "doubt": [f"http://{host}/" for host in ("127.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.0.0.0X1")]
        + [f"http://{host}/" for host in ("[::ffff:127.0.0.1]", "[::127.0.0.1]", "1." * 30 + "1")],
    },
    "[2001:db8::1]": {
        "yes": ["http://[2001:DB8:0:0:0:0:0:1]:80/"],
        "no": [f"http://[{host}]" for host in ("2001:db8::2", "2001:db8::1:1", "2001:db8:1::1", "2002::1", "::1", "::")]
        + ["http://[0:0:1::1]", "http://a.test"],
        "doubt": [
            "http://[]",
            "http://[2001:db8::1",
            "http://[2001:db8::1%25eth0]",
            "http://[x]",
            "http://2001:db8::1",
        ],
    },
}
FOLDERS = {
    "/data/in": {
        "yes": [
            "/data/in",
            "/data/./in//a",
            "/data/in/a/../b",
            "/data/in/100%",
            "/data/in/%zz",
            "/data/in/%4z",
            "/data/in/%4",
            "/data/in/%41%6f",
            "/data/in/%25",
            "/data/in/%25z",
            "/data/in/%up",
            "/data/in/#a",
            "https://any.test/data/in/a",
        ],
        "no": ["/data", "/data/inn", "/data/i", "/other/in", "https://any.test"],
        "doubt": [
            "data/in",
            "//data/in",
            "/data/in/..",
            "/data/in/../in/a",
            "/other/../data/in",
            "/data/in/a/..;",
            "/data/in\\a",
        ]
        + [f"/data/in/{part}" for part in ("%2e%2e", "a%2Fb", "%5c", "%00", "%c0%ae", "%C1%9c", "%252e", "%25%32e")]
        + [f"/data/in/{part}" for part in ("%u002e", "%%32e", "%2%65", ".. /a", ";x")]
        + ["/data/IN", "/data/%69n", "/data/in.", "/data/in;x", "/data/ín", "/data/in\u0301", "/data/in\n"]
        + ["https://any.test/data/in?/../../x", "https://any.test/data/in//a"],
    },
    "in": {"yes": ["in/a", "./in"], "no": ["out/a"], "doubt": ["/in", "~/in", "c:/in", "file:///in"]},
    "https://a.test/api": {
        "yes": ["https://A.test:443/api/x?y=..", "https://a.test/api#.."],
        "no": ["https://b.test/api", "https://a.test/apis", "http://a.test/other"],
        "doubt": [
            "/api",
            "http://a.test/api",
            "https://a.test:8443/api",
            "https://a.test/api//x",
            "https://a.test/api/..",
        ],
    },
}


def test_host():
    assert [row for row in rows(HOSTS) if verdict({"host": row[0]}, row[1]) != row[2]] == []


def test_under():
    assert [row for row in rows(FOLDERS) if verdict({"under": row[0]}, row[1]) != row[2]] == []


@pytest.mark.parametrize(
    ("test", "choices"),
    [
        ("host", ["", "*", "*.", "a.*", "*.1.2.3.4", "*.[::1]", "a.test:80", "https://a.test", [], ["a.test", 5]]),
        ("under", ["", "/a/*", "/a/..", "/a/b/..", "/a?b", "https://a.test/#b", "~", "/a\\b", ["/a", "/a/.."]]),
    ],
)
def test_a_host_or_folder_that_is_not_plain_is_refused(test, choices):
    for choice in choices:
        with pytest.raises(nacre.ConfigError):
            verdict({test: choice}, "")
