"""web.fetch and html2md."""

import random

import pytest
from support import nacre


def convert(html):
    return nacre("sh", "-c", "html2md --base https://a.test/b/c", stdin=html.encode())


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<title>T</title><p>one\n  two<P>three<br>four", "# T\n\none two\n\nthree\nfour"),
        ("<title>T</title><h1>A <em>b </em>c</h1><h3>D</h2>e", "# A *b* c\n\n### D\n\ne"),
        ("<nav>menu</nav>outside<main>inside</main>", "inside"),
        (
            "a<script>x = '<p>'</script><style>p{}</style><!-- <p> --><p hidden>b</p><i style='display:none'>c</i>d",
            "ad",
        ),
        ("&lt;&amp;&eacute;&#233;&#xE9;&#150;&nbsp;&copy x&unknown; 1 < 2", "<&ééé– © x&unknown; 1 < 2"),
        ("<a href='../d?a&copy=1#e'> x </a>y <a href='javascript:z'>z</a>", "[x](https://a.test/d?a&copy=1#e) y z"),
        ("<img src=i.png alt='An image'><img src=j.png>", "![An image](https://a.test/b/i.png)"),
        ("<ul><li>a<ol start=9><li>b<li>c</ol><li>d</ul>e", "- a\n  9. b\n  10. c\n- d\n\ne"),
        ("<blockquote><p>a<p>b</blockquote><hr>", "> a\n>\n> b\n\n---"),
        (
            "<pre><code class=language-c>\n a &lt; ```\n\n  b\n</code></pre><code>`</code>",
            "````c\n a < ```\n\n  b\n````\n\n`` ` ``",
        ),
        ("<table><tr><th>a<th>b|c<tr><td colspan=2><b>d</b></table>", "| a | b\\|c |\n| --- | --- |\n| **d** | |"),
    ],
)
def test_conversion(html, markdown):
    assert convert(html).stdout.decode() == f"{markdown}\n"


def test_any_text_converts():
    pick = random.Random(1)
    tags = ["p", "a", "ul", "li", "table", "tr", "td", "pre", "b", "h1", "blockquote", "title", "code"]
    pieces = [
        *(f"<{slash}{tag}>" for tag in tags for slash in ("", "/")),
        "<",
        "&#",
        "<a href=",
        '"',
        "<!--",
        "-->",
        "x ",
        "é",
    ]
    pages = ["".join(pick.choices(pieces, k=300)) for _ in range(30)] + ["<div><b>" * 50_000, "<", "<a b='", "&"]
    assert [convert(page).returncode for page in pages] == [0] * len(pages)


@pytest.mark.parametrize(
    ("kind", "page", "markdown"),
    [
        ("text/html", "<a href=x>é</a>".encode(), "[é]({url}/x)\n"),
        ("text/html; charset=ISO-8859-1", b"\xe9\x80", "é€\n"),
        ("text/html", "<meta charset='shift_jis'>日本".encode("shift_jis"), "日本\n"),
        ("text/html", "é".encode("utf-16"), "é\n"),
        ("application/json", b'{"a":  "<b>"}', '{{"a":  "<b>"}}'),
    ],
)
def test_a_fetched_page_is_decoded(run, server, kind, page, markdown):
    server.page = kind, page
    fetched = run("return web.fetch({url: `${A}/redirect?to=page`})")["value"]
    assert fetched == {"url": f"{server.url}/page", "markdown": markdown.format(url=server.url)}


def test_what_is_no_page_is_an_error(run, server):
    server.page = "image/png", b"\x89PNG"
    assert "http.request gives the bytes" in run("return code(web.fetch({url: `${A}/page`}))")["value"]
    assert "status 404" in run("return code(web.fetch({url: `${A}/status?code=404`}))")["value"]
    assert "is loopback" in run("return code(web.fetch({url: A}))", http={})["value"]
