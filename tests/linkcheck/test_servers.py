"""The link check on crawls, web archives and other sites, all served on loopback."""

import io
import socket
from pathlib import Path

import pytest
from loopback import serve as serve
from samples import pagekin, write
from warcio.warcwriter import WARCWriter

from pagekin import Settings, check_site
from pagekin.linkcheck import probe


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(probe, "EXTERNAL_DELAY", 0.02)


def links(*hrefs):
    return "<title>T</title><p>Words" + "".join(f'<a href="{href}">link</a>' for href in hrefs)


def moved(to):
    return 301, {"Location": to}, ""


def test_a_crawl_asks_for_files_and_follows_redirects(serve):
    hrefs = [
        "a?utm_source=x#yes",
        "old#no",
        "lost",
        "gone",
        "crash",
        "file.pdf",
        "../out",
        "secret",
        "/7/delete",
    ]
    site = serve(
        {
            "/docs/": links(*hrefs) + "<img src=ok.png><img src=no.png>",
            "/docs/a": "<title>A</title><p id=yes>Words",
        }
    )
    site.pages |= {"/docs/old": moved("a"), "/docs/lost": moved("gone"), "/docs/crash": (500, {}, "")}
    site.pages |= {
        "/docs/ok.png": "PNG",
        "/docs/file.pdf": "PDF",
        "/robots.txt": "User-agent: *\nDisallow: /docs/secret",
    }
    check = check_site(f"{site.url}/docs/")
    dead = ["/docs/a#no", "/docs/crash", "/docs/gone", "/docs/lost", "/docs/no.png", "/out"]
    assert sorted(check.faults["url"]) == dead and "broken_link" not in check.unchecked
    assert not {"/docs/secret", "/7/delete"} & set(site.asked) and "Could not check 2" in check.warnings[-1]
    assert site.methods[site.asked.index("/docs/file.pdf")] == "HEAD"


def test_a_gate_on_a_stopped_crawl_fails(serve):
    site = serve({"/": links("a", "b"), "/a": "a", "/b": "b"})
    assert "whole site" in pagekin("check", site.url, "--max-pages", 1, status=1).err
    assert "/a" not in site.asked


def test_a_web_archive_answers_for_what_it_recorded():
    answers = {
        "/": ("200 OK", links("a/", "gone", "unasked") + "<img src=no.png>"),
        "/a": ("200 OK", "<title>A</title>"),
    }
    answers |= {"/gone": ("410 Gone", ""), "/no.png": ("404 Not Found", "")}
    with Path("site.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for path, (status, body) in answers.items():
            block = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\n\r\n{body}".encode()
            url = f"https://example.org{path}"
            writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(block), len(block)))
    check = check_site("site.warc")
    assert sorted(check.faults["url"]) == ["/gone", "/no.png"] and "/unasked" in check.warnings[0]


def test_a_preview_that_links_to_the_live_site_does_not_pass_unread(serve):
    live = "https://example.org"
    canonical = f'<link rel=canonical href="{live}/">'
    site = serve({"/": canonical + links(f"{live}/a", f"{live}/b"), "/a": links("/"), "/b": links("/")})
    assert "lead to the live site, example.org" in pagekin("check", site.url, status=1).err
    site.pages["/"] = canonical + links("/a", "/b", f"{live}/a", f"{live}/shop")
    assert "in 3 pages" in pagekin("check", site.url).out


def test_other_sites_are_asked_politely_and_only_on_request(serve):
    other = serve({"/ok": "", "/no-head": "", "/old": moved("/ok"), "/lost": moved("/gone")})
    other.pages |= {
        "/closed": (403, {}, ""),
        "/down": (502, {}, ""),
        "/robots.txt": "User-agent: *\nDisallow: /x",
    }
    names = ["ok", "ok#part", "no-head", "old", "lost", "gone", "closed", "down", "x", "skipped", "?token=1"]
    write("site/index.html", links(*(f"{other.url}/{name}" for name in names)))
    assert check_site("site").faults.is_empty() and other.asked == []
    check = check_site("site", Settings(external=True, elsewhere=["/skipped$"]))
    assert sorted(check.faults["url"]) == [f"{other.url}/gone", f"{other.url}/lost"]
    assert other.asked.count("/ok") == 1 and not {"/x", "/skipped", "/?token=1"} & set(other.asked)
    assert other.times[-1] - other.times[0] >= 0.015 * (len(other.times) - 1)
    assert "Could not check 4 linked URLs on other sites" in check.warnings[0]


def test_a_name_in_a_private_network_is_not_asked(serve, monkeypatch):
    inner, real = serve({}), socket.getaddrinfo

    def resolved(host, port, *more, **options):
        # The guard asks with no port. A connection, were one made, would reach the test's own server.
        if host == b"wiki.test" and port is None:
            return [(0, 0, 0, "", ("192.0.2.7", 0))]
        return real("127.0.0.1", port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolved)
    hidden = inner.url.replace("127.0.0.1", "wiki.test")
    other = serve({"/old": moved(f"{hidden}/b")})
    write("site/index.html", links(f"{hidden}/a", f"{other.url}/old"))
    check = check_site("site", Settings(external=True))
    assert inner.asked == [] and "/old" in other.asked
    assert check.faults.is_empty() and "Could not check 2 linked URLs" in check.warnings[0]


def test_a_site_that_asks_for_a_long_wait_is_left_alone(serve):
    other = serve(dict.fromkeys(["/a", "/b"], (429, {"Retry-After": "600"}, "")))
    write("site/index.html", links(f"{other.url}/a", f"{other.url}/b"))
    assert check_site("site", Settings(external=True)).faults.is_empty()
    assert other.asked == ["/robots.txt", "/a"]


def test_one_silent_site_is_dead_but_all_mean_no_network(serve):
    stopped = [serve({}) for _ in range(3)]
    for site in stopped:
        site.shutdown()
        site.server_close()
    write("site/index.html", links(stopped[0].url))
    assert "cannot be reached" in pagekin("check", "site", "--external", status=3).out
    write("site/index.html", links(*(site.url for site in stopped)))
    assert "a connection to other sites" in pagekin("check", "site", "--external", status=1).err
