import gzip
import socket
import time
from pathlib import Path

import httpx
import pytest
from loopback import serve as serve
from samples import pagekin

from pagekin.errors import PagekinError
from pagekin.io.tables import read_table
from pagekin.pages import read_pages
from pagekin.pages.crawl import crawler, fetcher
from pagekin.pages.crawl.safety import may_act, may_reach
from pagekin.settings import Settings


def linking(*hrefs):
    return "<p>Some words" + "".join(f'<a href="{href}">link</a>' for href in hrefs)


def urls(pages):
    return pages.frame["url"].to_list()


def test_links_sitemaps_and_logged_urls(serve):
    site = serve({"/": linking("a#top", "a?utm_source=x", "logo.png", "gone", "mailto:a@example.org")})
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml",
        "/maps.xml": f"<sitemapindex><sitemap><loc>{site.url}/map.xml.gz</loc></sitemap></sitemapindex>",
        "/map.xml.gz": gzip.compress(
            f"<urlset><url><loc>{site.url}/m?id=1&amp;p=2</loc></url></urlset>".encode()
        ),
        "/a": (200, {"X-Robots-Tag": "noindex", "Set-Cookie": "a=b"}, linking("/doc?n=1", "/doc?n=2")),
        "/m?id=1&p=2": (200, {"Content-Type": "text/html; charset=koi8-r"}, "Привет".encode("koi8-r")),
        "/logged": "only in the log",
        "/doc?n=1": "one",
        "/doc?n=2": "two",
    }
    pages = read_pages(site.url, also=["/logged", "/a", "/logout", "https://example.org/elsewhere"])
    assert urls(pages) == ["/", "/a", "/doc?n=1", "/doc?n=2", "/logged", "/m?id=1&p=2"]
    assert sorted(site.asked) == sorted([*site.pages, "/gone"])
    assert pages.frame.filter("noindex")["url"].to_list() == ["/a"]
    assert pages.frame.filter("unlisted")["url"].to_list() == ["/logged"]
    assert pages.frame["text"][-1] == "Привет"
    assert all(h["User-Agent"].startswith("pagekin/") and "Cookie" not in h for h in site.headers)


def test_robots_txt(serve):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\n"
    rules += "User-agent: PageKin\nDisallow: /p\nAllow: /public\nDisallow: /*.txt$"
    site = serve(
        {"/robots.txt": rules, "/": linking("/private", "/public", "/a.txt", "/go"), "/public": "open"}
    )
    site.pages["/go"] = (302, {"Location": "/private/2"}, "")
    pages = read_pages(site.url, also=["/private/3"])
    assert urls(pages) == ["/", "/public"] and pages.summary["skipped"]["robots.txt"] == 4
    assert not [path for path in site.asked if "private" in path or path == "/a.txt"]


@pytest.mark.parametrize(
    ("robots", "message"), [((500, {}, ""), "status 500"), ("User-agent: *\nDisallow: /", "forbids")]
)
def test_a_site_that_may_not_be_crawled(serve, robots, message):
    site = serve({"/robots.txt": robots, "/": "home"})
    with pytest.raises(PagekinError, match=message):
        read_pages(site.url)
    assert set(site.asked) == {"/robots.txt"}


def test_robots_txt_and_sitemaps_on_another_origin_get_no_password(serve):
    other = serve({})
    site = serve({"/": linking("private"), "/robots.txt": (301, {"Location": f"{other.url}/rules"}, "")})
    site.pages |= {"/private": "closed", "/rss": "one", "/atom": "two", "/15/delete": "three"}
    sitemaps = "".join(f"Sitemap: {other.url}/{name}\n" for name in ("rss", "atom", "list", "lost"))
    other.pages |= {
        "/rules": f"{sitemaps}User-agent: *\nDisallow: /private",
        "/rss": f"<rss><channel><item><link>{site.url}/rss</link></item></channel></rss>",
        "/atom": f'<feed><link rel="self" href="{site.url}/no"/><link href="{site.url}/atom"/>',
        "/list": f"{site.url}/15/delete",
    }
    pages = read_pages(site.url.replace("//", "//user:secret@"))
    assert urls(pages) == ["/", "/15/delete", "/atom", "/rss"] and "/no" not in site.asked
    assert "/lost" in pages.summary["warnings"][0]
    assert all("Authorization" in h for h in site.headers)
    assert not any("Authorization" in h for h in other.headers)


@pytest.mark.parametrize(
    ("url", "start", "allowed"),
    [
        ("https://example.net/", "https://example.org/", True),
        ("http://192.0.2.1/", "https://example.org/", False),
        ("http://192.0.2.1:81/", "http://192.0.2.1/", True),
        ("http://localhost/", "https://example.org/", False),
        ("http://localhost/", None, True),
        ("http://[2001:db8::1]/", None, False),
        ("ftp://example.net/", None, False),
        ("https://wiki.test/", None, False),
        ("https://wiki.test/", "https://example.org/", False),
        ("https://wiki.test/", "http://localhost/", False),
        ("https://wiki.test/", "http://192.0.2.1/", True),
        ("https://both.test/", None, False),
        ("https://home.test/", "https://example.org/", False),
        ("https://near.test/", "https://wiki.test/", False),
    ],
)
def test_where_a_site_may_send_a_request(url, start, allowed, monkeypatch):
    public, private = "93.184.215.14", "192.0.2.7"
    names = {"wiki.test": [private], "both.test": [public, private], "near.test": ["fe80::7"]}
    names |= {"example.net": [public], "example.org": [public]}
    names |= {"localhost": ["127.0.0.1"], "home.test": ["::ffff:127.0.0.1"]}

    def resolved(host, *_, **__):
        return [(0, 0, 0, "", (address, 0)) for address in names.get(host.decode(), [host.decode()])]

    monkeypatch.setattr(socket, "getaddrinfo", resolved)
    assert may_reach(httpx.URL(url), start and httpx.URL(start)) == allowed  # no request is made


