"""Batches of raw documents to frames of text and links. This is the part that workers run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl
from w3lib.encoding import html_to_unicode

from pagekin._utils import progress
from pagekin._utils.parallel import Workers
from pagekin.pages.parse import markdown
from pagekin.pages.parse.html import BLOCK, LINK, Markup, prepared, read_html, too_deep
from pagekin.pages.sources.documents import MARKDOWN, MAX_PAGE_BYTES, TEXT, TOO_LARGE, Notes, media_type

# Starting processes costs about a second, so only a source larger than this many batches gets them.
THREADED_BATCHES = 40
MAX_ANCHOR = 200
MAX_TITLE = 300
_SAID = dict.fromkeys(
    ["title", "text", "headings", "lang", "topics", "base", "canonical", "redirect"], pl.String
)
_MARKUP = pl.Schema(_SAID | {"noindex": pl.Boolean, "alternates": pl.List(pl.String)})


@dataclass(frozen=True)
class Parsed:
    """A batch, row for row.

    Attributes:
        documents: `url`, `label`, `folder`, `kind` (the media type), `fault` (why the body was not read),
            and the fields of `Markup`.
        links: `source` (a row), `href`, `anchor`, `menu`, and `block`: the hash of the block of text
            that the link is in, or null where there is none.
    """

    documents: pl.DataFrame
    links: pl.DataFrame


def parse_all(
    batches: Iterable[pl.DataFrame], notes: Notes, workers: Workers, *, links: bool
) -> Iterator[Parsed]:
    batches, work = iter(batches), partial(parse, links=links)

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


def parse(batch: pl.DataFrame, *, links: bool = True) -> Parsed:
    batch = batch.with_row_index("source")
    bodies = batch.filter(pl.col("body").is_not_null())
    read = _read(bodies)
    pages = [one.page for one in read]
    said = pl.DataFrame({name: [getattr(page, name) for page in pages] for name in _MARKUP}, _MARKUP)
    said = said.with_columns(
        bodies["source"],
        url=pl.Series([one.url for one in read], dtype=pl.String),
        fault=pl.Series([one.fault for one in read], dtype=pl.String),
    )
    blocks = _blocks(said.select("source", "text"))
    text = blocks.filter(pl.col("text") != "").group_by("source").agg(pl.col("text").str.join("\n"))
    said = said.drop("text").join(text, on="source", how="left")
    both = batch.join(said, on="source", how="left", suffix="_said", maintain_order="left")
    kinds = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    documents = both.select(
        *("label", "folder", "fault", "base", "canonical", "alternates"),
        *(pl.coalesce(name, f"{name}_said") for name in ("topics", "redirect")),
        url=pl.coalesce("url_said", "url"),
        kind=pl.col("content_type").replace_strict(kinds, default=TEXT, return_dtype=pl.String),
        title=_tidy(pl.coalesce("title", "title_said", pl.lit(""))).str.head(MAX_TITLE),
        text=pl.coalesce(pl.col("text").str.replace_all("\r\n", "\n", literal=True), "text_said", pl.lit("")),
        headings=pl.col("headings").fill_null(""),
        lang=pl.coalesce("lang", "lang_said").str.to_lowercase().str.extract(r"^\s*([a-z]{2,3})(?:[-_, ]|$)"),
        noindex=pl.any_horizontal("noindex", "noindex_said").fill_null(False),
    )
    return Parsed(documents, _links(batch, bodies["source"], pages, blocks) if links else pl.DataFrame())


@dataclass
class _Document:
    """One body on its way to a `page`. `html` waits to be parsed; `matter` is Markdown's front matter."""

    url: str | None
    page: Markup = field(default_factory=Markup)
    html: str = ""
    matter: dict[str, Any] | None = None
    fault: str | None = None


def _read(bodies: pl.DataFrame) -> list[_Document]:
    documents = [_decoded(*row) for row in bodies.select("body", "content_type", "url").iter_rows()]
    for document, html in zip(documents, prepared([one.html for one in documents]), strict=True):
        if html:
            document.page = read_html(html)
        if document.matter is not None:
            document.url = markdown.publish(document.page, document.matter, document.url)
    return documents


def _decoded(body: bytes, content_type: str, url: str | None) -> _Document:
    if len(body) > MAX_PAGE_BYTES:
        return _Document(url, fault=TOO_LARGE)
    source, kind = html_to_unicode(content_type, body)[1], media_type(content_type)
    if kind == TEXT:
        return _Document(url, Markup(text=BLOCK.join(source.replace(LINK, "").splitlines())))
    html, matter = markdown.rendered(source) if kind == MARKDOWN else (source, None)
    return (
        _Document(url, fault="nested too deeply")
        if too_deep(html)
        else _Document(url, html=html, matter=matter)
    )


def _tidy(text: pl.Expr) -> pl.Expr:
    # Two passes that seldom match are quicker than one that rewrites every space.
    return (
        text.str.replace_all(r"[\x00-\x1f\xa0][ \x00-\x1f]*", " ")
        .str.replace_all("  +", " ")
        .str.strip_chars()
    )


def _blocks(pages: pl.DataFrame) -> pl.DataFrame:
    """A row per block: `source`, `text`, and the number of `links` in it."""
    text = pl.col("text")
    blocks = (
        pages.select("source", text.str.split(BLOCK)).explode("text").select("source", text.str.strip_chars())
    )
    return blocks.filter(text != "").with_columns(
        _tidy(text.str.replace_all(LINK, "", literal=True)), links=text.str.count_matches(LINK, literal=True)
    )


def _links(
    batch: pl.DataFrame, sources: pl.Series, pages: list[Markup], blocks: pl.DataFrame
) -> pl.DataFrame:
    schema = {"href": pl.String, "anchor": pl.String, "menu": pl.Boolean}
    columns = list(zip(*chain.from_iterable(page.links for page in pages), strict=True)) or [(), (), ()]
    counts = pl.DataFrame(
        {"source": sources, "links": pl.Series([len(p.links) for p in pages], dtype=pl.UInt32)}
    )
    links = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema)
    links = links.with_columns(_repeated(counts, pl.col("source")))
    # The links outside menus are in the order of their marks.
    hashes = _repeated(blocks, pl.when(pl.col("text") != "").then(pl.col("text").hash()))
    place = pl.when(~pl.col("menu")).then((~pl.col("menu")).cum_sum().cast(pl.Int64) - 1)
    links = links.with_columns(block=hashes.gather(links.select(place).to_series()))
    listed = (
        batch.select("source", href="links").explode("href").filter(pl.col("href").str.contains("^(/|http)"))
    )
    listed = listed.with_columns(anchor=pl.lit(""), menu=False, block=pl.lit(0, pl.UInt64))
    return pl.concat([links, listed], how="diagonal").with_columns(
        _tidy(pl.col("anchor")).str.head(MAX_ANCHOR), pl.col("href").str.replace(r"(?s)#.*", "")
    )


def _repeated(frame: pl.DataFrame, value: pl.Expr) -> pl.Series:
    """`value` of each row, once for each of its `links`."""
    return frame.filter(pl.col("links") > 0).select(value.repeat_by("links").explode()).to_series()
