"""Pages that links fail: orphans, dead ends, and popular pages far from the home page.

These need every page of the site, and count the links in its menus.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csgraph

from pagekin._utils.wording import counted
from pagekin.advice.finding import Finding, Unchecked, articles, need_logs
from pagekin.site.model import Site

# When more than this share of the pages lack links, the menus are probably drawn by a script.
MOST_UNLINKED = 0.3
UNSEEN_LINK = 3  # visitors who, by stepping between two pages, show a link that the HTML does not
DEEP = 4  # clicks from the home page
POPULAR_SHARE = 0.25
POPULAR_VISITORS = 10
# Pages that are meant to be reached, or left, without a link.
_BY_DESIGN = (
    r"(?i)/(40[0-4]|50[0-4x]|error|offline|thanks|thank-?you|success|log-?(in|out)|google[0-9a-f]{8,}"
    r"|images|icons|assets|static)$|/_?(includes|partials|fragments)/"
)


def orphans(site: Site) -> Iterator[Finding]:
    lonely = _unlinked(site, "target").filter(~pl.col("work").is_in(_homes(site)))
    for work in lonely.iter_rows(named=True):
        found = f", yet {counted(work['visitors'], 'visitor')} found it" if work["visitors"] else ""
        reason = f"No other page or menu links to it{found}."
        group = f"pages in {work['section']} have no link to them"
        yield Finding(work["key"], [work["url"]], reason, work["visitors"], group)


def dead_ends(site: Site) -> Iterator[Finding]:
    # A page that nobody can reach strands nobody: it is reported as an orphan.
    is_reached = pl.col("work").is_in(site.work_links["target"].implode()) | (pl.col("visitors") > 0)
    for work in _unlinked(site, "source").filter(is_reached).iter_rows(named=True):
        left = f" {counted(work['exits'], 'visit')} ended there." if work["exits"] else ""
        reason = f"It links to no other page of the site, even in a menu.{left}"
        group = f"pages in {work['section']} link to no other page of the site"
        yield Finding(work["key"], [work["url"]], reason, work["visitors"], group)


def buried(site: Site) -> Iterator[Finding]:
    _unlinked(site, "target")  # depth means nothing where orphans cannot be judged
    need_logs(site)
    if not (homes := _homes(site)):
        raise Unchecked("the home page")
    graph = site.matrix(site.work_links["source"], site.work_links["target"])
    # The depth of a page that an excluded page links to is unknown, so it gets the benefit of the doubt.
    homes += site.works.filter("linked_aside")["work"].to_list()
    depths, parents, _ = csgraph.dijkstra(
        graph, indices=np.unique(homes), unweighted=True, min_only=True, return_predecessors=True
    )
    rank = pl.col("visitors").rank("min", descending=True)
    works = articles(site).with_columns(rank=rank, popular=rank <= max(POPULAR_SHARE * len(site.works), 1))
    works = works.with_columns(depth=depths[works["work"].to_numpy()]).filter(pl.col("depth").is_finite())
    # On a large site most pages are deep, and cannot all move up.
    deep = pl.col("depth") >= max(DEEP, np.median(depths[np.isfinite(depths)]) + 1)
    for work in works.filter("popular", deep, pl.col("visitors") >= POPULAR_VISITORS).iter_rows(named=True):
        parent = site.works.row(int(parents[work["work"]]), named=True)
        last = f", the last from {parent['url']}" if parent["offered"] else ""
        reason = (
            f"With {work['visitors']:,} visitors it is the site's number {work['rank']:,} page, "
            f"but it is {work['depth']:.0f} clicks from the home page{last}."
        )
        group = f"popular pages in {work['section']} are {DEEP} or more clicks from the home page"
        yield Finding(work["key"], [work["url"]], reason, work["visitors"], group)


def _unlinked(site: Site, end: str) -> pl.DataFrame:
    """The articles that are the `end` ("source" or "target") of no link."""
    if not site.whole:
        raise Unchecked("the whole site's pages")
    works = articles(site).filter(~pl.col("key").str.contains(_BY_DESIGN))
    aside = pl.col("linked_aside" if end == "target" else "links_aside")
    found = works.filter(~pl.col("work").is_in(site.work_links[end].implode()), ~aside)
    if site.work_links.is_empty() or len(found) > max(MOST_UNLINKED * len(works), 2):
        raise Unchecked("menus that are in the pages' HTML")
    if site.summary.get("referrers"):
        steps = site.work_views.filter(pl.col("source") != pl.col("page")).rename({"page": "target"})
        steps = steps.filter(pl.col(end).is_in(found["work"].implode()))
        used = steps.filter(pl.col("visitor").n_unique().over("source", "target") >= UNSEEN_LINK)
        found = found.filter(~pl.col("work").is_in(used[end].implode()))
    return found


def _homes(site: Site) -> list[int]:
    """The supplied works that are home pages, or that a home page redirects to."""
    redirected = site.pages["work"].gather(
        site.aliases.filter(pl.col("key").str.contains("^[^/]*/$"))["page"]
    )
    is_home = pl.col("work").is_in(redirected.implode()) | pl.Series(site.homes)
    return site.works.filter("supplied", is_home)["work"].to_list()
