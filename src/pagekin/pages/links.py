"""Links as pages write them, to distinct links between the site's pages.

A menu of every page on each of 3,000 pages makes nine million links. So they stay in the batches that
they were parsed in, their strings are categorical, and each distinct URL is worked on once.
"""

import re
from dataclasses import replace

import polars as pl

from pagekin.pages.base_url import Locator
from pagekin.pages.sources.documents import NOT_FOUND, Notes
from pagekin.pages.template import Template
from pagekin.urls.conventions import ORIGIN
from pagekin.urls.resolve import page_urls, resolved

# A link with no text around it, such as a logo, is in the template if this many pages have it:
# (share of the pages, pages). A judgement, near the template's own rule for short blocks.
LOGO = (1 / 3, 3)


def compact(links: pl.DataFrame, first_row: int, strings: pl.Categorical) -> pl.DataFrame:
    """A batch's links, with `source` counted from `first_row` and the `fragment` cut from each `href`."""
    href, fragment = links["href"].str.splitn("#", 2).struct.unnest()
    links = links.with_columns(pl.col("source") + first_row, href=href, fragment=fragment.replace("", None))
    return links.with_columns(pl.col("href", "anchor", "fragment").cast(strings))


def site_links(
    batches: list[pl.DataFrame],
    pages: pl.DataFrame,
    aliases: pl.DataFrame,
    template: Template,
    locator: Locator,
    notes: Notes,
) -> pl.DataFrame:
    """`Pages.links`, with each target's `page` (null if it was not supplied) and `around` as in `Parsed`.

    Args:
        batches: As `compact` gives them. The list is emptied, to free each batch when it is done.
    """
    strings, logos = batches[0]["href"].dtype, _logos(pl.concat(batches), len(pages))
    sources = _link_bases(pages)
    in_template = (
        pl.col("block").is_in(template.hashes().implode()).fill_null(pl.col("href").is_in(logos.implode()))
    )
    for number, batch in enumerate(batches):
        batch = batch.join(sources, on="source", maintain_order="left")
        batches[number] = batch.select(
            "anchor",
            "fragment",
            "around",
            source="page",
            template=pl.col("menu") | in_template,
            spelling=_spellings(batch),
        )
    targets = _targets(
        pl.concat(batch["spelling"].unique() for batch in batches), pages, aliases, locator, notes
    )
    targets = targets.with_columns(pl.col("key", "url").cast(strings))
    links = [
        _distinct(batches.pop().join(targets, on="spelling", maintain_order="left"))
        for _ in range(len(batches))
    ]
    return pl.concat(links)


def _logos(links: pl.DataFrame, pages: int) -> pl.Series:
    bare = links.lazy().filter(pl.col("block").is_null(), ~pl.col("menu")).select("href", "source").collect()
    name = pl.col("href").cast(pl.String).str.strip_chars_start("./")
    return bare.filter(pl.col("source").n_unique().over(name) >= max(LOGO[0] * pages, LOGO[1]))[
        "href"
    ].unique()


def _link_bases(pages: pl.DataFrame) -> pl.DataFrame:
    """For each page's `source` row, its number, and its base URL cut back to its folder and to its root."""
    base = pl.col("base")
    bases = pages.with_row_index("page").select(
        "page",
        "base",
        source="row",
        folder=base.str.replace(r"/[^/?]*(\?.*)?$", "/"),
        root=base.str.extract(ORIGIN, 0).fill_null("") + "/",
    )
    return bases.with_columns(pl.col("base", "folder", "root").cast(pl.Categorical(pl.Categories.random())))


def _spellings(links: pl.DataFrame) -> pl.Series:
    """The URL that each link leads to. Links that depend on the same part of their base are resolved once."""
    href = pl.col("href").cast(pl.String)
    base = (
        pl.when(href.str.starts_with("/"))
        .then("root")
        .when((href == "") | href.str.starts_with("?"))
        .then("base")
    )
    pairs = links.select("href", base=base.otherwise("folder"))
    distinct = pairs.unique(maintain_order=True)
    urls = resolved(*distinct.cast(pl.String)).cast(links["href"].dtype)
    return pairs.join(
        distinct.with_columns(url=urls), on=["href", "base"], how="left", maintain_order="left"
    )["url"]


