import subprocess
import sys
from urllib.parse import quote

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.errors import PagekinError
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, written

RULES = UrlRules()
seeded = settings(derandomize=True, max_examples=200, database=None, deadline=None)


def rules(**options):
    return UrlRules.of(Settings(**options))


PAGES = {
    "/": ["", "/", "/index.html", "/?utm_source=x", "/#top", "/a/..", "/Default.aspx"],
    "/guide": [
        "/guide/",
        "/guide/index.php",
        "guide.html",
        "/x/../guide.htm",
        "/./guide//",
        "/%67uide;jsessionid=1",
    ],
    "/shop": ["/(S(a1))/shop", "/shop/(S(a1));sid=2"],
    "/Guide": ["/Guide"],
    "/caf%C3%A9": ["/café", "/cafe\u0301", "/caf%c3%a9"],
    "/caf%E9": ["/caf%e9"],
    "/a%2Fb": ["/a%2fb"],
    "/100%25": ["/100%", "/100%25"],
    "/wiki/Index": ["/wiki/Index.html"],
    "/?id=7&page=2": ["/index.php?page=2&ID=7", "/?id=%37&amp;page=2&token=x", "/?id=7&id=7&page=2&p="],
    "/w?title=A+B": ["/w/index.php?title=A%20B&oldid=1"],
    "/form": ["/form?title=Dr&id=ada@example.org"],
    "example.org/a": [
        "HTTPS://u:p@WWW.Example.org.:443/a",
        "//example.org/a",
        "//example.org:./a",
        "example.org/a",
        " www.example.org/a ",
    ],
    "xn--bcher-kva.de/": ["https://bücher.de", "http://xn--bcher-kva.de/"],
}


@pytest.mark.parametrize("key", PAGES)
def test_spellings_of_a_page(key):
    assert {RULES.identify(url).key for url in PAGES[key]} == {key}


@pytest.mark.parametrize("url", ["mailto:ada@example.org", "ftp://example.org/a", "javascript:void(0)"])
def test_other_schemes_are_no_pages(url):
    assert RULES.identify(url) is None


@pytest.mark.parametrize(
    ("rule", "url", "expected"),
    [
        ("^/v[0-9]+/=/", "/v2/a?id=1&x=2", "/a?id=1"),
        ("/print$=", "/a/print?utm_source=x", "/a"),
        (r"^/p/(\d+)=/item?id=$1", "/p/7", "/item?id=7"),
        (r"^/w\?name=(\w+).*=/wiki/\1", "/w?name=Tea&x=1", "/wiki/Tea"),
        ("^/café=/thé", "/caf%C3%A9/a", "/th%C3%A9/a"),
    ],
)
def test_rewrites(rule, url, expected):
    assert rules(rewrite=[rule]).identify(url).url == expected


def test_patterns_see_the_url_as_logged_and_as_read():
    chosen = rules(include=["^/café", "^/b$"], exclude=["action=edit"])
    urls = "/caf%C3%A9/a", "/b?utm_source=x", "/b?action=edit", "/c"
    assert [bool(chosen.identify(url)) for url in urls] == [True, True, False, False]


@pytest.mark.parametrize("options", [{"rewrite": ["/old"]}, {"rewrite": [r"a=\2"]}, {"exclude": ["*.pdf"]}])
def test_bad_patterns_are_refused_at_once(options):
    with pytest.raises(PagekinError):
        rules(**options)


def test_hosts_are_written_only_when_there_are_several():
    urls = pl.Series(["/a", "/b"])
    assert written(pl.Series(["x.org/a", "/b"]), urls).to_list() == ["/a", "/b"]
    assert written(pl.Series(["x.org/a", "y.org/b"]), urls).to_list() == [
        "https://x.org/a",
        "https://y.org/b",
    ]


def test_importing_needs_no_polars():
    code = "import sys, pagekin.urls; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


PIECES = [
    *"/.?#&=%;:@+ \\é\u0301\ud800\udce9\0\n",
    "..",
    "%2F",
    "%25",
    "%2e",
    "%E9",
    "%3B",
    "id=",
    "index",
    ".html",
    "a",
]
PIECES += ["//", "https://", "x.org", ";sid=", "(S(a))", "index.php", "title=", "amp;"]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join))
def test_any_text_gives_an_ascii_url_that_names_the_same_page(text):
    if page := RULES.identify(text):
        assert (page.key + page.url).isascii()
        assert RULES.identify(page.url, page.key.partition("/")[0]) == page


@seeded
@given(
    st.lists(
        st.text(st.characters(categories=["L", "Zs"]), min_size=1).map(lambda text: f"x{text}x"), min_size=1
    ),
    st.sampled_from(["", "/", ".html", "/index.html", "?utm_source=a", "#top"]),
)
def test_encoding_and_endings_never_split_a_page(segments, ending):
    path = "/" + "/".join(segments)
    assert RULES.identify(quote(path) + ending).key == RULES.identify(path).key


def test_a_pages_source_twin_is_excluded_with_it():
    rules = UrlRules(exclude=("^/launch/",))
    assert rules.identify("/_sources/launch/plan.rst.txt") is None
    assert rules.identify("/_sources/guide.rst.txt")
