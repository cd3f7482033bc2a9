import polars as pl
import pytest
from samples import prose, write

from pagekin.errors import PagekinError
from pagekin.pages import Template, links, read_pages
from pagekin.pages.sources import documents
from pagekin.settings import Settings


def read(pages, **settings):
    return read_pages(pl.DataFrame({"url": list(pages), "html": list(pages.values())}), Settings(**settings))


def folder(pages, **settings):
    for name, html in pages.items():
        write(f"site/{name}", html)
    return read_pages("site", Settings(**settings))


def column(pages, name="url"):
    return pages.frame[name].to_list()


def test_the_template_is_learned_and_its_links_are_marked():
    around = "<title>{0} | Acme</title><a href=/0><img></a><div><a href=/1>Shop</a></div>"
    around += "<p>{1} <a href=/2>x</a><div>© Acme"
    pages = read({f"/{n}": around.format(f"Tea {n}", prose("tea", n)) for n in range(6)})
    assert column(pages, "text") == [f"{prose('tea', n)} x" for n in range(6)]
    assert column(pages, "title") == [f"Tea {n}" for n in range(6)]
    assert pages.links.filter(source=5).select("url", "template").rows() == [
        ("/0", True),
        ("/1", True),
        ("/2", False),
    ]
    alone = pl.DataFrame({"title": ["New - 2 | Acme"], "text": ["Shop\nnew words\n© Acme"]})
    assert Template(list(pages.template.blocks)).strip(alone).row(0) == ("New - 2", "new words")


def test_a_section_or_language_has_its_own_template():
    menu = "<div>Green</div><div>Black</div><div>White</div><div>Herbal</div>"
    pages = {f"/chess/{n}": f"<p>{prose('chess', n)}" + "<h2>Notes</h2>" * (n < 12) for n in range(80)}
    pages |= {f"/tea/{n}": f"{menu}<p>{prose('tea', n)}" for n in range(12)}
    pages |= {f"/de/{n}": f"<html lang=de><p>{prose('garden', n)}<p>Impressum" for n in range(6)}
    assert read(pages).template.blocks == ("Black", "Green", "Herbal", "Impressum", "White")


@pytest.mark.parametrize("name", ["/copy{}", "/{}.0/page", "/docs/{}/page"])
@pytest.mark.parametrize("edit", ["", "<p>Edition {}"])
def test_copies_and_versions_do_not_make_a_template(name, edit):
    pages = {name.format(n): f"<p>{prose('tea', 0)}{edit.format(n)}<p>Footer" for n in range(12)}
    pages |= {f"/{n}": f"<p>{prose('chess', n)}<p>Footer" for n in range(4)}
    assert read(pages).template.blocks == ("Footer",)


def test_a_title_shared_by_all_gives_way_to_the_heading():
    pages = read({f"/{n}": f"<title>Acme</title><h1>Tea {n}</h1>" for n in range(3)})
    assert column(pages, "title") == ["Tea 0", "Tea 1", "Tea 2"]


def test_order_changes_nothing():
    rows = [
        (f"/{n % 9}", f"<p>{prose('tea', n)}<a href={n % 4}.html>a</a><a href={n % 5}/>b</a>")
        for n in range(12)
    ]
    first, second = (read_pages(pl.DataFrame(r, ["url", "html"], orient="row")) for r in (rows, rows[::-1]))
    assert first.frame.equals(second.frame) and first.links.equals(second.links)
    assert first.summary["skipped"] == {"same URL as another": 3}
    assert "Left out 3" in first.summary["warnings"][0]


def test_canonicals_are_believed_only_for_the_same_content():
    def canonical(href, seed):
        return f'<link rel=canonical href="{href}"><p>{prose("tea", seed)}'

    pages = {
        "/": canonical("/", 0),
        "/a": canonical("/", 1),
        "/b": canonical("/", 2),
        "/c": canonical("/c", 3),
    }
    pages |= {
        "/copy": canonical("/c", 3) + "<p>Printed today",
        "/d": canonical("/pretty-d", 4) + "<a href=/copy>c</a>",
    }
    pages |= {"/1.0/e": canonical("/2.0/e", 5), "/2.0/e": canonical("/2.0/e", 5)}
    found = read(pages)
    assert column(found) == ["/", "/1.0/e", "/2.0/e", "/a", "/b", "/c", "/d"]
    assert found.aliases.rows() == [("/copy", "/c"), ("/pretty-d", "/d")]
    assert found.links["url"].to_list() == ["/c"] and "canonical link of 2" in found.summary["warnings"][0]


def test_redirect_stubs():
    def stub(href):
        return f'<meta http-equiv="Refresh" content="0; URL={href}">Moved'

    found = read(
        {"/a": stub("b"), "/b": stub("'/c'"), "/c": "<meta http-equiv=refresh content=60>c", "/x": stub("x")}
    )
    assert column(found) == ["/c"] and found.aliases.rows() == [("/a", "/c"), ("/b", "/c")]


def test_a_scripts_redirect_is_one_only_with_its_canonical():
    refresh = '<noscript><meta http-equiv="Refresh" content="0;b"></noscript>'
    found = read({"/a": f'{refresh}<link rel=canonical href="b">', "/b": "b", "/c": f"{refresh}app"})
    assert column(found) == ["/b", "/c"] and found.aliases.rows() == [("/a", "/b")]


