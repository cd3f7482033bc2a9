"""What cannot be known from a site generator's sources, and which pages are kept from the public."""

import re
from collections.abc import Mapping

import polars as pl

from pagekin.pages.sources.documents import HTML, NOT_A_PAGE, Notes
from pagekin.urls.conventions import ORIGIN

_CONFIGURATION = re.compile(
    r"^/(_config\.ya?ml|(hugo|config|zola|book)\.toml|hugo\.ya?ml|mkdocs\.ya?ml|(pelican)?conf\.py"
    r"|(docusaurus|astro|eleventy)\.config\.\w+|gatsby-config\.\w+)$"
)
# Generators drop or rearrange a date or an ordering number at the start of a name.
_REWRITTEN = r"/_posts/|/\d+[-_][^/\d][^/]*/|/\d{4}-\d\d-\d\d-[^/]*$|/0\d[-_][^/]*$"
_DRAFTS = r"/_drafts/"
# What generators build pages from: layouts, partials, themes and the blanks for new pages.
_PARTS = r"/(_layouts|_includes|_templates|layouts|templates|themes|archetypes)/|/_[^/]*$"


def why_unbuilt(pages: pl.DataFrame, notes: Notes) -> str | None:
    """What shows that the files are sources whose built URLs or links cannot be known, if anything."""
    pages = pages.filter(pl.col("folder").is_not_null())
    is_source = pl.col("is_source") | pl.col("url").str.ends_with(".rst")
    sources = pages.filter(is_source)
    if len(sources) <= len(
        pages.filter(pl.col("media") == HTML, ~is_source, ~pl.col("url").str.contains(_PARTS))
    ):
        return None
    signs = {
        "has template tags": sources.filter("templated")["url"],
        "has a date or number that the generator may drop": sources.filter(
            pl.col("url").str.contains(_REWRITTEN)
        )["url"],
        "configures a generator": list(filter(_CONFIGURATION.match, notes.names[NOT_A_PAGE])),
        "is reStructuredText": sources.filter(pl.col("url").str.ends_with(".rst"))["url"],
    }
    return next((f"{min(names)} {sign}" for sign, names in signs.items() if len(names)), None)


def unpublished(*, unbuilt: bool) -> list[pl.Expr]:
    """By its `url`, whether each file is a `draft`, or a `part` that a generator builds pages from."""
    url = pl.col("url")
    return [url.str.contains(_DRAFTS).alias("draft"), (url.str.contains(_PARTS) & unbuilt).alias("part")]


def closed_by_robots(urls: pl.Series, robots: Mapping[str, str]) -> pl.Series:
    """Whether robots.txt keeps search engines from each URL. `robots` has its text by origin."""
    if not robots:
        return pl.repeat(False, len(urls), eager=True)
    from protego import Protego

    rules = {origin: Protego.parse(text) for origin, text in robots.items()}
    default = rules.get("") or (next(iter(rules.values())) if len(rules) == 1 else None)
    found = (
        rules.get(origin, rules.get("")) if origin else default for origin in urls.str.extract(ORIGIN, 0)
    )
    # As with the robots tag, the rules are Googlebot's, or else those for every crawler.
    closed = [
        rule is not None and not rule.can_fetch(url, "Googlebot")
        for rule, url in zip(found, urls, strict=True)
    ]
    return pl.Series(closed, dtype=pl.Boolean)
