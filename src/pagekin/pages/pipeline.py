"""A source to a site's pages and links, or to a stream of documents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.errors import PagekinError
from pagekin.pages.aliases import find_aliases, is_stub
from pagekin.pages.base_url import Locator
from pagekin.pages.generated import is_generated, looks_generated
from pagekin.pages.links import links_aside, marked_links, own_links
from pagekin.pages.parse.batch import parse_all
from pagekin.pages.parse.topics_tag import TOPICS, parse_topics
from pagekin.pages.sources.dispatch import Source, read_source, source_name
from pagekin.pages.sources.documents import HTML, NOT_A_PAGE, Notes
from pagekin.pages.template import Template
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules, written
from pagekin.urls.resolve import identified, page_urls

SLICE = 20_000  # pages handled at once, which bounds the copies that string operations make
_OTHER_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".eml", ".msg", ".pptx", ".epub")


@dataclass(frozen=True)
class Pages:
    """The pages of a site.

    Attributes:
        frame: A row per page, sorted by `key`; a page's number is its row. `key`, `url`, `title`, `text` and
            `headings` (a block on each line, without the template), `lang`, `topics`, `noindex`, `generated`,
            `alternates` (the keys of its translations) and `unlisted` (crawled, but named by no link or
            sitemap, so it may be private).
        links: Each page's distinct links within the site: `source` (a row), the target's `key` and `url`,
            `anchor`, `position` (from 0), `template` (the link is only in a menu or the like) and
            `missing` (the crawl got a 404, or the folder has no such file).
        aliases: The `key` of each redirect or duplicate, and the key of its `target`.
        params: Query parameters that name pages on this site, besides the usual ones.
        hosts: Host names that the pages are served from, as far as they show.
        template: What was removed from the pages.
        summary: `pages`, `links`, `skipped` (reason to count), `prefix`, `warnings`, and `partial`: reading
            stopped early, or the pages are sources such as Markdown, which lack the site's menus.
    """

    frame: pl.DataFrame
    links: pl.DataFrame
    aliases: pl.DataFrame
    params: tuple[str, ...]
    hosts: tuple[str, ...]
    template: Template
    summary: dict[str, Any]

    def table(self) -> pl.DataFrame:
        """What `pagekin pages` writes. `links` are those in the page's own text."""
        keys, urls = (pl.concat([self.frame[name], self.links[name]]) for name in ("key", "url"))
        urls = written(keys, urls)
        links = self.links.with_columns(links=urls.slice(len(self.frame))).filter(~pl.col("template"))
        pages = self.frame.with_columns(url=urls.head(len(self.frame))).with_row_index("source")
        pages = pages.join(
            links.group_by("source").agg("links"), on="source", how="left", maintain_order="left"
        )
        return pages.select(
            "url", "title", "text", pl.col("links").fill_null([]), "topics", "lang", "noindex", "generated"
        )


def documents(
    source: Source, settings: Settings = DEFAULTS, *, workers: Workers = LOCAL, notes: Notes | None = None
) -> Iterator[pl.DataFrame]:
    """A source's documents in its own order, in bounded batches, with the template still in them.

    The columns are `url` (null where a table gives none), `title`, `text`, `headings`, `lang`, `label` and
    `folder`. Every row of a table comes back, unless the settings exclude its URL. `notes` collects what
    could not be read.
    """
    notes = notes or Notes()
    rules, found = UrlRules.of(settings), False
    for parsed in parse_all(read_source(source, settings, notes), notes, workers, links=False):
        batch = parsed.documents.filter(~is_stub() | pl.col("label").is_not_null() | pl.col("url").is_null())
        if settings.prefix:
            batch = batch.with_columns(url=page_urls(batch["url"], settings.prefix))
        if settings.include or settings.exclude:
            batch = batch.filter(
                identified(batch["url"], rules)["key"].is_not_null() | pl.col("url").is_null()
            )
        if len(batch):
            found = True
            yield batch.select("url", "title", "text", "headings", "lang", "label", "folder")
    if not found:
        raise _no_pages(source, notes)
    if unread := [name for name in notes.names[NOT_A_PAGE] if name.lower().endswith(_OTHER_DOCUMENTS)]:
        notes.warnings.append(
            f"Left out {len(unread):,} of the files, such as {min(unread)}. Convert them to HTML or text."
        )