def _targets(
    spellings: pl.Series, pages: pl.DataFrame, aliases: pl.DataFrame, locator: Locator, notes: Notes
) -> pl.DataFrame:
    """For each `spelling` on the site: the `key`, `url` and `page` that it names, and if `missing`."""
    spellings = spellings.drop_nulls().unique()
    found = locator.keys(spellings.cast(pl.String)).with_columns(spellings).drop_nulls("key")
    found = found.join(aliases, on="key", how="left").select(
        "spelling", "url", key=pl.coalesce("target", "key")
    )
    # Every link to a page gets one URL: the page's own if it was supplied.
    targets = found.group_by("key").agg(pl.col("url").min()).update(pages.select("key", "url"), on="key")
    targets = targets.join(pages.select("key").with_row_index("page"), on="key", how="left")
    return found.drop("url").join(
        targets.with_columns(missing=_missing(targets, pages, locator, notes)), on="key"
    )


def _distinct(links: pl.DataFrame) -> pl.DataFrame:
    """Of a page's links to one target, the first that has words and is in its own text stands for all."""
    links = links.filter(pl.col("source").ne_missing(pl.col("page"))).with_row_index("link")
    links = links.sort(2 * pl.col("template").cast(pl.UInt8) + (pl.col("anchor") == ""), maintain_order=True)
    pair = pl.col("source").cast(pl.UInt64) * (1 << 32) + pl.col("key").to_physical()
    links = links.filter(pair.is_first_distinct()).sort("link").drop("link", "spelling")
    return links.with_columns(position=pl.int_range(pl.len(), dtype=pl.UInt32).over("source"))


def links_aside(links: pl.DataFrame, located: pl.DataFrame, locator: Locator) -> pl.DataFrame:
    """`located`, with whether each page is `linked_aside` from an excluded page, and `links_aside` to one.

    Leaving a page out of the analysis does not take its links off the site.
    """
    row, excluded = pl.col("row"), located.filter(pl.col("key").is_null())
    if excluded.is_empty():
        return located.with_columns(linked_aside=False, links_aside=False)
    every = replace(locator, rules=replace(locator.rules, include=(), exclude=()))
    links = links.join(located.select("base", source=row), on="source")
    links = links.with_columns(key=every.keys(resolved(links["href"].cast(pl.String), links["base"]))["key"])
    targets = links.filter(pl.col("source").is_in(excluded["row"].implode()))["key"]
    sources = links.filter(pl.col("key").is_in(every.keys(excluded["address"])["key"].implode()))["source"]
    return located.with_columns(
        linked_aside=pl.col("key").is_in(targets.implode()), links_aside=row.is_in(sources.implode())
    )


def _missing(targets: pl.DataFrame, pages: pl.DataFrame, locator: Locator, notes: Notes) -> pl.Series:
    """Whether the source shows each target (`key`, `url`) not to exist."""
    if pages["folder"].is_null().all() or notes.partial:
        gone = locator.keys(pl.Series(notes.names[NOT_FOUND], dtype=pl.String))["key"]
        return targets["key"].is_in(gone.implode()) & targets["page"].is_null()
    skipped = pl.Series([name for names in notes.names.values() for name in names], dtype=pl.String)
    files = pl.concat([pages["key"], locator.keys(page_urls(skipped, locator.prefix))["key"]])
    folders = files.str.replace("/[^/]*$", "").unique()
    key, url = pl.col("key"), pl.col("url")
    # A path like /login may well be served by a program, so it must be beside files to be missed.
    beside_files = key.str.extract("^(.*/[^/]+)/[^/]*$").is_in(folders.implode())
    static = url.str.contains(r"\.html?$") | (url.str.contains(r"/[^/.?]*$") & beside_files)
    served_here = url.str.starts_with(re.sub("^.*//[^/]*", "", locator.prefix or "/"))
    absent = ~key.is_in(pl.concat([files, folders]).implode())
    return targets.select((absent & static & served_here).fill_null(False)).to_series()
