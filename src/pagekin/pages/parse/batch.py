"""Batches of raw documents to frames of text and links. This is the part that workers run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl
from w3lib.encoding import html_encoding, to_unicode

from pagekin._utils import progress
from pagekin._utils.parallel import Workers
from pagekin.pages.parse import blocks, markdown, marks
from pagekin.pages.parse.blocks import tidied
from pagekin.pages.parse.body import IGNORE, Body, read_body
from pagekin.pages.parse.head import Head, read_head
from pagekin.pages.parse.outline import Outline, outline_table, read_outline
from pagekin.pages.parse.tree import parse_tree
from pagekin.pages.sources.documents import HTML, MARKDOWN, MAX_PAGE_BYTES, TEXT, TOO_LARGE, Notes, media_type

# Starting processes costs about a second, so only a source larger than this many batches gets them.
THREADED_BATCHES = 40
# In characters. Judgements: past these, a link holds a whole teaser and a title a whole page.
MAX_ANCHOR = 200
MAX_TITLE = 300

_HEAD = pl.Schema(
    dict.fromkeys(["title", "lang", "topics", "base", "canonical", "redirect", "up"], pl.String)
    | {"noindex": pl.Boolean, "alternates": pl.List(pl.String)}
)
_BODY = pl.Schema({"text": pl.String, "searches": pl.Boolean})
_DOCUMENT = pl.Schema(
    {"url": pl.String, "fault": pl.String, "is_source": pl.Boolean, "templated": pl.Boolean}
)
_MARK = str.maketrans("", "", marks.BLOCK + "".join(marks.PAIRS))


@dataclass(frozen=True)
class Parsed:
    """A batch. `source` is a row of `documents`.

    Attributes:
        documents: A row for each of the batch's: `url`, `label`, `folder`, `media` (its media type), `fault`
            (why it was not read), `is_source` (a generator builds the page from it), `templated` (and fills
            in its links), and the fields of `Head` and `Body` that are not about links.
        blocks: Their text, as `blocks.described` gives it, and how many bytes of each are `linked`.
        links: `source`, `href`, `anchor`, `menu`, `block` (the hash of the text that the link is in, or null
            where there is none) and `around` (the bytes of that text that are in no link).
        outlines: What the link check needs, as `outline_table` gives it.
    """

    documents: pl.DataFrame
    blocks: pl.DataFrame = field(default_factory=pl.DataFrame)
    links: pl.DataFrame = field(default_factory=pl.DataFrame)
    outlines: pl.DataFrame = field(default_factory=pl.DataFrame)


def parse_all(
    batches: Iterable[pl.DataFrame], notes: Notes, workers: Workers, *, links: bool, outlines: bool = False
) -> Iterator[Parsed]:
    """`parse` each batch, in order, and note the documents that could not be read."""
    batches, work = iter(batches), partial(parse, links=links, outlines=outlines)

    def results() -> Iterator[Parsed]:
        yield from workers.map(work, islice(batches, THREADED_BATCHES))
        for first in batches:  # at most once
            has_markup = first["body"].is_not_null().any()
            yield from workers.map(work, chain([first], batches), processes=has_markup)

    with progress.stage("Reading pages") as advance:
        for parsed in results():
            for fault, url in parsed.documents.select("fault", "url").drop_nulls("fault").iter_rows():
                notes.skip(fault, url or "a row without a URL")
            advance(len(parsed.documents))
            yield parsed


def parse(batch: pl.DataFrame, *, links: bool, outlines: bool) -> Parsed:
    """A source's batch. Without `links`, only `documents` is filled."""
    batch = batch.with_row_index("source")
    given = batch.filter(pl.col("body").is_not_null())
    read = [_read(*row, outlines) for row in given.select("body", "content_type", "url").iter_rows()]
    bodies = [document.body for document in read]
    said = _frame(read, _DOCUMENT).hstack(_frame([document.head for document in read], _HEAD))
    said = said.hstack(_frame(bodies, _BODY)).with_columns(given["source"])
    cut = blocks.cut(said)
    documents = _documents(batch, said.drop("text"), cut, bodies)
    if not links:
        return Parsed(documents)
    plain = batch.select("source", text=pl.col("text").str.replace_all(r"[\x01-\x07\x0e\x0f]", ""))
    lines = blocks.cut(plain.with_columns(pl.col("text").str.replace_all("\n", marks.BLOCK)))
    found, described = _links(given["source"], bodies, blocks.described(cut))
    described = pl.concat([described, blocks.described(lines).with_columns(linked=pl.lit(0, pl.UInt32))])
    by_row = dict(zip(given["source"], (document.outline for document in read), strict=True))
    return Parsed(
        documents,
        described.filter(pl.col("size") > 0).drop("links"),
        pl.concat([found, _listed_links(batch)], how="diagonal"),
        outline_table(batch, list(map(by_row.get, range(len(batch))))) if outlines else pl.DataFrame(),
    )


@dataclass
class _Document:
    url: str | None
    head: Head = field(default_factory=Head)
    body: Body = field(default_factory=Body)
    outline: Outline | None = None
    fault: str | None = None
    is_source: bool = False
    templated: bool = False


