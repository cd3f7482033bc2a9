"""Batches of raw documents to frames of text and links. This is the part that workers run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import polars as pl
from w3lib.encoding import html_encoding, to_unicode

from pagekin._utils import progress
from pagekin._utils.parallel import Result, Workers
from pagekin.pages.parse import markdown, marks
from pagekin.pages.parse.body import Bodies, read_bodies
from pagekin.pages.parse.elements import serialized
from pagekin.pages.parse.head import Head, read_head
from pagekin.pages.parse.outline import Outline, outline_table, read_outline
from pagekin.pages.parse.tree import parse_tree
from pagekin.pages.sources.documents import (
    HTML,
    MARKDOWN,
    MAX_PAGE_BYTES,
    TEXT,
    TOO_LARGE,
    Notes,
    contents,
    media_type,
    with_bodies,
)

# Threads spend much of their time on HTML waiting for the interpreter's lock. Processes take a third of a
# second to start, and repay it past this many batches.
THREADED_BATCHES = 7
MAX_TITLE = 300  # characters. A judgement: past this, an unclosed <title> has swallowed the page.
# A judgement: this many characters are one page's own words, and a teaser that quotes them has as many.
OPENING = 50

_HEAD = pl.Schema(
    dict.fromkeys(["title", "lang", "topics", "base", "canonical", "redirect", "up"], pl.String)
    | {"noindex": pl.Boolean, "alternates": pl.List(pl.String)}
)
_DOCUMENT = pl.Schema(
    dict.fromkeys(["url", "text", "fault"], pl.String) | dict.fromkeys(["is_source", "templated"], pl.Boolean)
)


class Detail(IntEnum):
    """How much is read. Each level adds to the one before, and costs more."""

    TEXT = 1  # `Parsed.documents`
    LINKS = 2  # `links`
    BLOCKS = 3  # `blocks`
    WORDING = 4  # links' anchors, the marks in prose, and headings' ids
    OUTLINES = 5


@dataclass(frozen=True)
class Parsed:
    """A batch. `source` is a row of `documents`.

    Attributes:
        documents: A row for each of the batch's: `url`, `label`, `folder`, `media` (its media type), `fault`
            (why it was not read), `is_source` (a generator builds the page from it), `templated` (and fills
            in its links), `text`, and what `Head` and `Bodies.pages` have.
        blocks: The lines of those texts, as in `Bodies`, but with their `size` in bytes, and the hashes of
            the `block` and of its `opening`, in place of the text.
        links: As in `Bodies`, but with `block` as the hash of the text that the link is in (null where
            there is none) and `around` (the bytes of that text that are in no link).
        outlines: What the link check needs, as `outline_table` gives it.
    """

    documents: pl.DataFrame
    blocks: pl.DataFrame = field(default_factory=pl.DataFrame)
    links: pl.DataFrame = field(default_factory=pl.DataFrame)
    outlines: pl.DataFrame = field(default_factory=pl.DataFrame)


def parse_all(
    batches: Iterable[pl.DataFrame], notes: Notes, workers: Workers, detail: Detail
) -> Iterator[Parsed]:
    """`parse` each batch, in order, and note the documents that could not be read."""
    with progress.stage("Reading pages") as advance:
        for parsed in map_batches(partial(parse, detail=detail), batches, workers):
            for fault, url in parsed.documents.select("fault", "url").drop_nulls("fault").iter_rows():
                notes.skip(fault, url or "a row without a URL")
            advance(len(parsed.documents))
            yield parsed


def map_batches(
    function: Callable[[pl.DataFrame], Result], batches: Iterable[pl.DataFrame], workers: Workers
) -> Iterator[Result]:
    """`function` of each of a source's batches, in order."""
    batches = iter(batches) if workers.client is None else map(with_bodies, batches)
    first = list(islice(batches, 1))
    is_markup = any(batch["content_type"].is_not_null().any() for batch in first)
    return workers.map(
        function, chain(first, batches), processes_past=THREADED_BATCHES if is_markup else None
    )


def parse(batch: pl.DataFrame, detail: Detail) -> Parsed:
    """A source's batch."""
    batch, outlines = batch.with_row_index("source"), detail is Detail.OUTLINES
    given = batch.filter(pl.col("content_type").is_not_null())
    rows = zip(contents(given), given["content_type"], given["url"], strict=True)
    read = [_read(content, header, url, outlines) for content, header, url in rows]
    pages = [document.html for document in read]
    bodies = read_bodies(pages, wording=detail >= Detail.WORDING) if pages else _no_bodies()
    said = _frame(read, _DOCUMENT).hstack(_frame([document.head for document in read], _HEAD))
    documents = _documents(batch, said.with_columns(given["source"]), bodies)
    if detail is Detail.TEXT:
        return Parsed(documents)
    source = pl.lit(given["source"]).gather("page").alias("source")
    blocks = _hashed(bodies.blocks.with_columns(source))
    links = _in_context(bodies.links.with_columns(source), blocks, documents["is_source"])
    links = pl.concat([links, _listed_links(batch)], how="diagonal")
    if detail is Detail.LINKS:
        return Parsed(documents, links=links)
    by_row = dict(zip(given["source"], (document.outline for document in read), strict=True))
    return Parsed(
        documents,
        pl.concat([blocks, _hashed(_plain_blocks(documents))]).filter(pl.col("size") > 0),
        links,
        outline_table(batch, list(map(by_row.get, range(len(batch))))) if outlines else pl.DataFrame(),
    )


def parse_outlines(batch: pl.DataFrame) -> pl.DataFrame:
    """`Parsed.outlines` alone, which is all that the link check needs."""

    def outline(content: bytes, content_type: str) -> Outline | None:
        tree = parse_tree(content, content_type) if media_type(content_type) == HTML else None
        return None if tree is None else read_outline(tree)[1]

    return outline_table(batch, list(map(outline, contents(batch), batch["content_type"])))


