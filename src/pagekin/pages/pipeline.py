"""A source to a site's pages and links."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers, together
from pagekin.pages.aliases import is_stub, one_row_a_key, without_aliases
from pagekin.pages.base_url import Locator
from pagekin.pages.kinds import check_overrules, find_kinds, looks_generated
from pagekin.pages.links import add_batch, compact, site_links
from pagekin.pages.model import Pages
from pagekin.pages.parse.batch import Detail, Parsed, parse_all
from pagekin.pages.parse.topics_tag import TOPICS, parse_topics
from pagekin.pages.robots import closed_by_robots
from pagekin.pages.sources.dispatch import Source, read_source
from pagekin.pages.sources.documents import HTML, Notes
from pagekin.pages.stream import no_pages
from pagekin.pages.template import Template
from pagekin.pages.titles import titles, trails
from pagekin.pages.unbuilt import mark_unpublished
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules

SLICE = 250  # pages stripped at once. A judgement: it bounds the copies that string operations make.


@checked
def read_pages(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    also: Iterable[str] = (),
    cache: Path | None = None,
    workers: Workers = LOCAL,
    outlines: bool = False,
    brief: bool = False,
) -> Pages:
    """Read a site's pages from a folder, archive, WARC file or table, or by crawling a URL.

    Args:
        also: URLs for a crawl to fetch even if no page links to them.
        cache: A folder in which a crawl keeps its progress, so that it can be resumed.
        outlines: Also collect what the link check needs.
        brief: Save time by leaving out what `Pages.table` lacks: anchors, marks in prose, and headings' ids.
    """
    UrlRules.of(settings)  # a bad pattern is refused before the long part
    check_overrules(settings.kinds)
    notes = Notes()
    batches = read_source(source, settings, notes, also, cache)
    detail = Detail.OUTLINES if outlines else Detail.BLOCKS if brief else Detail.WORDING
    parsed = _gathered(parse_all(batches, notes, workers, detail))
    if parsed is None:
        raise no_pages(source, notes)
    with progress.stage("Removing the template"):
        pages, links_known = mark_unpublished(parsed.pages, notes)
        locator = Locator.learn(pages, pl.concat(parsed.links), settings)
        pages = one_row_a_key(locator.locate(pages), notes)
        typical = pages.filter(~pl.col("stub"), ~looks_generated(pages["key"]))
        template = Template.learn(typical.with_columns(url="address"))
        pages, aliases = without_aliases(_without_template(pages, template), notes)
        if pages.is_empty():
            raise no_pages(source, notes)
    with progress.stage("Following links"):
        links, (blocks, prose) = together(
            partial(site_links, parsed.links, pages, aliases, template, locator),
            partial(_own_blocks, parsed.blocks, pages, template),
        )
        pages = pages.with_columns(titles(pages))
        frame = pages.select(
            *("key", "url", "title", "text", prose, "headings", trails(pages), "lang"),
            *(_topics(pages["topics"]), "alternates"),
            *find_kinds(pages, blocks, links, settings.kinds),
            noindex=pl.any_horizontal("noindex", "draft", "part") | _closed(pages, notes),
            unlisted=pl.col("address").is_in(notes.unlisted),
        )
        links = links.drop("page", "around").sort("source", maintain_order=True)
    _warn_if_empty(frame, notes)
    summary = {
        "pages": len(frame),
        "links": len(links),
        "skipped": dict(sorted(notes.skipped.items())),
        "prefix": locator.prefix,
        "partial": notes.partial or 2 * (pages["media"] == HTML).sum() < (~frame["generated"]).sum(),
        "links_known": links_known,
        "warnings": notes.all_warnings(),
    }
    return Pages(
        frame, links, aliases, locator.params, locator.hosts, template, summary, notes, parsed.outlines
    )


class _Gathered(NamedTuple):
    """A whole source, as `Parsed` has a batch. `source` is a `row` of `pages`. `links` stay in batches."""

    pages: pl.DataFrame
    blocks: pl.DataFrame
    links: list[pl.DataFrame]
    outlines: pl.DataFrame


def _gathered(batches: Iterable[Parsed]) -> _Gathered | None:
    """None if no document could be read."""
    pages, blocks, outlines, count = [], [], [], 0
    links: list[pl.DataFrame] = []
    strings = pl.Categorical(pl.Categories("pagekin.links"))
    for parsed in batches:
        pages.append(parsed.documents.with_row_index("row", count).filter(pl.col("fault").is_null()))
        blocks.append(parsed.blocks.with_columns(pl.col("source") + count))
        add_batch(links, compact(parsed.links, count, strings))
        outlines.append(parsed.outlines)
        count += len(parsed.documents)
    if not any(map(len, pages)):
        return None
    numbered = pl.col("url").fill_null(pl.format("/row/{}", pl.col("row") + 1))
    whole = pl.concat(pages).with_columns(numbered, stub=is_stub())
    return _Gathered(whole, pl.concat(blocks), links, pl.concat(outlines))


def _without_template(pages: pl.DataFrame, template: Template) -> pl.DataFrame:
    own = ~pl.element().struct["text"].is_in(list(template.blocks))
    pages = pl.concat([*LOCAL.map(template.strip, pages.iter_slices(SLICE))] or [pages])
    return pages.with_columns(pl.col("headings").list.filter(own))


def _own_blocks(
    blocks: pl.DataFrame, pages: pl.DataFrame, template: Template
) -> tuple[pl.DataFrame, pl.Series]:
    """The blocks of the pages that were kept, by `page` and without the template; and each page's `prose`."""
    numbers = pages.select(source="row").with_row_index("page")
    own = blocks.lazy().filter(~pl.col("block").is_in(template.hashes().implode()))
    blocks = own.join(numbers.lazy(), on="source", maintain_order="left").collect()
    joined = blocks.select("page", "prose").drop_nulls().group_by("page").agg(pl.col("prose").str.join("\n"))
    prose = numbers.join(joined, on="page", how="left", maintain_order="left")["prose"].fill_null("")
    # Plain texts are all prose, and need not be held twice.
    return blocks, pages["text"].alias("prose") if prose.equals(pages["text"]) else prose


def _closed(pages: pl.DataFrame, notes: Notes) -> pl.Series:
    closed = closed_by_robots(pages["address"], notes.robots)
    if 2 * closed.sum() > len(closed):
        notes.warnings.append(
            f"robots.txt closes {closed.sum():,} of the {len(closed):,} pages, which are never recommended. "
            "If that file is a staging site's, give the one that the live site has."
        )
    return closed


def _topics(tags: pl.Series) -> pl.Series:
    distinct = tags.fill_null("").unique()
    parsed = pl.DataFrame({"tag": distinct, "topics": pl.Series(map(parse_topics, distinct), dtype=TOPICS)})
    return tags.fill_null("").to_frame("tag").join(parsed, on="tag", maintain_order="left")["topics"]


def _warn_if_empty(frame: pl.DataFrame, notes: Notes) -> None:
    empty = frame.filter(pl.col("text") == "", pl.col("topics").list.len() == 0)
    if 2 * len(empty) > len(frame):
        notes.warnings.append(
            f"{len(empty):,} of {len(frame):,} pages have no text of their own, such as {empty['url'][0]}. "
            "Scripts are not run: if they write the text, give pages that were rendered first."
        )
