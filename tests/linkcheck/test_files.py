"""The link check on folders and archives."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from samples import write

from pagekin import Settings, check_site


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def test_a_page_is_found_however_it_is_spelled(dead):
    for name in (
        "a/index.html",
        "b.html",
        "café & co.html",
        "c.html.de",
        "app.php",
        ".well-known/x",
        "LICENSE",
    ):
        write(f"site/{name}", "<?php ?>" if name.endswith("php") else "<p>Words")
    alive = ["a", "a/", "/a/index.html", "./b", "b.html?utm_source=x", "a/../b.html", "../../b.html", "/a//"]
    alive += [
        "caf%C3%A9%20%26%20co.html",
        "cafe\u0301 &amp; co",
        " b.html\n",
        "a\\index.html",
        "c.html",
        "?x=1",
    ]
    alive += [
        "app.php/any",
        ".well-known/x",
        "LICENSE",
        "/cdn-cgi/l/mail",
        "mailto:a@b.org",
        "javascript:go()",
    ]
    alive += ["https://example.org/b.html", "https://elsewhere.org/gone", "//elsewhere.org/gone", "", "#"]
    lost = ["/B.html", "/a%2Findex.html", "/a.html", "/b/", "/gone"]
    assert dead(links(*alive, *lost[:-1], "https://www.example.org/gone"), host=["example.org"]) == lost


def test_each_way_to_load_a_file(dead):
    write("site/ok.png")
    markup = """<img src=1.png srcset="ok.png 1x, 2,x.png 2x,data:image/png;base64,AA== 3x">
    <script src=3.js></script>
    <picture><source srcset=4.webp></picture><link rel="Preload stylesheet" href=5.css>
    <link rel=icon href=6.ico>
    <link rel=preconnect href=no><video poster=7.jpg><track src=8.vtt></video><object data=9.svg></object>
    <noscript><img src=a.gif></noscript><iframe src=b.html></iframe><map><area href=c.pdf></map>
    <template><img src=no.png></template><!-- <img src=no.png> --><pre>&lt;img src="no.png"&gt;</pre>"""
    names = [
        "1.png",
        "2,x.png",
        "3.js",
        "4.webp",
        "5.css",
        "6.ico",
        "7.jpg",
        "8.vtt",
        "9.svg",
        "a.gif",
        "b.html",
    ]
    assert dead(markup) == [f"/{name}" for name in (*names, "c.pdf")]


def test_anchors(dead):
    write(
        "site/a.html", '<h2 id="thé">Tea</h2><a name=old></a><i id=L10></i><i id="a%20b"></i>' + "Words " * 9
    )
    write("site/moved.html", '<meta http-equiv=refresh content="0; url=a.html">')
    write("site/api.html", "<div id=app>Loading</div><script src=app.js></script>")
    write("site/app.js")
    write("site/a.pdf")
    alive = [
        "th%C3%A9",
        "thé",
        "old",
        "TOP",
        "",
        "L10-L20",
        "a%20b",
        ":~:text=tea",
        "old:~:text=tea",
        "/route",
    ]
    others = [
        "moved.html#old",
        "api.html#tag/x",
        "a.pdf#page=2",
        "#here",
        "a.html#Old",
        "moved.html#no",
        "#no",
    ]
    markup = "<p id=here>" + links(*(f"a.html#{name}" for name in alive), *others)
    assert dead(markup) == ["/#no", "/a.html#Old", "/a.html#no"]


def test_a_row_names_the_page_the_words_and_the_link_as_written():
    write("site/index.html", "<a href=docs/a.html>a</a>")
    write(
        "site/docs/a.html",
        '<base href="/x/"><a href=gone><img alt="A\n map"></a><a href="/x/gone/">again</a>',
    )
    row = check_site("site").faults.row(by_predicate=pl.col("kind") == "broken_link", named=True)
    assert (row["source"], row["url"], row["text"]) == ("/docs/a.html", "/x/gone/", "again")
    write("site/docs/a.html", '<base href="/x/"><a href=gone><img alt="A\n map"></a>')
    again = check_site("site").faults.row(0, named=True)
    assert (again["id"], again["text"]) == (row["id"], "A map") and "“gone”" in again["reason"]


def test_a_dead_refresh_is_the_fault_of_its_own_page():
    write("site/index.html", "<title>Home</title>" + links("old.html#part"))
    write("site/old.html", '<meta http-equiv=refresh content="0; url=new.html">')
    assert check_site("site").faults.select("source", "url").rows() == [("/old.html", "/new.html")]


def test_malformed_urls_do_no_harm(dead):
    write("site/bad.html", '<meta http-equiv=refresh content="0; url=http://[x/">')
    assert dead(links("bad.html", "http://[::", "http://", "%", "%ff", "?%", "a\x00b")) == [
        "/%25",
        "/%FF",
        "/a%EF%BF%BDb",
    ]


def test_what_lives_elsewhere(dead):
    markup = links("/shop/cart", "/docs/gone", "/docs/drafts/x", "../about")
    assert dead(markup, elsewhere=["^/shop/"], exclude=["drafts"]) == ["/about", "/docs/gone"]
    assert dead(markup, prefix="/docs/", exclude=["drafts"]) == ["/docs/gone"]
    said = check_site("site", Settings(prefix="/docs/")).warnings[0]
    assert said.startswith("Could not check 2 linked URLs outside /docs/")


def test_an_included_page_is_checked_against_the_whole_folder(dead):
    write("site/docs/a.html", links("/", "/gone"))
    assert dead(links("/lost"), include=["^/docs/"]) == ["/gone"]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_a_symbolic_link_to_nothing_is_no_file(dead):
    write("site/real.js")
    Path("site/a.js").symlink_to("real.js")
    Path("site/b.js").symlink_to("/nowhere/b.js")
    assert dead("<script src=a.js></script><script src=b.js></script>") == ["/b.js"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_checked_as_its_folder(dead, kind):
    write("site/_redirects", "/old /")
    write("site/logo.png")
    assert dead(links("/old", "/logo.png", "/gone")) == ["/gone"]
    assert check_site(shutil.make_archive("pack", kind, ".", "site")).faults.equals(check_site("site").faults)


def test_what_cannot_be_checked_is_named():
    write("docs/a.md", "[b](b.md)")
    assert check_site("docs").unchecked["broken_link"] == "the built site's HTML"
    table = check_site(pl.DataFrame({"url": ["/"], "html": ["<title>T</title>" + links("#no", "/other")]}))
    assert "a folder" in table.unchecked["broken_link"] and table.faults["url"].to_list() == ["/#no"]


@pytest.mark.parametrize(
    ("href", "text", "fix"),
    [
        ("/old/green-tea/", "", "/tea/green-tea.html"),
        ("/tea/Green_Tea.md", "", "/tea/green-tea.html"),
        ("/tea/gren-tea.html", "", "/tea/green-tea.html"),
        ("/p/17", "Brewing well", "/tea/v2.html"),
        ("/img/cup.png", "", "/tea/cup.png"),
        ("/tea/green-tea.html#Water-Heat", "", "/tea/green-tea.html#water_heat"),
        ("/tea/green-tea.html#pot.old.Kettle", "", "/tea/green-tea.html#pot.Kettle"),
        ("/tea/green-tea.html#steeping-times", "", "/tea/v2.html#steeping-times"),
        ("www.example.org/cups", "", "https://www.example.org/cups"),
        ("/tea/v3.html", "", None),  # another number is another page
        ("/tea/green-tea.html#to-the-intern", "", None),
        ("/usage.html", "here", None),  # two fit
        ("/a/b/c/d/v2.html", "", None),
    ],
)
def test_likely_fixes(href, text, fix):
    write("site/tea/green-tea.html", "<i id=water_heat></i><i id=pot.Kettle></i><i id=to-the-extern></i>")
    write("site/tea/v2.html", "<title>Brewing well | Club</title><i id=steeping-times></i>")
    for name in ("tea/cup.png", "tea/usage.html", "chess/usage.html"):
        write(f"site/{name}")
    write("site/index.html", f'<a href="{href}">{text}</a><a href=tea/v2.html>here</a>')
    check = check_site("site", Settings(dismiss=["empty_title"]))
    assert check.faults["fix"].to_list() == [fix]
    assert check.redirects["fix"].to_list() == [fix] * (
        fix is not None and "#" not in fix and "//" not in fix
    )