def read_pages(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    also: Iterable[str] = (),
    cache: Path | None = None,
    workers: Workers = LOCAL,
) -> Pages:
    """Read a site's pages from a folder, archive, WARC file or table, or by crawling a URL.

    Args:
        also: URLs for a crawl to fetch even if no page links to them.
        cache: A folder in which a crawl keeps its progress, so that it can be resumed.
    """
    UrlRules.of(settings)  # a bad pattern is refused before the long part
    notes = Notes()
    pages, links = _gathered(source, settings, notes, also, cache, workers)
    with progress.stage("Removing the template"):
        locator = Locator.learn(pages, links, settings)
        pages = _one_row_a_key(links_aside(links, locator.locate(pages), locator), notes)
        template = Template.learn(
            pages.filter(~pl.col("stub"), ~looks_generated(pages["key"])).with_columns(url="address")
        )
        pages = pl.concat([template.strip(part) for part in pages.iter_slices(SLICE)] or [pages])
        pages, aliases = _without_aliases(pages, notes)
        if pages.is_empty():
            raise _no_pages(source, notes)
        links = marked_links(links, pages, template)
        pages = pages.with_columns(is_generated(pages, links.filter(~pl.col("template"))))
    with progress.stage("Following links"):
        links = own_links(links, pages, aliases, locator, notes)
    frame = pages.select(
        *("key", "url", _titles(pages), "text", "headings", "lang", _topics(pages["topics"])),
        *("noindex", "generated", "alternates", "linked_aside", "links_aside"),
        unlisted=pl.col("address").is_in(notes.unlisted),
    )
    _warn_if_empty(frame, notes)
    summary = {
        "pages": len(frame),
        "links": len(links),
        "skipped": dict(sorted(notes.skipped.items())),
        "prefix": locator.prefix,
        "partial": notes.partial
        or 2 * (pages["kind"] == HTML).sum() < len(pages.filter(~pl.col("generated"))),
        "warnings": notes.all_warnings(),
    }
    return Pages(frame, links, aliases, locator.params, locator.hosts, template, summary)


def _gathered(
    source: Source,
    settings: Settings,
    notes: Notes,
    also: Iterable[str],
    cache: Path | None,
    workers: Workers,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every document, numbered as `row`, and the links from those rows."""
    pages, links, count = [], [], 0
    for parsed in parse_all(read_source(source, settings, notes, also, cache), notes, workers, links=True):
        pages.append(parsed.documents.with_row_index("row", count).filter(pl.col("fault").is_null()))
        links.append(parsed.links.with_columns(pl.col("source") + count))
        count += len(parsed.documents)
    if not count:
        raise _no_pages(source, notes)
    numbered = pl.col("url").fill_null(pl.format("/row/{}", pl.col("row") + 1))
    return pl.concat(pages).with_columns(numbered, stub=is_stub()), pl.concat(links)


def _one_row_a_key(pages: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Sorted by key. Of several documents for one page, the fullest HTML one is kept."""
    notes.count("excluded", pages["key"].null_count())
    order = [
        pl.col("key"),
        pl.col("stub"),
        pl.col("kind") != HTML,
        -pl.col("text").str.len_bytes().cast(pl.Int64),
    ]
    pages = pages.drop_nulls("key").sort(*order, "address", "title", pl.col("text").hash(), "noindex")
    pages = pages.with_columns(kept=pl.col("key").is_first_distinct())
    twins = pages.filter(pl.col("key").is_duplicated(), ~pl.col("stub"))
    first = pl.col("kind", "title", "text").first().over("key").name.prefix("first_")
    lost = twins.with_columns(first).filter(
        pl.col("kind") == pl.col("first_kind"),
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


def _titles(pages: pl.DataFrame) -> pl.Expr:
    """A title that most pages share is the site's name, so a page's first heading says more."""
    heading = pl.col("headings").str.extract(r"^[^\n]+", 0)
    shared = (pl.len().over("title") >= max(3, len(pages) / 2)) | (pl.col("title") == "")
    return pl.coalesce(pl.when(shared).then(heading), "title").alias("title")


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
