"""Pages in WARC files (ISO 28500), as archivers and `wget --warc-file` write them, and in WACZ packages."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO

import brotli
import zstandard
from fsspec.core import url_to_fs
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from pagekin.errors import PagekinError
from pagekin.io.compression import DAMAGE
from pagekin.io.tables import opened
from pagekin.pages.sources.documents import (
    GONE,
    HTML,
    MAX_PAGE_BYTES,
    NOT_A_PAGE,
    NOT_FOUND,
    Notes,
    Raw,
    may_draw_menu,
    media_type,
)
from pagekin.pages.sources.headers import is_noindex

_DAMAGE: tuple[type[Exception], ...] = (ArchiveLoadFailed, zipfile.BadZipFile, *DAMAGE)
_WITH_PAYLOAD = ("response", "resource", "conversion")


def warc_pages(paths: Sequence[str], notes: Notes) -> Iterator[Raw]:
    """A revisit record points at another record's payload, so revisits are filled in by a second pass."""
    revisits: defaultdict[str, list[Raw]] = defaultdict(list)  # by that record's digest or URL
    seen: set[str] = set()

    def originals(record: ArcWarcRecord) -> Iterator[Raw]:
        if record.rec_type in (*_WITH_PAYLOAD, "revisit") and (page := _page(record, notes)):
            header = record.rec_headers.get_header
            if record.rec_type == "revisit" and not page.redirect:
                refers_to = header("WARC-Refers-To-Target-URI", "").strip("<>")
                revisits[header("WARC-Payload-Digest") or refers_to].append(page)
            else:
                seen.add(page.url)
                yield page

    def revisited(record: ArcWarcRecord) -> Iterator[Raw]:
        names = (record.rec_headers.get_header("WARC-Payload-Digest"), _url(record))
        if record.rec_type in _WITH_PAYLOAD and (pages := [p for n in names for p in revisits.pop(n, ())]):
            body = _payload(record)
            yield from (page._replace(body=body) for page in pages if page.url not in seen)

    def waiting() -> list[str]:
        return [page.url for pages in revisits.values() for page in pages if page.url not in seen]

    yield from _read(paths, originals, notes)
    if waiting():
        yield from _read(paths, revisited, Notes())
    for url in waiting():
        notes.skip("its content is in another archive", url)


def _read(
    paths: Sequence[str], pages_of: Callable[[ArcWarcRecord], Iterator[Raw]], notes: Notes
) -> Iterator[Raw]:
    for path in paths:
        for file in _files(path):
            count = 0
            try:
                for record in WARCIterator(file):
                    count += 1
                    yield from pages_of(record)
            except _DAMAGE as error:
                if not count:
                    raise PagekinError(f"{path} is not a WARC file, or is damaged at its start.") from error
                notes.cut_off(path)


def _files(path: str) -> Iterator[IO[bytes]]:
    if not path.lower().endswith(".wacz"):
        with opened(path) as file:
            yield file
        return
    system, inner = url_to_fs(path)
    try:
        with system.open(inner, "rb") as file, zipfile.ZipFile(file) as package:
            for name in sorted(filter(re.compile(r"archive/.*\.warc(\.gz)?$").match, package.namelist())):
                with package.open(name) as member:
                    yield member
    except zipfile.BadZipFile as error:
        raise PagekinError(f"{path} is not a WACZ package, or is damaged: {error}.") from error


def _url(record: ArcWarcRecord) -> str:
    return (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")


def _page(record: ArcWarcRecord, notes: Notes) -> Raw | None:
    """The page or redirect in a record. What else it holds goes into `notes`."""
    url, headers = _url(record), record.http_headers or record.rec_headers
    code = record.http_headers.get_statuscode() if record.http_headers else "200"
    status = int(code) if code.isdecimal() else 0
    if status == 304 and record.rec_type == "revisit":
        status = 200
    content_type = headers.get_header("Content-Type", HTML)
    if content_type.startswith("application/http"):  # a revisit may leave out the HTTP headers
        content_type = HTML
    if not url.startswith("http"):
        return None
    if 300 <= status < 400 and (location := headers.get_header("Location")):
        return Raw(url, b"", HTML, redirect=location)
    if status != 200:
        notes.skip(NOT_FOUND if status in GONE else NOT_A_PAGE, url, status)
    elif origin := re.fullmatch(r"(https?://[^/]+)/robots\.txt", url):
        if text := _payload(record):
            notes.robots[origin[1]] = text.decode("utf-8-sig", "replace")
        notes.skip(NOT_A_PAGE, url)
    elif not media_type(content_type):
        if may_draw_menu(url):
            notes.read_script(url, _payload(record))
        notes.skip(NOT_A_PAGE, url)
    else:
        noindex = is_noindex(value for name, value in headers.headers if name.lower() == "x-robots-tag")
        language = headers.get_header("Content-Language")
        return Raw(url, _payload(record), content_type, noindex=noindex, content_language=language)
    return None


def _payload(record: ArcWarcRecord) -> bytes:
    """The body, decoded, and cut one byte past the limit. warcio undoes chunks, gzip and deflate."""
    limit = MAX_PAGE_BYTES + 1
    body = record.content_stream().read(limit)
    if len(body) < limit and record.raw_stream.read(1) == b"" and getattr(record.raw_stream, "limit", 0):
        raise EOFError
    coding = record.http_headers.get_header("Content-Encoding", "").lower() if record.http_headers else ""
    # Archivers that drive a browser store the decoded body under the original header.
    with suppress(brotli.error, zstandard.ZstdError):
        if coding == "br":
            return brotli.Decompressor().process(body, output_buffer_limit=limit) or body
        if coding == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit)
    return body
