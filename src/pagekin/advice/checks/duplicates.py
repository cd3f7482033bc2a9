"""Pages that say the same thing. Versions, translations and mobile twins are meant to."""

from collections.abc import Iterator

import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from pagekin.advice.finding import Finding, articles, listed, need_text
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.urls.editions import resemblance

NEAR = 0.7  # the cosine from which two texts are compared word by word
# The resemblance from which two pages are near-duplicates. Reference pages that were written to one
# pattern come close, but their titles differ.
ALIKE, ALIKE_UNDER_ONE_TITLE = 0.75, 0.6
SHORTEST = 150  # characters
MOST_COMPARED = 20_000  # pairs, the busiest first


def duplicates(site: Site, content: Content) -> Iterator[Finding]:
    need_text(site)
    works = articles(site).filter(pl.col("text").str.len_bytes() >= SHORTEST)
    works = works.filter(~site.homes[works["work"].to_numpy()])  # a blog's repeats its list of posts
    # A page that stands for its editions has their visitors too. A mere copy is counted for itself.
    pooled = pl.col("visitors").filter(pl.col("edition").is_first_distinct()).sum().over("work")
    visitors = pl.when(pl.col("original") & (pl.col("edition") != "")).then(pooled).otherwise("visitors")
    pages = site.pages.select("key", "url", "title", "text", "section", visitors=visitors)
    sets = DisjointSet()
    least: dict[int, float] = {}
    for a, b in _candidates(site, content, works).iter_rows():
        joined = a in sets and b in sets and sets.connected(a, b)
        needed = ALIKE_UNDER_ONE_TITLE if pages["title"][a] == pages["title"][b] else ALIKE
        if not joined and (alike := resemblance(pages["text"][a], pages["text"][b])) >= needed:
            sets.add(a)
            sets.add(b)
            sets.merge(a, b)
            least[a] = min(alike, least.get(a, 1.0))
    for members in sets.subsets():
        rows = sorted(
            (pages.row(page, named=True) for page in members), key=lambda r: (-r["visitors"], r["key"])
        )
        alike, urls = min(least.get(page, 1.0) for page in members), [row["url"] for row in rows]
        shares = (
            "has the same text as"
            if alike == 1
            else f"shares {min(2 * alike / (1 + alike), 0.99):.0%} of its wording with"
        )
        sections = listed(sorted({row["section"] for row in rows}))
        yield Finding(
            min(row["key"] for row in rows),
            urls,
            f"It {shares} {listed(urls[1:])}.",
            sum(row["visitors"] for row in rows),
            f"pages in {sections} each have a near-duplicate",
        )


def _candidates(site: Site, content: Content, works: pl.DataFrame) -> pl.DataFrame:
    """Pairs of pages: copies within one edition of a work, and works that share their rare terms."""
    pages = site.pages.with_row_index("page").filter(
        "supplied", "offered", ~pl.col("generated"), pl.col("work").is_in(works["work"].implode())
    )
    first = pl.col("page").first().over("work", "edition", pl.col("text").hash())
    copies = pages.select("work", "visitors", a=first, b="page").filter(pl.col("a") != pl.col("b"))
    copies = copies.filter(pl.col("a") == pl.col("a").first().over("work"))

    near = content.term_neighbours.tocoo()
    close = near.data >= NEAR
    pairs = pl.DataFrame({"work": near.row[close], "other": near.col[close]}).cast(pl.UInt32)
    ends = works.select(pl.col("work").cast(pl.UInt32), "page", "visitors", "edition")
    pairs = pairs.join(ends, on="work").join(ends, left_on="other", right_on="work")
    pairs = pairs.filter(pl.col("edition") == pl.col("edition_right")).select(
        visitors=pl.col("visitors") + pl.col("visitors_right"),
        a=pl.min_horizontal("page", "page_right"),
        b=pl.max_horizontal("page", "page_right"),
    )
    both = pl.concat([copies.drop("work"), pairs.unique()], how="vertical_relaxed")
    return (
        both.sort("visitors", "a", "b", descending=[True, False, False]).head(MOST_COMPARED).select("a", "b")
    )
