import polars as pl
import pytest
from samples import prose, write

from pagekin.errors import PagekinError
from pagekin.pages import looks_generated, read_pages
from pagekin.settings import Settings

POSTS = range(12)
CODE = "<pre>def brew(leaves):\n    return steep(leaves, minutes=3)\n</pre>"


def page(title, body):
    return f"<title>{title}</title><h1>{title}</h1>{body}"


def link(n, words=None):
    return f"<a href=/categories/post{n}.html>{words or f'On tea number {n}'}</a>"


def site():
    """Each file's content and its right kind."""
    items = "".join(f"<li>{link(n)}" for n in POSTS)
    posts = {
        f"categories/post{n}.html": page(
            f"On tea number {n}", f"<p>{prose('tea', n)} <a href=/Kettle.html>k</a>"
        )
        for n in POSTS
    }
    articles = posts | {
        "index.html": page("Home", items + "<a href=brew.txt>script</a><a href=notes.txt>notes</a>"),
        "Kettle.html": page("Kettle", f"<p>{prose('garden', 0, 15)}<ul>{items}{items}</ul>"),
        "Urn.html": page("Urn", f"<div class=type-signature>public class Urn extends Kettle</div>{items}"),
        "tags/related.html": page("Related", f"<p>{prose('garden', 1, 80)}<h2>{link(0)}</h2>"),
        "snippet.html": page("A quick brew", CODE),
        "notes.txt": prose("garden", 2),
    }
    others = {
        "list": {
            "all.html": page("Everything", items),
            "green.html": page("Green", f"<h2>{link(1)}</h2><p>{prose('garden', 3)}"),
            "latest.html": page(
                "Latest", "".join(f"<p>{prose('tea', n, 30)} {link(n, 'more')}" for n in range(4))
            ),
        },
        "series": {f"v{n}.html": page(f"Kettle 1.{n} notes", prose("chess", n)) for n in range(5)},
        "source": {
            "code.html": page("kettle.brew", CODE),
            "own.html": page("kettle._lid", CODE),
            "Urn.txt": "Urn",
            "brew.txt": "brew(); x = {};",
        },
        "search": {
            "find.html": page("Search", "<div id=results></div>"),
            "s/1.html": "<div id=Results>Loading",
        },
        "print": {"whole.html": page("The book", "".join(f"<p>{prose('tea', n)}." for n in POSTS))},
        "stray": {"Makefile": "all: build", "lost.html": page("Page not found", "Sorry")},
    }
    return {
        name: (text, kind)
        for kind, some in (others | {"article": articles}).items()
        for name, text in some.items()
    }


def kinds(**overrules):
    for name, (text, _) in site().items():
        write(f"site/{name}", text)
    return read_pages("site", Settings(kinds=overrules)).frame


def test_each_kind_is_told_by_what_the_page_holds():
    frame = kinds()
    expected = {f"/{name}".removesuffix("index.html"): kind for name, (_, kind) in site().items()}
    assert dict(frame.select("url", "kind").iter_rows()) == expected
    assert set(frame.filter(~pl.col("generated"))["kind"]) == {"article", "series"}
    assert set(frame["series"]) == {"", "Kettle notes"}


def test_a_brief_reading_gives_the_same_table():
    kinds()
    assert read_pages("site", brief=True).table().equals(read_pages("site").table())


def test_a_list_with_no_entries_follows_its_family():
    items = "".join(f"<li>{link(n)}" for n in POSTS)
    pages = {f"/{n}": page(f"Uses of Kettle{n}", items.replace("tea", f"t{n}") * (n < 3)) for n in range(10)}
    pages |= {"/short": page("Contact", "Write to us"), "/": page("Home", prose("tea", 0))}
    frame = read_pages(pl.DataFrame({"url": pages.keys(), "html": pages.values()})).frame
    assert frame.filter(kind="article")["url"].to_list() == ["/", "/short"]


def test_tables_of_names_are_lists_when_they_are_a_family():
    pages = {
        f"/{n}": page(f"Tea{n} Folder Contents", f"<td>file{n}.h<td>{link(n, f'code{n}')}") for n in range(10)
    }
    frame = read_pages(pl.DataFrame({"url": pages.keys(), "html": pages.values()})).frame
    assert set(frame["kind"]) == {"list"}


def test_settings_overrule_by_url_or_pattern():
    frame = kinds(
        **{
            "/categories/": "Series",
            r"v[12]\.html": "print",
            "/categories/post1/": "stray",
            "/all": "article",
        }
    )
    found = {url: rest for url, *rest in frame.select("url", "kind", "series", "generated").iter_rows()}
    assert found["/categories/post1.html"] == ["stray", "", True]
    assert found["/categories/post10.html"] == ["series", "categories", False]
    assert (found["/v1.html"][0], found["/v3.html"][0]) == ("print", "series")
    assert found["/all.html"] == ["article", "", False]


@pytest.mark.parametrize(
    ("rules", "message"), [({"/a": "essay"}, "must be one of"), ({"(": "list"}, "regular")]
)
def test_a_bad_overrule_is_refused(rules, message):
    with pytest.raises(PagekinError, match=message):
        kinds(**rules)


def test_without_its_page_a_url_is_all_the_evidence():
    lists = ["/_sources/a.rst.txt", "/genindex-A", "/blog/tags/x", "a.org/blog/page/2", "/2015/05", "/search"]
    others = ["/wiki/1984", "/2015/05/post", "/research", "/category/shoes", "/categories/tea/brewing"]
    assert looks_generated(pl.Series(lists + others)).to_list() == [True] * len(lists) + [False] * len(others)
