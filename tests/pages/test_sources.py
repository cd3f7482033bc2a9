import io
import multiprocessing
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import brotli
import fsspec
import numpy as np
import polars as pl
import pytest
import zstandard
from samples import pagekin, prose, site, write
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pagekin.errors import PagekinError
from pagekin.io.tables import write_table
from pagekin.pages import Notes, documents, read_pages
from pagekin.pages.parse import batch
from pagekin.pages.sources import archives, folders
from pagekin.pages.sources import documents as batches
from pagekin.pages.sources.dispatch import read_source
from pagekin.pages.sources.headers import is_noindex
from pagekin.settings import Settings


def urls(source, **settings):
    return read_pages(source, Settings(**settings)).frame["url"].to_list()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("root", [(".", "site"), ("site", ".")])
def test_an_archive_reads_as_its_folder(kind, root):
    expected = read_pages(site()).frame
    assert read_pages(shutil.make_archive("pack", kind, *root)).frame.equals(expected)


def test_object_storage():
    fsspec.filesystem("memory").put(site(), "/bucket/site", recursive=True)
    assert read_pages("memory://bucket/site").frame.equals(read_pages("site").frame)


def test_which_files_are_pages():
    pages = ["100%.html", "a b.HTM", "c.html.de", "feed.php", "notes.txt", "post/7", "é.html"]
    others = [".git/x.html", "node_modules/x.html", "logo.png", "robots.txt", "a.html.gz", "data.json"]
    for name in pages + others:
        write(f"site/{name}", f"<p>{name}")
    write("site/login.php", "<html><?php $password = 'x'; ?>")
    write("site/program", "\0ELF")
    write("site/access.log.1", "192.0.2.1 - -")
    found = ["/100%25.html", "/a%20b.HTM", "/c.html.de", "/feed.php", "/notes.txt", "/post/7", "/%C3%A9.html"]
    assert sorted(urls("site")) == sorted(found)
    assert urls("site/notes.txt") == ["/notes.txt"]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_links_are_followed_but_not_in_circles():
    write("site/en/a.html", "<p>a")
    for link, target in {"b.html": "en/a.html", "de": "en", "en/up": "..", "dead.html": "nowhere"}.items():
        Path("site", link).symlink_to(target)
    pages = read_pages("site")
    assert pages.frame["url"].to_list() == ["/b.html", "/de/a.html", "/en/a.html"]
    assert "dead.html" in pages.summary["warnings"][0]
    assert urls(shutil.make_archive("pack", "tar", ".", "site")) == ["/b.html", "/en/a.html"]


def test_an_archive_touches_nothing_outside():
    write("secret.html", "<p>secret")
    with tarfile.open("pack.tar", "w") as archive:
        for name in ("../up.html", "/root.html"):
            member = tarfile.TarInfo(name)
            member.size = 4
            archive.addfile(member, io.BytesIO(b"<p>a"))
        link = tarfile.TarInfo("link.html")
        link.type, link.linkname = tarfile.SYMTYPE, str(Path("secret.html").resolve())
        archive.addfile(link)
    assert urls("pack.tar") == ["/root.html", "/up.html"]
    assert sorted(path.name for path in Path().iterdir()) == ["pack.tar", "secret.html"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_limits(kind, monkeypatch):
    monkeypatch.setattr(folders, "MAX_PAGE_BYTES", 1000)
    write(f"{site(['tea'], 1)}/big.html", "x" * 2_000_000)
    archive = shutil.make_archive("pack", kind, "site")
    assert read_pages(archive).summary["skipped"] == {"too large": 1}
    monkeypatch.setattr(archives, "FREE_BYTES", 0)
    with pytest.raises(PagekinError, match="expands"):
        read_pages(archive)


@pytest.mark.parametrize("kind", ["tar", "gztar"])
def test_a_cut_off_archive_keeps_what_it_had(kind):
    path = Path(shutil.make_archive("pack", kind, site(each=300)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 100])
    pages = read_pages(path)
    assert 200 < len(pages.frame) < 400 and pages.summary["partial"]
    assert "cut off" in pages.summary["warnings"][0]


def test_a_damaged_zip_member_is_counted():
    with zipfile.ZipFile("pack.zip", "w") as archive:
        archive.writestr("a.html", "<p>first")
        archive.writestr("b.html", "<p>second")
    Path("pack.zip").write_bytes(Path("pack.zip").read_bytes().replace(b"second", b"broken"))
    assert read_pages("pack.zip").summary["skipped"] == {"unreadable": 1}


def test_lists_arrays_and_series_are_documents():
    given = ["tea", "<meta charset=latin1><title>T</title><p>café".encode("cp1252"), None]
    for source in (given, tuple(given), np.array(given, object)):
        assert pl.concat(documents(source)).select("title", "text").rows() == [
            ("", "tea"),
            ("T", "café"),
            ("", ""),
        ]
    assert pl.concat(documents(pl.Series(["a", "b"])))["text"].to_list() == ["a", "b"]


@pytest.mark.parametrize("source", [7, b"tea", {"text": "tea"}, [1], [["tea"]], None])
def test_other_values_are_refused(source):
    with pytest.raises(PagekinError, match="bytes"):
        list(documents(source))


def warc(name, *responses):
    with Path(name).open("wb") as file:
        writer = WARCWriter(file, gzip=name.endswith(".gz"))
        for path, status, headers, body in responses:
            http = StatusAndHeaders(status, list(headers.items()), protocol="HTTP/1.1")
            url = f"https://example.org{path}"
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body), http_headers=http)
            )
    return name


