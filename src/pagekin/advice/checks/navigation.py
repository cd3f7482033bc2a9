"""Pages that links fail: orphans, dead ends, and popular pages far from the home page. Menus count."""

from collections.abc import Iterator

import polars as pl

from pagekin._utils.wording import counted
from pagekin.advice.finding import Finding, Unchecked
from pagekin.advice.structure import Structure

# Judgements.
MOST_UNREACHED = 0.5  # of the pages; past this, on a site with scripts, the scripts draw the menus
WITH_MENU = 0.9  # of the pages that have links; under this, the site is a set of documents with no menu
FEW_DEAD_ENDS = 5  # so few stand out even there
DEEP = 4  # clicks from the home page: one more than the usual rule of three
POPULAR_SHARE = 0.25
POPULAR_VISITORS = 10


def orphans(structure: Structure) -> Iterator[Finding]:
    """Pages to which no chain of links leads from the home page, nor to any copy. Copies count once."""
    pages = _navigable(structure)
    is_found = (pl.col("depth").is_not_null() | pl.col("clicked_to")).any().over("work")
    is_page = pl.col("is_content") & ~pl.col("is_stub") & ~pl.col("is_list") & (pl.col("title") != "")
    lost = pages.filter(is_page, ~is_found).sort(pl.col("key").str.len_bytes(), "key")
    lost = lost.with_columns(pl.col("visitors").sum().over("work"), urls=pl.col("url").implode().over("work"))
    for page in lost.filter(pl.col("work").is_first_distinct()).iter_rows(named=True):
        found = f", yet {counted(page['visitors'], 'visitor')} found it" if page["visitors"] else ""
        if page["is_linked"]:
            reason = f"Only pages that cannot be reached from the home page link to it{found}."
            cause = f"pages in {page['section']} are linked only from pages that cannot be reached"
        else:
            reason = f"No other page or menu links to it{found}."
            cause = f"pages in {page['section']} have no link to them"
        yield Finding(page["key"], page["urls"], reason, page["visitors"], cause)


def dead_ends(structure: Structure) -> Iterator[Finding]:
    # A page that nobody reaches strands nobody, and one that is only framed has its frame's menu.
    is_reached = (pl.col("depth").is_not_null() & pl.col("is_linked")) | (pl.col("visitors") > 0)
    pages = _navigable(structure).filter("is_content", ~pl.col("is_stub"), is_reached)
    is_drawn = pl.col("has_scripts") & pl.col("is_scripted").any()  # its menu, by a script
    ends = pages.filter(~pl.col("leads_on"), ~pl.col("clicked_from"), ~is_drawn)
    has_menu = pages.select(pl.col("has_menu").filter("leads_on").mean() >= WITH_MENU).item()
    if not has_menu and len(ends) > FEW_DEAD_ENDS:
        ends = ends.filter(pl.col("exits") >= POPULAR_VISITORS)
    for page in ends.iter_rows(named=True):
        left = f" {counted(page['exits'], 'visit')} ended there." if page["exits"] else ""
        reason = f"It links to no other page of the site, even in a menu.{left}"
        cause = f"pages in {page['section']} link to no other page of the site"
        yield Finding(page["key"], [page["url"]], reason, page["visitors"], cause)


def buried(structure: Structure) -> Iterator[Finding]:
    pages = _navigable(structure)
    if not pages["visitors"].sum():
        raise Unchecked("access logs")
    depth, visitors = pl.col("depth"), pl.col("visitors")
    pages = pages.with_columns(rank=visitors.rank("min", descending=True))
    is_popular = (pl.col("rank") <= max(POPULAR_SHARE * len(pages), 1)) & (visitors >= POPULAR_VISITORS)
    # On a large site most pages are deep, and cannot all move up.
    is_deep = (depth >= DEEP) & (depth > depth.median())
    for page in pages.filter("is_indexed", is_popular, is_deep).iter_rows(named=True):
        last = f", the last from {page['parent']}" if page["parent"] else ""
        reason = (
            f"With {page['visitors']:,} visitors it is the site's number {page['rank']:,} page, "
            f"but it is {page['depth']} clicks from the home page{last}."
        )
        cause = f"popular pages in {page['section']} are {DEEP} or more clicks from the home page"
        yield Finding(page["key"], [page["url"]], reason, page["visitors"], cause)


def _navigable(structure: Structure) -> pl.DataFrame:
    """The pages, if their HTML shows how visitors get about."""
    pages = structure.whole()
    reached = pl.col("depth").is_not_null()
    if not pages.select(reached.any()).item():
        raise Unchecked("the home page")
    homes, content = pages.filter("is_home"), pages.filter("is_content", ~pl.col("is_stub"))
    may_be_scripted = homes["has_scripts"].any() or not homes["leads_on"].any()
    if may_be_scripted and len(content.filter(~reached)) > max(MOST_UNREACHED * len(content), 2):
        raise Unchecked("menus that are in the pages' HTML")
    return pages
