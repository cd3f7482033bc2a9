"""Links as pages write them, to distinct links between the site's pages."""

import re
from dataclasses import replace

import polars as pl

from pagekin.pages.base_url import Locator
from pagekin.pages.sources.documents import NOT_FOUND, Notes
from pagekin.pages.template import Template
from pagekin.urls.resolve import page_urls, resolved

SLICE = 500_000  # links resolved at once: the steps between make several copies of each URL


def marked_links(links: pl.DataFrame, pages: pl.DataFrame, template: Template) -> pl.DataFrame:
    """The links of the pages that were kept, with `source` as their new rows, and marked if `template`."""
    rows = pages.select(source="row").with_row_index("page")
    links = links.join(rows, on="source", maintain_order="left")
    in_template = pl.col("block").is_in(pl.Series(template.blocks, dtype=pl.String).hash().implode())
    # A link with no text around it, such as a logo, is judged by whether the same one is on other pages.
    bare = links.filter(pl.col("block").is_null(), ~pl.col("menu"))
    spread = bare.group_by(name=pl.col("href").str.strip_chars_start("./")).agg(pl.col("page").n_unique())
    logos = spread.filter(pl.col("page") >= max(3, len(pages) / 3))["name"].implode()
    is_logo = pl.col("href").str.strip_chars_start("./").is_in(logos)
    return links.select(
        "href", "anchor", source="page", template=pl.col("menu") | in_template.fill_null(is_logo)
    )


def own_links(
    links: pl.DataFrame, pages: pl.DataFrame, aliases: pl.DataFrame, locator: Locator, notes: Notes
) -> pl.DataFrame:
    """`marked_links` as `Pages.links`."""
    spellings, numbers = _spellings(links, pages["base"])
    found = locator.keys(spellings).join(aliases, on="key", how="left", maintain_order="left")
    found = found.select("url", key=pl.coalesce("target", "key"))
    # Every link to a page gets one URL: the page's own if it was supplied.
    targets = found.drop_nulls("key").group_by("key").agg(pl.col("url").min())
    targets = targets.update(pages.select("key", "url"), on="key")
    targets = targets.join(pages.select("key").with_row_index("page"), on="key", how="left")
    targets = targets.with_columns(missing=_missing(targets, pages, locator, notes)).with_row_index("target")
    target = found.join(targets, on="key", how="left", maintain_order="left")["target"].gather(numbers)

    chosen = links.select("source", "template", bare=pl.col("anchor") == "", target=target).with_row_index(
        "link"
    )
    chosen = chosen.filter(target.is_not_null(), pl.col("source").ne_missing(targets["page"].gather(target)))
    # Of a page's links to one target, the first in its own text stands for them all.
    pair = pl.col("source").cast(pl.UInt64) * (1 << 32) + pl.col("target")
    chosen = chosen.sort(2 * pl.col("template").cast(pl.UInt8) + pl.col("bare"), maintain_order=True)
    chosen = chosen.filter(pair.is_first_distinct()).sort(
        pl.col("source").cast(pl.UInt64) * (1 << 32) + pl.col("link")
    )
    return chosen.select(
        "source",
        *targets.select("key", "url")[chosen["target"]],
        links["anchor"].gather(chosen["link"]),
        pl.int_range(pl.len(), dtype=pl.UInt32).over("source").alias("position"),
        "template",
        targets["missing"].gather(chosen["target"]),
    )


def links_aside(links: pl.DataFrame, located: pl.DataFrame, locator: Locator) -> pl.DataFrame:
    """`located`, with whether each page is `linked_aside` from an excluded page, and `links_aside` to one.

    Leaving a page out of the analysis does not take its links off the site.
    """
    row, excluded = pl.col("row"), located.filter(pl.col("key").is_null())
    if excluded.is_empty():
        return located.with_columns(linked_aside=False, links_aside=False)
    every = replace(locator, rules=replace(locator.rules, include=(), exclude=()))
    links = links.join(located.select("base", source=row), on="source")
    links = links.with_columns(key=every.keys(resolved(links["href"], links["base"]))["key"])
    targets = links.filter(pl.col("source").is_in(excluded["row"].implode()))["key"]
    sources = links.filter(pl.col("key").is_in(every.keys(excluded["address"])["key"].implode()))["source"]
    return located.with_columns(
        linked_aside=pl.col("key").is_in(targets.implode()), links_aside=row.is_in(sources.implode())
    )


def _spellings(links: pl.DataFrame, bases: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct URLs that links lead to, and each link's number among them."""
    kind = pl.Categorical(pl.Categories.random())
    parts = (
        resolved(part["href"], bases.gather(part["source"])).cast(kind) for part in links.iter_slices(SLICE)
    )
    urls = pl.concat([pl.Series(dtype=kind), *parts])
    codes = urls.drop_nulls().unique().to_frame("url").with_columns(code=pl.col("url").to_physical())
    numbers = urls.to_physical().replace_strict(
        codes["code"], pl.int_range(len(codes), dtype=pl.UInt32, eager=True), default=None
    )
    return codes["url"].cast(pl.String), numbers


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