@cache
def _no_bodies() -> Bodies:
    """For a table of plain texts, which need not pay the fixed cost of reading a batch of HTML."""
    return read_bodies([])


@dataclass
class _Document:
    """One body, as far as it is read alone. It has `html`, as `serialized` gives it, or plain `text`."""

    url: str | None
    head: Head = field(default_factory=Head)
    html: bytes = b""
    text: str | None = None
    outline: Outline | None = None
    fault: str | None = None
    is_source: bool = False
    templated: bool = False


def _read(content: bytes, content_type: str, url: str | None, outline: bool) -> _Document:
    if len(content) > MAX_PAGE_BYTES:
        return _Document(url, fault=TOO_LARGE)
    media, source = media_type(content_type), None
    if media == TEXT:
        lines = (" ".join(line.split()) for line in _plain_text(content, content_type).splitlines())
        return _Document(url, text="\n".join(filter(None, lines)))
    if media == MARKDOWN or markdown.has_front_matter(content):
        source = markdown.read_source(_plain_text(content, content_type), is_markdown=media == MARKDOWN)
        content, content_type = source.html.encode(), f"{HTML}; charset=utf-8"
    if (tree := parse_tree(content, content_type)) is None:
        return _Document(url, fault="nested too deeply")
    head, found = read_outline(tree) if outline and source is None else (read_head(tree), None)
    if source is None:
        return _Document(url, head, serialized(tree), outline=found)
    return _Document(
        source.publish(head, url), head, serialized(tree), is_source=True, templated=source.templated
    )


def _plain_text(content: bytes, content_type: str) -> str:
    """Text that is not HTML declares no charset, even if it quotes a tag that does."""
    encoding = html_encoding(content_type, content.replace(b"<", b" "))
    return to_unicode(content, encoding).removeprefix("\ufeff")


def _frame(records: list[Any], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame({name: [getattr(record, name) for record in records] for name in schema}, schema)


def _documents(batch: pl.DataFrame, said: pl.DataFrame, bodies: Bodies) -> pl.DataFrame:
    """What a table's columns give comes before what the bodies have `said`."""
    texts = (
        bodies.blocks.filter(pl.col("text") != "").group_by("page").agg(shown=pl.col("text").str.join("\n"))
    )
    shown = bodies.pages.join(texts, on="page", how="left", maintain_order="left")
    said = said.hstack(shown.rename({"up": "up_link"})).with_columns(up=pl.coalesce("up", "up_link"))
    both = batch.join(said, on="source", how="left", suffix="_said", maintain_order="left")
    media = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    title = pl.coalesce("title", pl.col("title_said").replace("", None), "h1", pl.lit(""))
    language = pl.coalesce("lang", "lang_said", "content_language").str.to_lowercase()
    return both.select(
        *("label", "folder", "fault", "base", "canonical", "alternates", "up"),
        *(pl.coalesce(name, f"{name}_said") for name in ("topics", "redirect")),
        pl.col("headings", "breadcrumbs").fill_null([]),
        pl.col("searches", "is_source", "templated").fill_null(False),
        is_plain=pl.col("text").is_not_null() | pl.col("text_said").is_not_null(),
        url=pl.coalesce("url_said", "url"),
        media=pl.col("content_type").replace_strict(media, default=TEXT, return_dtype=pl.String),
        title=title.str.replace_all(r"[\s\x00-\x1f]+", " ").str.strip_chars().str.head(MAX_TITLE),
        text=pl.coalesce(
            pl.col("text").str.replace_all("\r\n", "\n", literal=True), "text_said", "shown", pl.lit("")
        ),
        lang=language.str.extract(r"^\s*([a-z]{2,3})(?:[-_, ]|$)"),
        noindex=pl.any_horizontal("noindex", "noindex_said").fill_null(False),
    )


def _plain_blocks(documents: pl.DataFrame) -> pl.DataFrame:
    """The lines of texts that have no markup, which all count as prose."""
    lines = documents.with_row_index("source").filter("is_plain")
    lines = lines.select("source", pl.col("text").str.split("\n")).explode("text")
    text = pl.col("text").str.strip_chars()
    return lines.with_columns(
        text, listing=False, linked=pl.lit(0, pl.UInt32), prose=marks.without_marks(text)
    )


def _hashed(blocks: pl.DataFrame) -> pl.DataFrame:
    """What is kept of each block until the site's template is known."""
    text, size = pl.col("text"), pl.col("text").str.len_bytes()
    return blocks.select(
        *("source", "listing", "prose"),
        linked=pl.min_horizontal("linked", size),
        size=size,
        block=pl.when(size > 0).then(text.hash()),
        opening=text.str.head(OPENING).hash(),
    )


def _in_context(links: pl.DataFrame, blocks: pl.DataFrame, is_source: pl.Series) -> pl.DataFrame:
    """`Bodies.links` as `Parsed.links`."""
    context = blocks.select("block", around=pl.col("size") - pl.col("linked"))
    links = links.drop("page").with_columns(context.select(pl.all().gather(links["block"])))
    if not is_source.any():
        return links
    href = pl.when(is_source.gather(links["source"])).then(markdown.published(pl.col("href")))
    return links.with_columns(href.otherwise("href").alias("href"))


def _listed_links(batch: pl.DataFrame) -> pl.DataFrame:
    """The links in a table's `links` column."""
    listed = (
        batch.select("source", href="links").explode("href").filter(pl.col("href").str.contains("^(/|http)"))
    )
    return listed.with_columns(anchor=pl.lit(""), wordless=True, menu=False, block=pl.lit(0, pl.UInt64))
