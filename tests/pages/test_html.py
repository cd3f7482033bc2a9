import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import write

from pagekin.pages import documents, read_pages
from pagekin.pages.parse.body import read_bodies
from pagekin.pages.parse.elements import serialized
from pagekin.pages.parse.topics_tag import parse_topics
from pagekin.pages.parse.tree import parse_tree


def page(content, name="a.html"):
    path = write(f"site/{name}")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    pages = read_pages("site")
    return pages.frame.row(0, named=True) | {"links": pages.links.select("url", "anchor", "template").rows()}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One\n  <b>tw</b>o&nbsp;three</p>four<br>five<li>six", "One two three\nfour\nfive\nsix"),
        (
            "<script>a</script><style>b</style><noscript>c</noscript><!-- d --><svg><text>e</text></svg>own",
            "own",
        ),
        ("<header>a</header><nav>b</nav><p>own</p><aside>c</aside><footer>d</footer>", "own"),
        ("<div>a</div><main><nav>b</nav><p>own</p><aside>note</aside></main>", "own\nnote"),
        ("<main></main><p>own", "own"),
        ("<article><header>By Ada</header>own</article>", "By Ada\nown"),
        ('<div class="x sidebar"><a href=/b>b</a></div><div role=navigation>c</div>own', "own"),
        ('<div class="sidebar"><a href=/b>b</a><h1>own</h1></div>', "b\nown"),
        ('<div id="menu">Soup of the day, with bread</div>', "Soup of the day, with bread"),
        ('<h2>Own<a href="#own">¶</a></h2><button>Copy</button>', "Own"),
        ("<TABLE><TR><TD>a<TD>b</TD><td>c</td></TABLE>d<P\nid=x>e<br/>f", "a\nb\nc\nd\ne\nf"),
        ("<span title='a>b'>o</span><b class=\"x>y\">w</b><i>n</i> 1 <i", "own 1"),
        ("<table><tr><td>a<tr><td>b <<i>c@example.org</i>>", "a\nb <c@example.org>"),
        ("<p>own<ul data-pagekin-ignore><li><a href=/b>related</a></ul>", "own"),
        ("<p>a\x02b <a href=/b>c</a>", "ab c"),
    ],
)
def test_main_text(html, text):
    assert page(html)["text"] == text


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        (b'<meta charset="iso-8859-1"><p>K\xf6ln \x80 5', "Köln € 5"),
        ('<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS">東京'.encode("sjis"), "東京"),
        ('<?xml version="1.0" encoding="koi8-r"?><p>Мир'.encode("koi8-r"), "Мир"),
        ("<meta charset=latin1><p>Köln".encode("utf-8-sig"), "Köln"),
        ("<p>हिन्दी".encode("utf-16"), "हिन्दी"),
        ("<meta charset=utf-16><p>Köln".encode(), "Köln"),
        ("<meta charset=nonsense><p>Köln".encode(), "Köln"),
        ("<p>Grüße aus Köln".encode("cp1252"), "Grüße aus Köln"),
    ],
)
def test_charsets(saved, text):
    assert page(saved)["text"] == text


def test_the_head():
    found = page(
        '<html lang="pt-BR"><head><noscript><img src=x></noscript><title> A &amp;\n B </title>'
        '<meta name="ROBOTS" content="NoIndex,follow"><meta name=Topics content="Tea: 0.5, cups">'
        '<link rel=alternate hreflang=de href="de/a.html"></head><svg><title>icon</title></svg><h2>Head</h2>'
    )
    assert (found["title"], found["lang"], found["noindex"], found["headings"]) == (
        "A & B",
        "pt",
        True,
        [{"level": 2, "id": None, "text": "Head"}],
    )
    assert found["topics"] == [{"topic": "cups", "weight": 1}, {"topic": "tea", "weight": 0.5}]
    assert found["alternates"] == ["/de/a"]
    assert not page('<meta name=robots content="max-image-preview:none"><h1>Only heading</h1>')["noindex"]
    assert page("<h1>Only heading</h1>")["title"] == "Only heading"


def test_links():
    found = page(
        '<base href="/docs/v/"><nav><a href="b">menu</a><a href="/home">Home</a></nav>'
        '<a href="b#x">the\n b</a>'
        '<a href="../c?id=1&region=2"><img alt="C"></a>'
        '<a href="#top">top</a><a href="/a.html">self</a>'
        '<a href="mailto:x@example.org">m</a><a href="https://example.com/z">z</a>'
        '<a href="http://[">bad</a>'
    )
    assert found["links"] == [
        ("/home", "Home", True),
        ("/docs/v/b", "the b", False),
        ("/docs/c?id=1", "C", False),
    ]