def test_crawl_delay(serve):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.05", "/": linking(*"abcd")})
    read_pages(site.url)
    assert site.times[-1] - site.times[-5] > 0.15


def test_one_origin_redirects_too(serve):
    other = serve({"/x": "other"})
    site = serve({"/": linking(f"{other.url}/x", "/out", "/old", "/loop"), "/new": "new"})
    for path, target in {"/out": f"{other.url}/x", "/old": "/new", "/loop": "/loop"}.items():
        site.pages[path] = (301, {"Location": target}, "")
    pages = read_pages(site.url)
    assert urls(pages) == ["/", "/new"] and ("127.0.0.1/old", "127.0.0.1/new") in pages.aliases.rows()
    with pytest.raises(PagekinError, match="redirects to"):
        read_pages(serve({"/": site.pages["/out"]}).url)
    assert other.asked == []


def test_a_folder_url_keeps_to_its_folder(serve):
    site = serve(
        {"/docs/": linking("a", "../shop", "/docs-old"), "/docs/a": "a", "/shop": "s", "/docs-old": "o"}
    )
    assert urls(read_pages(f"{site.url}/docs/")) == ["/docs/", "/docs/a"]


@pytest.mark.parametrize(
    "url",
    [
        "/logout",
        "/user/Sign-Out",
        "/log_off.php",
        "/cart/add/7",
        "/add-to-basket/3",
        "/?add-to-cart=7",
        "/post/3/delete",
        "/a?action=delete",
        "/delete_post.php?id=2",
        "/index.php?route=account/logout",
        "/a?_wpnonce=1",
        "/confirm/9f8e7d6c5b4a",
        "/mail/unsubscribe/7",
        "/%6Cogout",
        "/a?delete=1",
    ],
)
def test_urls_that_may_act(url):
    assert may_act(httpx.URL(url))


@pytest.mark.parametrize(
    "url",
    [
        "/sql-delete.html",
        "/blog/catalog-outline",
        "/address",
        "/a?id=7",
        "/docs/admin/users",
        "/docs/commands/add",
        "/docs/api/logout",
        "/help/unsubscribe/",
        "/posts?category=cartoons",
        "/a?tag=token",
        "/checkout",
    ],
)
def test_urls_that_only_read(url):
    assert not may_act(httpx.URL(url))


def test_it_backs_off_and_tries_again(serve):
    answers = iter([(429, {"Retry-After": "1"}, ""), (503, {}, ""), "at last"])
    site = serve({"/": lambda: next(answers)})
    assert read_pages(site.url).frame["text"].to_list() == ["at last"]
    assert site.times[-2] - site.times[-3] >= 1


def test_a_pause_longer_than_the_crawl_ends_it(serve):
    site = serve({"/": linking("a"), "/a": (503, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, "")})
    summary = read_pages(site.url).summary
    assert summary["partial"] and "Retry-After" in summary["warnings"][0] and site.asked.count("/a") == 1


def test_concurrency_is_bounded(serve):
    busy, peaks = [], []

    def slow():
        busy.append(1)
        peaks.append(len(busy))
        time.sleep(0.03)
        busy.pop()
        return "page"

    site = serve({"/": linking(*range(12))} | {f"/{n}": slow for n in range(12)})
    assert len(read_pages(site.url).frame) == 13 and 1 < max(peaks) <= crawler.CONNECTIONS


def test_large_and_other_files_are_counted(serve):
    huge = gzip.compress(b"x" * (fetcher.MAX_PAGE_BYTES + 1), 1)
    site = serve({"/": linking("big", "report", "bad"), "/big": (200, {"Content-Encoding": "gzip"}, huge)})
    site.pages |= {"/report": (200, {"Content-Type": "application/pdf"}, "%PDF"), "/bad": (500, {}, "")}
    assert read_pages(site.url).summary["skipped"] == {"not a page": 1, "status 500": 1, "too large": 1}


def test_a_stopped_crawl_resumes(serve):
    site = serve({"/": linking(*range(9))} | {f"/{n}": f"page {n}" for n in range(9)})
    assert "--max-pages" in pagekin("pages", site.url, "--out", "p.csv", "--max-pages", 4).err
    assert len(read_table("p.csv", {"url": []})) == 4
    pagekin("pages", site.url, "--out", "p.csv")
    assert len(read_table("p.csv", {"url": []})) == 10
    assert all(site.asked.count(path) == 1 for path in site.pages)
    assert [path.name for path in Path().iterdir()] == ["p.csv"]


def test_excluded_urls_are_not_fetched(serve):
    site = serve({"/": linking("a", "drafts/b"), "/a": "a", "/drafts/b": "b"})
    assert urls(read_pages(site.url, Settings(exclude=["^/drafts"]))) == ["/", "/a"]
    assert "/drafts/b" not in site.asked
