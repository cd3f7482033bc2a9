import time

import pytest
from one_page import page
from samples import write

from pagekin.pages import documents, read_pages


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
    assert page("<head><b><title>Misplaced</title></head>")["title"] == "Misplaced"
    assert page("<svg><g><title>icon</title></g></svg><h1>Only heading</h1>")["title"] == "Only heading"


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


def test_text_files_are_not_markup():
    write("site/a.txt", "if a <b and c> d", "", "then &amp;")
    assert next(documents("site"))["text"][0] == "if a <b and c> d\nthen &amp;"


def test_a_long_table_is_read_cell_by_cell():
    row = "<tr>\n" + "  <td>Brass hinge</td>\n" * 6 + "</tr>\n"
    assert next(documents([f"<html><table>{row * 2_000}</table>"]))["text"][0] == "\n".join(
        ["Brass hinge"] * 12_000
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_files_in_any_encoding(encoding):
    assert page("Grüße aus Köln".encode(encoding), "a.txt")["text"] == "Grüße aus Köln"
