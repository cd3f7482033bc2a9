"""Which kind of source the user gave, and its documents in batches."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl
from fsspec.core import url_to_fs
from w3lib.encoding import html_to_unicode

from pagekin.errors import PagekinError
from pagekin.io import tables
from pagekin.io.atomic import PathLike
from pagekin.pages.sources import archives, folders
from pagekin.pages.sources.documents import BATCH_BYTES, HTML, Notes, batched, completed
from pagekin.settings import Settings

# A path or URL, a table in memory, or documents as texts or bytes.
Source = PathLike | pl.DataFrame | Sequence[str | bytes]

FIELDS = {
    "url": ["address", "uri", "path", "page url", "page path", "link", "loc", "permalink", "id"],
    "title": ["page title", "title 1", "headline"],
    "text": ["content", "body", "body text", "page text"],
    "html": ["raw html", "body html", "page html"],
    "label": ["class", "category", "labels", "classes", "categories"],
    "lang": ["language"],
    "topics": [],
    "links": [],
    "noindex": [],
}
_WARC = re.compile(r"\.(wacz|(warc|wet)(\.\w+)?)$", re.IGNORECASE)
_BESIDE_DATA = re.compile(r"(^|/)(readme|licen[cs]e|_[a-z_]+$)", re.IGNORECASE)
# A `text` cell may hold HTML all the same, as the body column of a CMS export does.
_HTML_START = r"(?i)^<(!doctype html|!--|\?xml|html|head|title|meta|body|div|p|h[1-6]|article|section)[\s>]"


def is_crawl(source: Source) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def source_name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"


def read_source(
    source: Source, settings: Settings, notes: Notes, also: Iterable[str] = (), cache: Path | None = None
) -> Iterator[pl.DataFrame]:
    """Batches with the columns of `documents.SCHEMA`, in the source's order.

    Args:
        also: URLs for a crawl to fetch even if no page links to them.
        cache: A folder in which a crawl keeps its progress.
    """
    if not isinstance(source, str | os.PathLike):
        frame = tables.as_frame(source)
        return _table(_texts(source) if frame is None else frame, settings, notes)
    if (name := os.fspath(source)) == "-":
        return _table(name, settings, notes)
    if is_crawl(name):
        from pagekin.pages.crawl.crawler import crawl

        return batched(crawl(name, settings, notes, also, cache))
    try:
        system, inner = url_to_fs(name)
    except (ImportError, ValueError) as error:
        raise PagekinError(f"Cannot read {name}: {error}.") from error
    if not name or not system.exists(inner):
        raise PagekinError(
            f"{name!r} does not exist. Give a folder, archive or table of pages, or a URL that starts with https://."
        )
    return _folder(name, settings, notes) if system.isdir(inner) else _file(name, settings, notes)


def _texts(source: object) -> pl.DataFrame:
    """A list, array or series of documents, as a table. A missing one is empty, so that rows line up."""
    to_list = next(
        (getattr(source, name) for name in ("to_pylist", "to_list", "tolist") if hasattr(source, name)), None
    )
    items = to_list() if to_list else source
    if not isinstance(items, list | tuple):
        raise PagekinError(
            f"Cannot read documents from a value of type {type(source).__name__}. "
            "Give a path, a URL, a table, or a list of texts or bytes."
        )

    def text(row: int, item: object) -> str | None:
        if isinstance(item, bytes):
            return html_to_unicode(None, item)[1]
        if isinstance(item, str):
            return item if item.isascii() else item.encode(errors="replace").decode()  # lone surrogates
        if item is None or str(item) in ("nan", "<NA>"):
            return None
        raise PagekinError(f"Document {row + 1} is of type {type(item).__name__}, but must be text or bytes.")

    return pl.DataFrame({"text": [text(*item) for item in enumerate(items)]}, {"text": pl.String})


def _web_archives(paths: Sequence[str], notes: Notes) -> Iterator[pl.DataFrame]:
    from pagekin.pages.sources.warc import warc_pages

    return batched(warc_pages(paths, notes))


def _file(name: str, settings: Settings, notes: Notes) -> Iterator[pl.DataFrame]:
    if _WARC.search(name):
        return _web_archives([name], notes)
    if archives.TAR.search(name):
        return batched(archives.tar_pages(name, notes))
    if name.lower().endswith(".zip"):
        return batched(archives.zip_pages(name, notes))
    folder, file = name.rsplit("/", 1) if "://" in name else os.path.split(name)
    if folders.file_type(file):
        notes.partial = True  # what the page links to was not given
        return batched(folders.folder_pages(folder, [file], notes))
    return _table(name, settings, notes)


def _folder(folder: str, settings: Settings, notes: Notes) -> Iterator[pl.DataFrame]:
    """A folder of pages or, if it holds none, of the parts of a table or web archive."""
    names = folders.list_folder(folder, notes)
    has_pages = any(folders.file_type(name) is not None and not _BESIDE_DATA.search(name) for name in names)
    parts = [] if has_pages else [name for name in names if tables.table_format(name) or _WARC.search(name)]
    if parts:
        if web_archives := [f"{folder}/{name}" for name in parts if _WARC.search(name)]:
            yield from _web_archives(web_archives, notes)
        else:
            for name in parts:
                yield from _table(f"{folder}/{name}", settings, notes)
    else:
        if "://" not in folder:
            folders.note_project_files(folder, notes)
        yield from batched(folders.folder_pages(folder, names, notes))


def _table(source: str | pl.DataFrame, settings: Settings, notes: Notes) -> Iterator[pl.DataFrame]:
    notes.is_table = True
    html = pl.coalesce("html", pl.when(pl.col("text").str.contains(_HTML_START)).then("text"))
    for batch in tables.read_batches(source, FIELDS, [("text", "html")], settings.column, lists=["links"]):
        batch = batch.with_columns(
            pl.col("noindex").str.to_lowercase().is_in(["true", "1", "yes", "noindex"]),
            body=html.cast(pl.Binary),
            content_type=pl.when(html.is_not_null()).then(pl.lit(f"{HTML}; charset=utf-8")),
            text=pl.when(html.is_null()).then("text"),
        )
        # HTML is cut finer, so that it spreads over the workers.
        part = batch["body"].bin.size().fill_null(0).cast(pl.Int64).cum_sum() // BATCH_BYTES
        yield from completed(batch).with_columns(part=part).partition_by("part", include_key=False)