@pytest.mark.parametrize("name", ["site.warc", "site.warc.gz"])
def test_warc(name):
    html = {"Content-Type": "text/html; charset=windows-1251", "X-Robots-Tag": "noindex"}
    warc(
        name,
        ("/a", "200 OK", html, "<p>Мир <a href=/old>x</a>".encode("cp1251")),
        ("/old", "301 Moved", {"Location": "/b"}, b""),
        ("/b", "200 OK", {"Content-Type": "text/plain"}, b"plain"),
        ("/c", "404 Not Found", html, b"<p>gone"),
        ("/d", "200 OK", {"Content-Type": "image/png"}, b"PNG"),
    )
    pages = read_pages(name)
    assert pages.frame.select("url", "text", "noindex").rows() == [
        ("/a", "Мир x", True),
        ("/b", "plain", False),
    ]
    assert pages.links["url"].to_list() == ["/b"]


@pytest.mark.parametrize(
    ("coding", "encode"),
    [("br", brotli.compress), ("zstd", zstandard.compress), ("br", bytes), ("zstd", bytes)],
)
def test_archived_bodies_are_decoded(coding, encode):
    name = warc("a.warc", ("/a", "200 OK", {"Content-Encoding": coding}, encode(b"<html><p>tea")))
    assert read_pages(name).frame["text"].to_list() == ["tea"]


