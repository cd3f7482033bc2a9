"""`Pages`: what reading a site gives."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from pagekin.pages.robots import closed_by_robots
from pagekin.pages.sources.documents import Notes
from pagekin.pages.template import Template
from pagekin.urls.identity import written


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
            The strings are categorical. Of a very long menu, only a few pages keep all the links.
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
            *("url", "title", "text", pl.col("links").fill_null([])),
            *("topics", "lang", "noindex", "generated", "kind"),
        )
