"""Which kind of source the user gave, and its documents in batches."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from fsspec.core import url_to_fs

from pagekin.errors import PagekinError
from pagekin.io import tables
from pagekin.io.atomic import PathLike
from pagekin.pages.sources import folders
from pagekin.pages.sources.documents import BATCH_BYTES, HTML, Notes, batched, completed
from pagekin.settings import Settings

Source = PathLike | pl.DataFrame

FIELDS = {
    "url": ["address", "uri", "path", "page url", "page path", "link", "loc", "permalink", "id"],
    "title": ["page title", "title 1", "headline"],
    "text": ["content", "body", "body text", "page text"],
    "html": ["raw html", "body html", "page html"],
    "label": ["class", "category"],
    "lang": ["language"],
    "topics": [],
    "links": [],
    "noindex": [],
}
_WARC = re.compile(r"\.(warc|wet)(\.\w+)?$", re.IGNORECASE)
_BESIDE_DATA = re.compile(r"(^|/)(readme|licen[cs]e|_[a-z_]+$)", re.IGNORECASE)
# A `text` cell may hold HTML all the same, as the body column of a CMS export does.
_HTML_START = r"(?i)^<(!doctype html|!--|html|head|title|meta|body|div|p|h[1-6]|article|section)[\s>]"


def is_crawl(source: Source) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def source_name(source: Source) -> str:
    return "the table" if isinstance(source, pl.DataFrame) else os.fspath(source)


def read_source(
    source: Source, settings: Settings, notes: Notes, also: Iterable[str] = (), cache: Path | None = None
) -> Iterator[pl.DataFrame]:
    """Batches with the columns of `batches.SCHEMA`, in the source's order."""
    if isinstance(source, pl.DataFrame) or (name := os.fspath(source)) == "-":
        return _table(source, settings)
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


def _file(name: str, settings: Settings, notes: Notes) -> Iterator[pl.DataFrame]:
    if _WARC.search(name):
        from pagekin.pages.sources.warc import warc_pages

        return batched(warc_pages(name, notes))
    if folders.TAR.search(name):
        return batched(folders.tar_pages(name, notes))
    if name.lower().endswith(".zip"):
        return batched(folders.zip_pages(name, notes))
    folder, file = name.rsplit("/", 1) if "://" in name else os.path.split(name)
    if folders.file_type(file):
        return batched(folders.folder_pages(folder, [file], notes))
    return _table(name, settings)


def _folder(folder: str, settings: Settings, notes: Notes) -> Iterator[pl.DataFrame]:
    """A folder of pages or, if it holds none, of the parts of a table or web archive."""
    names = folders.list_folder(folder)
    parts = [name for name in names if tables.table_format(name) or _WARC.search(name)]
    pages = (name for name in names if folders.file_type(name) is not None and not _BESIDE_DATA.search(name))
    if parts and not any(pages):
        for name in parts:
            yield from _file(f"{folder}/{name}", settings, notes)
    else:
        yield from batched(folders.folder_pages(folder, names, notes))


def _table(source: Source, settings: Settings) -> Iterator[pl.DataFrame]:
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
