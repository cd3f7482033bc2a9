"""A source to a site's pages and links, or to a stream of documents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.errors import PagekinError
from pagekin.pages.aliases import find_aliases, is_stub
from pagekin.pages.base_url import Locator
from pagekin.pages.kinds import check_overrules, find_kinds, looks_generated
from pagekin.pages.links import by_source, compact, site_links
from pagekin.pages.parse.batch import Parsed, parse_all
from pagekin.pages.parse.topics_tag import TOPICS, parse_topics
from pagekin.pages.sources.dispatch import Source, read_source, source_name
from pagekin.pages.sources.documents import HTML, NOT_A_PAGE, Notes
from pagekin.pages.template import Template
from pagekin.pages.titles import titles, trails
from pagekin.pages.unbuilt import closed_by_robots, unpublished, why_unbuilt
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules, written
from pagekin.urls.resolve import identified, page_urls, resolved

SLICE = 20_000  # pages handled at once, which bounds the copies that string operations make
_OTHER_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".eml", ".msg", ".pptx", ".epub")


@dataclass(frozen=True)
class Pages:
    """The pages of a site.

    Attributes:
        frame: A row per page, sorted by `key`; a page's number is its row.
            `key`, `url`, `title`, `lang`, `topics`, `breadcrumbs` and `alternates` (its translations' keys).
            `text` has a block on each line, without the template. `prose` is its running text alone, with
            `marks` around links and inline code. `headings` have a `level`, `id` and `text`.
            `kind` is one of `kinds.KINDS`, `series` names its series, and `generated` means not content.
            `noindex`: it is a draft, or closed to search engines. `unlisted`: it was crawled, but no link or
            sitemap names it, so it may be private.
        links: Each page's distinct links within the site: `source` (a row), the target's `key`, `url` and
            `fragment`, `anchor`, `position` (from 0) and `template` (it is only in a menu or the like).
            The strings are categorical.
        aliases: The `key` of each redirect or duplicate, and the key of its `target`.
        params: Query parameters that name pages on this site, besides the usual ones.
        hosts: Host names that the pages are served from, as far as they show.
        template: What was removed from the pages.
        summary: `pages`, `links`, `skipped` (reason to count), `prefix`, `warnings`, and `partial`: reading
            stopped early, or the pages are sources such as Markdown, which lack the site's menus.
            `links_known` is False for sources whose URLs or links only their generator can work out.
        notes: What the source left out.
        outlines: If asked for, every document's ids and references, as `outline_table` gives them.
    """

    frame: pl.DataFrame
    links: pl.DataFrame
    aliases: pl.DataFrame
    params: tuple[str, ...]
    hosts: tuple[str, ...]
    template: Template
    summary: dict[str, Any]
    notes: Notes = field(default_factory=Notes)
    outlines: pl.DataFrame = field(default_factory=pl.DataFrame)

    def closed(self, urls: pl.Series) -> pl.Series:
        """Whether the site's robots.txt keeps search engines from each of `urls`, which may be paths."""
        return closed_by_robots(urls, self.notes.robots)

    def table(self) -> pl.DataFrame:
        """What `pagekin pages` writes. `links` are those in the page's own text."""
        links = self.links.filter(~pl.col("template")).select("source", pl.col("key", "url").cast(pl.String))
        urls = written(*(pl.concat([self.frame[name], links[name]]) for name in ("key", "url")))
        links = links.with_columns(links=urls.slice(len(self.frame))).group_by("source").agg("links")
        pages = self.frame.with_columns(url=urls.head(len(self.frame))).with_row_index("source")
        return pages.join(links, on="source", how="left", maintain_order="left").select(
            "url",
            "title",
            "text",
            pl.col("links").fill_null([]),
            "topics",
            "lang",
            "noindex",
            "generated",
            "kind",
        )


@checked
def documents(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    workers: Workers = LOCAL,
    notes: Notes | None = None,
    links: bool = False,
) -> Iterator[pl.DataFrame]:
    """A source's documents in its own order, in bounded batches, with the template still in them.

    The columns are `number` (its place in the source, from 1), `url` (null where a table gives none),
    `title`, `text`, `headings` (h1 to h3, one on each line), `lang`, `label`, `folder` and `redirect` (it
    only leads to another page). Every document comes back, even one that could not be read, unless the
    settings exclude its URL.

    Args:
        notes: Collects what could not be read.
        links: Also give `links`, the distinct URLs that each document links to.
    """
    notes = notes or Notes()
    rules, count, found = UrlRules.of(settings), 0, False
    heading = pl.element().struct
    headings = (
        pl.col("headings").list.filter(heading["level"] <= 3).list.eval(heading["text"]).list.join("\n")
    )
    for parsed in parse_all(read_source(source, settings, notes), notes, workers, links=links):
        batch = parsed.documents.with_row_index("number", count + 1)
        count += len(batch)
        if settings.prefix:
            batch = batch.with_columns(url=page_urls(batch["url"], settings.prefix))
        batch = batch.select(
            "number", "url", "title", "text", headings, "lang", "label", "folder", redirect=is_stub()
        )
        if links:
            batch = batch.with_columns(_link_lists(batch["url"], parsed.links))
        if settings.include or settings.exclude:
            batch = batch.filter(
                identified(batch["url"], rules)["key"].is_not_null() | pl.col("url").is_null()
            )
        if len(batch):
            found = True
            yield batch
    if not found:
        raise _no_pages(source, notes)
    if unread := [name for name in notes.names[NOT_A_PAGE] if name.lower().endswith(_OTHER_DOCUMENTS)]:
        notes.warnings.append(
            f"Left out {len(unread):,} of the files, such as {min(unread)}. Convert them to HTML or text."
        )


@checked
def read_pages(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    also: Iterable[str] = (),
    cache: Path | None = None,
    workers: Workers = LOCAL,
    outlines: bool = False,
) -> Pages:
    """Read a site's pages from a folder, archive, WARC file or table, or by crawling a URL.

    Args:
        also: URLs for a crawl to fetch even if no page links to them.
        cache: A folder in which a crawl keeps its progress, so that it can be resumed.
        outlines: Also collect what the link check needs.
    """
    UrlRules.of(settings)  # a bad pattern is refused before the long part
    check_overrules(settings.kinds)
    notes = Notes()
    batches = read_source(source, settings, notes, also, cache)
    pages, blocks, linked, outlined = _gathered(
        parse_all(batches, notes, workers, links=True, outlines=outlines)
    )
    if pages.is_empty():
        raise _no_pages(source, notes)
    with progress.stage("Removing the template"):
        unbuilt = why_unbuilt(pages, notes)
        locator = Locator.learn(pages, pl.concat(linked), settings)
        pages = pages.with_columns(unpublished(unbuilt=unbuilt is not None))
        pages = _one_row_a_key(locator.locate(pages), notes)
        template = Template.learn(
            pages.filter(~pl.col("stub"), ~looks_generated(pages["key"])).with_columns(url="address")
        )
        pages, aliases = _without_aliases(_without_template(pages, template), notes)
        if pages.is_empty():
            raise _no_pages(source, notes)
        blocks = blocks.filter(~pl.col("block").is_in(template.hashes().implode()))
        blocks = blocks.join(
            pages.select(source="row").with_row_index("page"), on="source", maintain_order="left"
        )
    with progress.stage("Following links"):
        links = site_links(linked, pages, aliases, template, locator)
        pages = pages.with_columns(titles(pages))
        frame = pages.select(
            *("key", "url", "title", "text", _prose(blocks, len(pages)), "headings", trails(pages), "lang"),
            *(_topics(pages["topics"]), "alternates"),
            *find_kinds(pages, blocks, links, settings.kinds),
            noindex=pl.any_horizontal("noindex", "draft", "part") | _closed(pages, notes),
            unlisted=pl.col("address").is_in(notes.unlisted),
        )
    links = links.drop("page", "around")
    links = by_source(links)
    _warn_if_empty(frame, notes)
    if unbuilt:
        notes.warnings.append(
            f"These are a site generator's sources ({unbuilt}), so its URLs and links cannot be known, "
            "and there is no advice on links. Build the site, and give the built folder."
        )
    summary = {
        "pages": len(frame),
        "links": len(links),
        "skipped": dict(sorted(notes.skipped.items())),
        "prefix": locator.prefix,
        "partial": notes.partial or 2 * (pages["media"] == HTML).sum() < (~frame["generated"]).sum(),
        "links_known": unbuilt is None,
        "warnings": notes.all_warnings(),
    }
    return Pages(frame, links, aliases, locator.params, locator.hosts, template, summary, notes, outlined)


def _gathered(
    batches: Iterable[Parsed],
) -> tuple[pl.DataFrame, pl.DataFrame, list[pl.DataFrame], pl.DataFrame]:
    """Every readable document, numbered as `row`; their blocks; their links by batch; and the outlines."""
    pages, blocks, links, outlines, count = [], [], [], [], 0
    strings = pl.Categorical(pl.Categories.random())
    for parsed in batches:
        pages.append(parsed.documents.with_row_index("row", count).filter(pl.col("fault").is_null()))
        blocks.append(parsed.blocks.with_columns(pl.col("source") + count))
        links.append(compact(parsed.links, count, strings))
        outlines.append(parsed.outlines)
        count += len(parsed.documents)
    if not count:
        return pl.DataFrame(), pl.DataFrame(), [], pl.DataFrame()
    numbered = pl.col("url").fill_null(pl.format("/row/{}", pl.col("row") + 1))
    return (
        pl.concat(pages).with_columns(numbered, stub=is_stub()),
        pl.concat(blocks),
        links,
        pl.concat(outlines),
    )


def _link_lists(urls: pl.Series, links: pl.DataFrame) -> pl.Series:
    bases = page_urls(urls.fill_null("/"), None).gather(links["source"])
    links = links.select("source", links=resolved(links["href"], bases)).drop_nulls()
    lists = links.group_by("source").agg(pl.col("links").unique(maintain_order=True))
    rows = urls.to_frame().with_row_index("source")
    return rows.join(lists, on="source", how="left", maintain_order="left")["links"].fill_null([])


def _without_template(pages: pl.DataFrame, template: Template) -> pl.DataFrame:
    own = ~pl.element().struct["text"].is_in(list(template.blocks))
    pages = pl.concat([template.strip(part) for part in pages.iter_slices(SLICE)] or [pages])
    return pages.with_columns(pl.col("headings").list.filter(own))


def _prose(blocks: pl.DataFrame, pages: int) -> pl.Series:
    joined = blocks.drop_nulls("prose").group_by("page").agg(pl.col("prose").str.join("\n"))
    rows = pl.select(page=pl.int_range(pages, dtype=pl.UInt32))
    return rows.join(joined, on="page", how="left", maintain_order="left")["prose"].fill_null("")


def _closed(pages: pl.DataFrame, notes: Notes) -> pl.Series:
    closed = closed_by_robots(pages["address"], notes.robots)
    if 2 * closed.sum() > len(closed):
        notes.warnings.append(
            f"robots.txt closes {closed.sum():,} of the {len(closed):,} pages, which are never recommended. "
            "If that file is a staging site's, give the one that the live site has."
        )
    return closed


def _one_row_a_key(pages: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Sorted by key. Of several documents for one page, the fullest HTML one is kept."""
    notes.count("excluded", pages["key"].null_count())
    order = [
        pl.col("key"),
        pl.col("stub"),
        pl.col("media") != HTML,
        -pl.col("text").str.len_bytes().cast(pl.Int64),
    ]
    pages = pages.drop_nulls("key").sort(*order, "address", "title", pl.col("text").hash(), "noindex")
    pages = pages.with_columns(kept=pl.col("key").is_first_distinct())
    twins = pages.filter(pl.col("key").is_duplicated(), ~pl.col("stub"))
    first = pl.col("media", "title", "text").first().over("key").name.prefix("first_")
    lost = twins.with_columns(first).filter(
        pl.col("media") == pl.col("first_media"),
        (pl.col("title") != pl.col("first_title"))
        | ((pl.col("title") == "") & (pl.col("text") != pl.col("first_text"))),
    )
    if len(lost):
        notes.warnings.append(
            f"Left out {len(lost):,} of the pages, such as {lost['url'][0]}, that have the URL of another "
            "but other content. If a query parameter tells them apart, name it with --keep-param."
        )
    notes.count("same URL as another", int((~pages["kept"]).sum()))
    return pages.filter("kept")


def _without_aliases(pages: pl.DataFrame, notes: Notes) -> tuple[pl.DataFrame, pl.DataFrame]:
    aliases, doubted = find_aliases(pages)
    doubted = doubted.filter(~looks_generated(doubted))  # page 2 of a list often names page 1
    if len(doubted):
        notes.warnings.append(
            f"Ignored the canonical link of {len(doubted):,} of the pages, such as {doubted.min()!s}: "
            "it names a page with other content."
        )
    real = pages.filter(~pl.col("stub"))
    kept = real.join(aliases, on="key", how="anti", maintain_order="left")
    notes.count("redirect", len(pages) - len(real))
    notes.count("canonical is another page", len(real) - len(kept))
    return kept, aliases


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


def _no_pages(source: Source, notes: Notes) -> PagekinError:
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(notes.skipped.items()))
    fix = (
        "Check --host, --include and --exclude."
        if "excluded" in notes.skipped
        else "Give HTML, Markdown or text files, or a table with a text or html column."
    )
    return PagekinError(
        f"Found no pages in {source_name(source)}{f' (skipped: {skipped})' if skipped else ''}. {fix}"
    )
