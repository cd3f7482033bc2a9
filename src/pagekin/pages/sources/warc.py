"""Pages in a WARC file, as web archivers and `wget --warc-file` write them."""

from collections.abc import Iterator
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from pagekin.errors import PagekinError
from pagekin.io.tables import DAMAGE, opened
from pagekin.pages.parse.html import forbids_indexing
from pagekin.pages.sources.documents import (
    HTML,
    MAX_PAGE_BYTES,
    NOT_A_PAGE,
    TOO_LARGE,
    Notes,
    Raw,
    media_type,
)


def warc_pages(path: str, notes: Notes) -> Iterator[Raw]:
    records = 0
    with opened(path) as file:
        try:
            for record in WARCIterator(file):
                records += 1
                if record.rec_type in ("response", "resource", "conversion"):
                    yield from _page(record, notes)
        except (ArchiveLoadFailed, *DAMAGE) as error:
            if not records:
                raise PagekinError(f"{path} is not a WARC file, or is damaged at its start.") from error
            notes.cut_off(path)


def _page(record: Any, notes: Notes) -> Iterator[Raw]:
    url = (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
    headers = record.http_headers or record.rec_headers
    status = record.http_headers.get_statuscode() if record.http_headers else "200"
    content_type = headers.get_header("Content-Type", HTML)
    if status.startswith("3") and (location := headers.get_header("Location")):
        yield Raw(url, b"", HTML, redirect=location)
    elif (
        status != "200"
        or not media_type(content_type)
        or not url.startswith("http")
        or url.endswith("/robots.txt")
    ):
        notes.skip(NOT_A_PAGE, url)
    elif len(body := record.content_stream().read(MAX_PAGE_BYTES + 1)) > MAX_PAGE_BYTES:
        notes.skip(TOO_LARGE, url)
    elif record.raw_stream.read(1) == b"" and getattr(record.raw_stream, "limit", 0):
        raise EOFError
    else:
        yield Raw(url, body, content_type, noindex=forbids_indexing(headers.get_header("X-Robots-Tag", "")))