def _read(content: bytes, content_type: str, url: str | None, outline: bool) -> _Document:
    if len(content) > MAX_PAGE_BYTES:
        return _Document(url, fault=TOO_LARGE)
    media, source = media_type(content_type), None
    if media == TEXT:
        lines = _plain_text(content, content_type).translate(_MARK).splitlines()
        return _Document(url, body=Body(text=marks.BLOCK.join(lines)))
    if media == MARKDOWN or markdown.has_front_matter(content):
        source = markdown.read_source(_plain_text(content, content_type), is_markdown=media == MARKDOWN)
        content, content_type = source.html.encode(), f"{HTML}; charset=utf-8"
    if (tree := parse_tree(content, content_type)) is None:
        return _Document(url, fault="nested too deeply")
    document = _Document(url, read_head(tree))
    if outline and source is None:
        document.outline = read_outline(tree, document.head)
    document.body = read_body(tree, ignoring=IGNORE.encode() in content)
    document.head.up = document.head.up or document.body.up
    document.head.title = document.head.title or document.body.first_heading
    if source is not None:
        document.url = source.publish(document.head, document.body, url)
        document.is_source, document.templated = True, source.templated
    return document


def _plain_text(content: bytes, content_type: str) -> str:
    """Text that is not HTML declares no charset, even if it quotes a tag that does."""
    return to_unicode(content, html_encoding(content_type, content.replace(b"<", b" "))).removeprefix(
        "\ufeff"
    )


def _frame(records: list[Any], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame({name: [getattr(record, name) for record in records] for name in schema}, schema)


def _documents(
    batch: pl.DataFrame, said: pl.DataFrame, cut: pl.DataFrame, bodies: list[Body]
) -> pl.DataFrame:
    """What a table's columns give comes before what the bodies have `said`."""
    text = cut.filter(pl.col("text") != "").group_by("source").agg(pl.col("text").str.join("\n"))
    headings = _rows(said["source"], [body.headings for body in bodies], marks.HEADING)
    headings = headings.with_columns(tidied(pl.col("text"))).filter(pl.col("text") != "")
    headings = headings.group_by("source").agg(headings=pl.struct(*marks.HEADING))
    said = said.with_columns(
        breadcrumbs=pl.Series([body.breadcrumbs for body in bodies], dtype=pl.List(pl.String))
    )
    said = said.join(text, on="source", how="left").join(headings, on="source", how="left")
    both = batch.join(said, on="source", how="left", suffix="_said", maintain_order="left")
    media = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    language = pl.coalesce("lang", "lang_said", "content_language").str.to_lowercase()
    return both.select(
        *("label", "folder", "fault", "base", "canonical", "alternates", "up"),
        *(pl.coalesce(name, f"{name}_said") for name in ("topics", "redirect")),
        pl.col("headings", "breadcrumbs").fill_null([]),
        pl.col("searches", "is_source", "templated").fill_null(False),
        url=pl.coalesce("url_said", "url"),
        media=pl.col("content_type").replace_strict(media, default=TEXT, return_dtype=pl.String),
        title=tidied(pl.coalesce("title", "title_said", pl.lit(""))).str.head(MAX_TITLE),
        text=pl.coalesce(pl.col("text").str.replace_all("\r\n", "\n", literal=True), "text_said", pl.lit("")),
        lang=language.str.extract(r"^\s*([a-z]{2,3})(?:[-_, ]|$)"),
        noindex=pl.any_horizontal("noindex", "noindex_said").fill_null(False),
    )


def _rows(sources: pl.Series, lists: list[list[Any]], schema: pl.Schema) -> pl.DataFrame:
    """The tuples in each document's list, as rows with its `source`."""
    columns = list(zip(*chain.from_iterable(lists), strict=True)) or [()] * len(schema)
    frame = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema)
    return frame.with_columns(source=_repeated(sources, pl.Series(map(len, lists), dtype=pl.UInt32)))


def _repeated(values: pl.Series, counts: pl.Series) -> pl.Series:
    frame = pl.DataFrame({"value": values, "count": counts}).filter(pl.col("count") > 0)
    return frame.select(pl.col("value").repeat_by("count").explode()).to_series()


def _links(
    sources: pl.Series, bodies: list[Body], described: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The links that leave their page, and the blocks with how much of each is `linked`."""
    schema = pl.Schema({"href": pl.String, "anchor": pl.String, "menu": pl.Boolean})
    links = pl.DataFrame(
        {name: list(chain.from_iterable(getattr(body, name + "s") for body in bodies)) for name in schema},
        schema,
    )
    # The links in the text are in the order of their marks.
    described = described.with_row_index("line")
    place = pl.when(~pl.col("menu")).then((~pl.col("menu")).cum_sum().cast(pl.Int64) - 1)
    links = links.with_columns(
        tidied(pl.col("anchor")).str.head(MAX_ANCHOR),
        source=_repeated(sources, pl.Series([len(body.hrefs) for body in bodies], dtype=pl.UInt32)),
        line=_repeated(described["line"], described["links"]).gather(links.select(place).to_series()),
    ).filter(~pl.col("href").str.starts_with("#"))
    linked = links.group_by("line").agg(linked=pl.col("anchor").str.len_bytes().sum())
    described = described.join(linked, on="line", how="left", maintain_order="left").drop("line")
    described = described.with_columns(linked=pl.min_horizontal(pl.col("linked").fill_null(0), "size"))
    context = described.select(
        pl.when(pl.col("size") > 0).then("block"), around=pl.col("size") - pl.col("linked")
    )
    return links.drop("line").hstack(context.select(pl.all().gather(links["line"]))), described


def _listed_links(batch: pl.DataFrame) -> pl.DataFrame:
    """The links in a table's `links` column."""
    listed = (
        batch.select("source", href="links").explode("href").filter(pl.col("href").str.contains("^(/|http)"))
    )
    return listed.with_columns(anchor=pl.lit(""), menu=False, block=pl.lit(0, pl.UInt64))