def test_parameters_that_name_pages():
    hrefs = [
        "/v.php?doc=1",
        "/v.php?doc=2",
        "/find?q=a",
        "/find?q=b",
        "/?colour=red",
        "/?colour=blue",
        "/x?once=1",
    ]
    pages = {
        "/": "".join(f'<a href="{href}">a</a>' for href in hrefs),
        "/w?name=Tea": "tea",
        "/w?name=Cup": "cup",
    }
    found = read(pages | {"/t?utm_source=a": "one", "/t?token=b": "two"})
    assert found.params == ("doc", "name")
    assert column(found) == ["/", "/t", "/w?name=Cup", "/w?name=Tea"]


@pytest.mark.parametrize("prefix", ["docs", "/docs/", "https://example.org/docs"])
def test_a_folder_served_under_a_prefix(prefix):
    found = folder({"index.html": "<a href=a.html>a</a>", "a.html": "<a href=/docs/>home</a>"}, prefix=prefix)
    assert column(found) == ["/docs/", "/docs/a.html"]
    assert found.links["key"].to_list() == column(found, "key")[::-1]


@pytest.mark.parametrize("root", ["/docs", "https://www.example.org/docs", "https://example.org"])
def test_a_folders_links_show_its_prefix_and_host(root):
    html = '<a href="{}/{}.html">a</a><a href="https://example.com/0.html">b</a><a href="https://example.com/x/y">c</a>'
    found = folder({f"{n}.html": html.format(root, (n + 1) % 6) for n in range(6)})
    assert column(found)[0] == ("/docs/0.html" if "docs" in root else "/0.html")
    assert found.links["key"].to_list() == [*column(found, "key")[1:], column(found, "key")[0]]


def test_hosts():
    pages = {"https://www.a.org/x": "<a href=//b.org/x>b</a><a href=//c.org/>c</a>", "b.org/x": "b"}
    assert read(pages).table().select("url", "links").rows() == [
        ("https://a.org/x", ["https://b.org/x"]),
        ("https://b.org/x", []),
    ]
    assert column(read(pages, host=["A.org"]), "key") == ["a.org/x"]
    with pytest.raises(PagekinError, match="--host"):
        read(pages, host=["c.org"])


def test_breadcrumbs_leave_out_the_home_page_and_the_page_itself():
    trail = "<ol class=breadcrumb><li>Home<li>{0}<li>{0} {1}</ol><h1>{0} {1}</h1>"
    found = read({f"/{kind}{n}": trail.format(kind, n) for kind in ("Cups", "Tea") for n in range(2)})
    assert column(found, "breadcrumbs") == [["Cups"], ["Cups"], ["Tea"], ["Tea"]]


def test_links_up_stand_in_for_breadcrumbs():
    ups = {"/": "", "/cups": "/", "/cups/a": "/cups", "/tea": "/", "/tea/a": "/tea", "/loop": "/loop"}
    found = read({url: f"<title>On {url}</title><link rel=up href='{up}'>" for url, up in ups.items()})
    assert column(found, "breadcrumbs") == [[], [], ["On /cups"], [], [], ["On /tea"]]


@pytest.mark.parametrize("title", ["{} (Acme (v1.0))", "{}: Acme Manual", "Acme: {}", "{} - Guide | Acme"])
def test_titles_lose_the_sites_name(title):
    names = ["Cups (old)", "Pots", "Tea: green", "Urns"]
    assert (
        column(read({f"/{name[0]}": f"<title>{title.format(name)}</title>{name}" for name in names}), "title")
        == names
    )


def test_a_link_keeps_its_fragment():
    found = read({"/a": "<nav><a href=b#menu>b</a></nav><a href=b#brew>b</a><a href=c>c</a>"})
    assert found.links.select("key", "fragment").rows() == [("/b", "brew"), ("/c", None)]


def test_pages_closed_by_robots_txt_are_not_indexable():
    found = folder({"robots.txt": "User-agent: *\nDisallow: /staff/", "a.html": "a", "staff/b.html": "b"})
    assert column(found, "noindex") == [False, True]
    assert found.closed(pl.Series(["/staff/c", "https://example.org/c"])).to_list() == [True, False]


def test_pages_without_text_are_called_out():
    assert "Scripts are not run" in read({"/a": "<div id=app></div>"}).summary["warnings"][0]


def test_a_menu_of_every_page_is_kept_on_a_few_pages_only(monkeypatch):
    monkeypatch.setattr(links, "LONG_MENU", 20)
    monkeypatch.setattr(links, "BATCH", 50)
    monkeypatch.setattr(documents, "BATCH_BYTES", 1)
    urls = ["/tea", *(f"/tea/{n:02}" for n in range(30))]
    menu = "<nav>" + "".join(f"<a href={url}>Page</a>" for url in [*urls, "/shop"]) + "</nav>"
    pages = {url: f"{menu}<p>{prose('tea', n)} <a href=/tea/07>Oolong</a>" for n, url in enumerate(urls)}
    found = read(pages).links.cast({"key": pl.String})
    inbound = dict(found["key"].value_counts().iter_rows())
    assert inbound["/shop"] == inbound["/tea/29"] == links.WITNESSES
    assert inbound["/tea"] == inbound["/tea/07"] == 30  # the folder's front page, and a link in the text
    assert found.equals(read(dict(reversed(pages.items()))).links.cast({"key": pl.String}))


def test_the_warning_of_pages_with_one_url_shows_no_dropped_parameter():
    found = read({f"/a?token=s3cret{n}": f"<title>Tea {n}</title><p>{prose('tea', n)}" for n in range(2)})
    (warning,) = found.summary["warnings"]
    assert "Left out 1" in warning and "s3cret" not in warning