def test_deep_nesting_is_refused_quickly():
    write("site/deep.html", "<div>" * 300_000)
    write("site/long.html", "<p>row<br>" * 20_000)
    start = time.process_time()
    pages = read_pages("site")
    assert pages.frame["url"].to_list() == ["/long.html"] and time.process_time() - start < 5
    assert "nested too deeply" in pages.summary["warnings"][0]


@pytest.mark.parametrize(
    ("name", "source", "url", "title", "noindex"),
    [
        ("g/a.md", "# Tea\n\nLeaves", "/g/a", "Tea", False),
        ("g/index.md", "---\r\nTitle: Tea\r\n---\r\nLeaves", "/g/", "Tea", False),
        ("README.md", '+++\ntitle = "Tea"\ndraft = true\n+++\nLeaves', "/", "Tea", True),
        ("g/a.md", "\ufeff---\ntitle: Tea: a guide\ndraft: true\n---\nLeaves", "/g/a", "Tea: a guide", True),
        ("g/a.md", "---\ntitle: 1984\nslug: b\n---\nLeaves {{< note >}}", "/g/b", "1984", False),
        ("a.md", '---\ntitle: "\\ud83c\\udf75"\n---\nLeaves', "/a", "🍵", False),
        ("g/a.md", "---\npermalink: /tea/\n---\nLeaves", "/tea/", "", False),
    ],
)
def test_markdown(name, source, url, title, noindex):
    found = page(source, name)
    assert (found["url"], found["title"], found["noindex"]) == (url, title, noindex)
    assert found["text"].removeprefix("Tea\n") == "Leaves"


def test_markdown_links_and_topics():
    found = page("---\nlang: no\ntopics: [tea, cups]\n---\nSee [b](b.md#x) and [up](../index.md).", "g/a.md")
    assert found["links"] == [("/g/b", "b", False), ("/", "up", False)]
    assert found["lang"] == "no" and [one["topic"] for one in found["topics"]] == ["cups", "tea"]


def test_text_files_are_not_markup():
    write("site/a.txt", "if a <b and c> d", "", "then &amp;")
    assert next(documents("site"))["text"][0] == "if a <b and c> d\nthen &amp;"


@pytest.mark.parametrize(
    ("tag", "topics"),
    [
        ("robotics: 0.8, people", {"people": 1, "robotics": 0.8}),
        (" Topic  1:1;topic 2 = .5 ,, ", {"topic 1": 1, "topic 2": 0.5}),
        ("a: 0,8; b: 50%", {"a": 0.8, "b": 0.5}),
        ("a: 4, b: 1, a: 2", {"a": 1, "b": 0.25}),
        ("a: 0, b: -1, c:, : 3", {"c": 1}),
        ("std::vector, 2024, x: nan", {"2024": 1, "std::vector": 1, "x: nan": 1}),
        ('[{"topic": "a", "weight": 0.5}, "b"]', {"a": 0.5, "b": 1}),
    ],
)
def test_the_topics_tag(tag, topics):
    assert {one["topic"]: one["weight"] for one in parse_topics(tag)} == topics


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from([*':=,;%[]{}" ', "1", "0.5", "1e999", "-", "a", "topic", "É"])).map("".join))
def test_any_topics_tag_gives_usable_weights(tag):
    topics = parse_topics(tag)
    assert all(one["topic"] and 0 < one["weight"] <= 1 for one in topics)
    assert len({one["topic"] for one in topics}) == len(topics)


TAGS = "a href=x|a href=#|div class=nav|main|nav|h1|table|td|svg|template|select|button"
TAGS += "|frameset|frame src=x|title|html|xmp|plaintext|style|script|b<|p a<b|code|a rel=next href=y|!--|?"
PIECES = [f"<{tag}>" for tag in TAGS.split("|")] + [f"</{tag.split()[0]}>" for tag in TAGS.split("|")]


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.sampled_from([*PIECES, "word", "¶", "\x02"]), max_size=30).map("".join))
def test_no_markup_changes_how_the_next_page_is_read(html):
    plain = "<nav><a href=m>menu</a></nav><h1 id=t>Tea</h1><p>Use <a href=c><code>cups</code></a>."
    found = read_bodies([serialized(parse_tree(one.encode(), "text/html")) for one in (html, plain)])
    assert found.blocks.filter(page=1)["prose"].to_list() == [None, "Use \x02\x04cups\x05\x03."]
    assert found.links.filter(page=1).select("href", "menu").rows() == [("m", True), ("c", False)]
    for line in found.blocks["prose"].drop_nulls():
        assert line.count("\x02") == line.count("\x03") and line.count("\x04") == line.count("\x05")
