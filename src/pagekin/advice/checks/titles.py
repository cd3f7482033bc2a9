"""Titles that do not tell a page from the others in search results, tabs and bookmarks."""

from collections.abc import Iterator

import polars as pl

from pagekin.advice.finding import EXAMPLES, Finding, Unchecked
from pagekin.advice.structure import Structure
from pagekin.pages.kinds import LISTING_SHARE
from pagekin.urls.editions import unmarked


def empty_titles(structure: Structure) -> Iterator[Finding]:
    for page in _shown(structure).filter(pl.col("title") == "").iter_rows(named=True):
        reason = "Its <title> is missing or empty, so search results and tabs show its URL."
        yield Finding(
            page["key"], [page["url"]], reason, page["visitors"], f"pages in {page['section']} have no title"
        )


def duplicate_titles(structure: Structure) -> Iterator[Finding]:
    """Copies, versions, translations and the numbered parts of one list rightly share a title."""
    title, key = pl.col("title"), pl.col("key")
    # A generator gives one title to all its lists of a kind, a few of which may look like articles.
    is_listing = pl.col("listing") > LISTING_SHARE * (pl.col("length").cast(pl.Int64) - pl.col("menu"))
    is_written = pl.col("is_content") & ~pl.col("is_list") & ~is_listing
    pages = _shown(structure).filter(title != "", is_written)
    indexed = structure.pages.filter("is_indexed")
    pages = pages.join(indexed.filter(is_written.mean().over(title) > 1 / 2), on="key", how="semi")
    subject = unmarked(key + "/").str.replace(r"/page/\d+/$|[?&]paged?=\d+/$", "/")
    pages = pages.sort(key.str.len_bytes(), key).unique("work", keep="first", maintain_order=True)
    pages = pages.filter(pl.struct(title, subject=subject).is_first_distinct()).filter(title.is_duplicated())
    for (words,), twins in pages.group_by("title"):
        firsts = twins["url"].head(EXAMPLES + 1).to_list()
        for page in twins.iter_rows(named=True):
            others = [url for url in firsts if url != page["url"]][:EXAMPLES]
            more = f" and {len(twins) - 2:,} more" if len(twins) > 2 else ""
            reason = f"Its title, “{words}”, is also that of {others[0]}{more}."
            cause = f"pages have the title “{words}”"
            yield Finding(page["key"], [page["url"], *others], reason, page["visitors"], cause)


def _shown(structure: Structure) -> pl.DataFrame:
    """The pages that visitors open. An HTML file that nothing leads to may be a fragment of one."""
    if structure.pages.is_empty():
        raise Unchecked(structure.lacks)
    is_opened = pl.col("is_linked") | pl.col("is_home") | (pl.col("visitors") > 0)
    return structure.pages.filter("is_indexed", is_opened | (pl.col("is_content") & pl.col("leads_on")))