def test_revisits_find_their_payload_in_any_file_of_a_package():
    warc("b.warc", ("/a", "200 OK", {}, b"<p>tea"), ("/robots.txt", "200 OK", {}, b"Disallow: /x"))
    with Path("b.warc").open("rb") as file:
        digest = next(iter(ArchiveIterator(file))).rec_headers["WARC-Payload-Digest"]
    with Path("a.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for path, payload in (("/a", digest), ("/copy", digest), ("/lost", "sha1:0")):
            url = f"https://example.org{path}"
            writer.write_record(writer.create_revisit_record(url, payload, "https://example.org/old", "2026"))
    with zipfile.ZipFile("site.wacz", "w") as package:
        for name in ("a.warc", "b.warc"):
            package.write(name, f"archive/{name}")
    notes = Notes()
    found = pl.concat(read_source("site.wacz", Settings(), notes))
    assert found.select("url", "body").rows() == [
        (f"https://example.org/{n}", b"<p>tea") for n in ("a", "copy")
    ]
    assert "/lost" in notes.all_warnings()[0] and notes.robots == {"https://example.org": "Disallow: /x"}


@pytest.mark.parametrize(
    ("headers", "closed"),
    [
        (["noarchive", "NOINDEX"], True),
        (["otherbot: noindex, nofollow"], False),
        (["otherbot: nofollow, googlebot: none"], True),
        (["max-image-preview: none"], False),
        (["unavailable_after: 25 Jun 2030 15:00:00 PST, noindex"], True),
    ],
)
def test_robots_headers(headers, closed):
    assert is_noindex(headers) == closed


@pytest.mark.parametrize("name", ["site.warc", "site.warc.gz"])
def test_a_cut_off_warc(name):
    path = Path(warc(name, *((f"/{n}", "200 OK", {}, prose("tea", n, 900).encode()) for n in range(40))))
    path.write_bytes(path.read_bytes()[:-300])
    pages = read_pages(name)
    assert len(pages.frame) >= 25 and "cut off" in pages.summary["warnings"][0]


@pytest.mark.parametrize("name", ["p.csv", "p.jsonl", "p.parquet"])
def test_the_written_table_is_a_source(name):
    head = '<html lang=de><title>=A</title><meta name=topics content="tea: 0.5, cups">'
    head += "<meta name=robots content=none>"
    write("site/a.html", f"{head}<p>one <a href=b.html>b</a><p>two")
    write("site/b.html", "<p>three")
    assert "Wrote 2 pages" in pagekin("pages", "site", "--out", name).out
    assert read_pages(name).table().equals(read_pages("site").table())


def test_documents_keep_every_row_in_order():
    rows = [
        {"Text": "b", "Category": "x"},
        {"Text": "", "URL": "/same"},
        {"Text": "<p>from a CMS</p>", "URL": "/same"},
        {"HTML": "<title>T</title><p>a"},
        {"HTML": "<div>" * 30_000},
    ]
    write_table(pl.DataFrame(rows), "t.jsonl")
    notes = Notes()
    found = pl.concat(documents("t.jsonl", notes=notes))
    assert found["text"].to_list() == ["b", "", "from a CMS", "a", ""]
    assert found["url"].to_list() == [None, "/same", "/same", None, None]
    assert found["label"][0] == "x" and notes.skipped == {"nested too deeply": 1}


def test_documents_name_their_folders():
    write("docs/Help/Billing/a.txt", "a")
    write("docs/b.txt", "b")
    assert pl.concat(documents("docs"))["folder"].to_list() == ["Help/Billing", ""]


def test_a_folder_of_table_parts():
    for n in range(2):
        write_table(pl.DataFrame({"url": [f"/{n}"], "text": ["a"]}), f"parts/{n}.parquet")
    write("parts/_SUCCESS")
    write("parts/README.md", "About the data")
    assert urls("parts") == ["/0", "/1"]


def test_batches_and_processes_change_nothing(monkeypatch):
    whole = read_pages(site())
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    monkeypatch.setattr(batch, "THREADED_BATCHES", 1)
    assert read_pages("site").frame.equals(whole.frame)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("example.org", "does not exist"),
        ("images", "1 not a page"),
        ("t.csv", "no 'text' or 'html' column"),
        ("empty.csv", "Found no pages"),
        ("bad.zip", "zip archive"),
        ("bad.tar.gz", "tar archive"),
        ("bad.warc", "not a WARC"),
        ("http://", "not a URL"),
    ],
)
def test_a_bad_source_names_the_cause(source, message):
    for name in ("images/a.png", "t.csv", "bad.zip", "bad.tar.gz", "bad.warc"):
        write(name, "url,words")
    write("empty.csv", "url,text")
    assert message in pagekin("pages", source, "--out", "p.csv", status=1).err
    assert not Path("p.csv").exists()


def test_the_source_is_never_overwritten():
    write("t.csv", "url,text,mine", "/a,b,c")
    pagekin("pages", "t.csv", "--out", "t.csv", status=1)
    assert "mine" in Path("t.csv").read_text()


def test_a_process_that_may_start_no_others_reads_on_threads(monkeypatch):
    whole = read_pages(site())
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    monkeypatch.setattr(batch, "THREADED_BATCHES", 1)
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert read_pages("site").frame.equals(whole.frame)
