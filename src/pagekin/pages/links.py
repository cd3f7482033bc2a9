"""Links as pages write them, to distinct links between the site's pages.

A menu of every page on each of 3,000 pages makes nine million links. So they are kept in batches of whole
pages, their strings are categorical, and each distinct URL is worked on once.
"""

from collections.abc import Callable

import polars as pl

from pagekin._utils.frames import positions
from pagekin.pages.base_url import Locator
from pagekin.pages.template import OFTEN, Template
from pagekin.urls.resolve import resolved

BATCH = 250_000  # links. A judgement: the cost of each call does not show, and the copies stay small.
# Judgements. A page with more template links than this lists the site's contents, which shows that each
# page can be reached and no more. So many of those pages keep their link to any one target.
LONG_MENU, WITNESSES = 500, 10
_CLIMB = r"^(?:\.\./)+"


def compact(links: pl.DataFrame, first_row: int, strings: pl.Categorical) -> pl.DataFrame:
    """A batch's links, with `source` counted from `first_row` and the `fragment` cut from each `href`."""
    href, fragment = links["href"].str.splitn("#", 2).struct.unnest()
    links = links.with_columns(pl.col("source") + first_row, href=href, fragment=fragment.replace("", None))
    around = pl.col("around").clip(0, 255).cast(pl.UInt8)  # it need only tell a sentence from a label
    return links.with_columns(around, pl.col("href", "anchor", "fragment").cast(strings))


def add_batch(batches: list[pl.DataFrame], links: pl.DataFrame) -> None:
    """Append `links` to the last of `batches` while that has room."""
    has_room = bool(batches) and len(batches[-1]) < BATCH
    batches.append(pl.concat([batches.pop(), links]) if has_room else links)


def site_links(
    batches: list[pl.DataFrame],
    pages: pl.DataFrame,
    aliases: pl.DataFrame,
    template: Template,
    locator: Locator,
) -> pl.DataFrame:
    """`Pages.links` in any order, with each target's `page` (null if not supplied) and `Parsed`'s `around`.

    Args:
        batches: As `compact` gives them. The list is emptied, to free each batch when it is done.
    """
    strings, logos = batches[0]["href"].dtype, _logos(batches, len(pages))
    sources = pages.with_row_index("page").select("page", pl.col("base").cast(strings), source="row")
    in_template = (
        pl.col("block").is_in(template.hashes().implode()).fill_null(pl.col("href").is_in(logos.implode()))
    )
    for number, batch in enumerate(batches):
        batch = batch.join(sources, on="source", maintain_order="left")
        batches[number] = batch.select(
            *("anchor", "wordless", "fragment", "around"),
            source="page",
            template=pl.col("menu") | in_template,
            spelling=_spellings(batch["href"], batch["base"]),
        )
    spellings = pl.concat(batch["spelling"].unique() for batch in batches).drop_nulls().unique()
    targets = _targets(spellings, pages, aliases, locator).with_columns(pl.col("key", "url").cast(strings))
    links, fronts = [], _folder_fronts(pages["key"])
    while batches:
        batch = _distinct(batches.pop().join(targets, on="spelling", maintain_order="left"))
        is_long = pl.col("template").sum().over("source") > LONG_MENU
        leads_up = pl.col("page").eq_missing(fronts.gather(batch["source"]))
        links.append(_thinned(batch.with_columns(spare=pl.col("template") & is_long & ~leads_up)))
    return _thinned(pl.concat(links)).drop("spare")


def _folder_fronts(keys: pl.Series) -> pl.Series:
    """The number of the front page of each page's folder, or -1."""
    keys = keys.str.strip_chars_end("/")
    return pl.Series(positions(keys.str.extract("^(.*)/"), keys))


def _thinned(links: pl.DataFrame) -> pl.DataFrame:
    """Of the `spare` links to each target, only those from the first few pages."""
    if not links["spare"].any():
        return links
    sources = pl.col("source").bottom_k(WITNESSES)
    last = links.filter("spare").group_by("key").agg(last=sources.max())
    links = links.join(last, on="key", how="left", maintain_order="left")
    return links.filter(~pl.col("spare") | (pl.col("source") <= pl.col("last"))).drop("last")


def _logos(batches: list[pl.DataFrame], pages: int) -> pl.Series:
    """Links with no text around them, such as a logo's, that repeat as the template's short blocks do."""
    bare = pl.concat(batch.filter(pl.col("block").is_null(), ~pl.col("menu")) for batch in batches)
    name = pl.col("href").cast(pl.String).str.strip_chars_start("./")
    return bare.filter(pl.col("source").n_unique().over(name) >= max(OFTEN[0] * pages, 3))["href"].unique()


def _spellings(hrefs: pl.Series, bases: pl.Series) -> pl.Series:
    """The URL that each link leads to.

    Each goes in two steps: to the folder that it starts from, and on from there. A menu's links start from
    the same folder on every page, so the second step is taken once for them all.
    """
    href = pl.col("href").cast(pl.String)
    start = (
        pl.when(href.str.starts_with("/")).then(pl.lit("/"))
        .when(href.str.contains(r"^(\?|$)")).then(pl.lit(""))
        .otherwise(href.str.extract(_CLIMB, 0).fill_null("./"))
    )  # fmt: skip
    steps = _for_distinct(
        hrefs.to_frame("href"), lambda some: some.select(start=start, rest=href.str.replace(_CLIMB, "./"))
    )

    def step(hrefs: pl.Series, bases: pl.Series) -> pl.Series:
        pairs = pl.DataFrame({"href": hrefs, "base": bases})
        return _for_distinct(pairs, lambda some: resolved(*some.cast(pl.String)).to_frame("url"))["url"]

    return step(steps["rest"], step(steps["start"], bases))


def _for_distinct(rows: pl.DataFrame, work: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """`work(rows)`, done once for each distinct row. Its strings are categorical, as those of `rows` are."""
    some = rows.unique(maintain_order=True)
    done = some.hstack(work(some).cast(rows.dtypes[0]))
    return rows.join(done, on=rows.columns, how="left", maintain_order="left").drop(rows.columns)


def _targets(
    spellings: pl.Series, pages: pl.DataFrame, aliases: pl.DataFrame, locator: Locator
) -> pl.DataFrame:
    """For each `spelling` on the site: the `key`, `url` and `page` that it names."""
    found = locator.keys(spellings.cast(pl.String)).with_columns(spellings).drop_nulls("key")
    found = found.join(aliases, on="key", how="left").select(
        "spelling", "url", key=pl.coalesce("target", "key")
    )
    # Every link to a page gets one URL: the page's own if it was supplied.
    targets = found.group_by("key").agg(pl.col("url").min()).update(pages.select("key", "url"), on="key")
    targets = targets.join(pages.select("key").with_row_index("page"), on="key", how="left")
    return found.drop("url").join(targets, on="key")


def _distinct(links: pl.DataFrame) -> pl.DataFrame:
    """Of a page's links to one target, the first that has words and is in its own text stands for all."""
    links = links.filter(pl.col("source").ne_missing(pl.col("page"))).with_row_index("link")
    links = links.sort(2 * pl.col("template").cast(pl.UInt8) + pl.col("wordless"), maintain_order=True)
    pair = pl.col("source").cast(pl.UInt64) * (1 << 32) + pl.col("key").to_physical()
    links = links.filter(pair.is_first_distinct()).sort("link").drop("link", "spelling", "wordless")
    return links.with_columns(position=pl.int_range(pl.len(), dtype=pl.UInt32).over("source"))
