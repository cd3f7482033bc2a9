"""Pages that say the same thing. Editions, a series, and reference pages to one pattern are meant to."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from pagekin._utils.sparse import keep
from pagekin.advice.finding import Finding, articles, listed, need_text
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.urls.editions import resemblance

# Judgements, from reading the near-duplicates of Debian's manuals, a blog and Wikispeedia.
MIN_COSINE = 0.7  # of terms, from which two texts are compared word by word
MIN_JACCARD, MIN_JACCARD_UNDER_ONE_TITLE, MIN_JACCARD_IF_LINKED = 0.75, 0.6, 0.95  # of their shingles
MIN_BYTES = 150  # shorter pages are alike by chance
NAME_USES = 3  # a heading and a breadcrumb name a page twice; more is its text speaking of it
MAX_HEADING = 200  # characters of the first line, which is usually the heading
MAX_PAIRS = 20_000  # compared, the busiest first; bounds the time


def duplicates(site: Site, content: Content) -> Iterator[Finding]:
    """A finding for each connected set of near-duplicates (Broder, 1997), with its busiest page first."""
    need_text(site)
    # A page that stands for its editions has their visitors too. A mere copy is counted for itself.
    pooled = pl.col("visitors").filter(pl.col("edition").is_first_distinct()).sum().over("work")
    visitors = pl.when(pl.col("original") & (pl.col("edition") != "")).then(pooled).otherwise("visitors")
    pages = site.pages.with_row_index("page").filter("supplied")
    pages = pages.select("page", "key", "url", "title", "text", "section", visitors=visitors)
    pairs = _candidates(site, content)
    rows = pages.filter(pl.col("page").is_in(pl.concat([pairs["a"], pairs["b"]]).implode()))
    page = rows.rows_by_key("page", named=True, unique=True)

    sets = DisjointSet(page)
    unreached = _unreached(site, rows)
    least: dict[int, float] = {}
    for a, b, linked in pairs.iter_rows():
        if not sets.connected(a, b) and (jaccard := _duplication(page[a], page[b], linked=linked)):
            sets.merge(a, b)
            least[a] = min(jaccard, least.get(a, 1.0))
    for members in sets.subsets():
        if len(members) == 1 or members <= unreached:
            continue
        copies = sorted((page[number] for number in members), key=lambda row: (-row["visitors"], row["key"]))
        jaccard, urls = min(least.get(number, 1.0) for number in members), [row["url"] for row in copies]
        dice = min(2 * jaccard / (1 + jaccard), 0.99)
        shares = "has the same text as" if jaccard == 1 else f"shares {dice:.0%} of its wording with"
        yield Finding(
            min(row["key"] for row in copies),
            urls,
            f"It {shares} {listed(urls[1:])}.",
            sum(row["visitors"] for row in copies),
            f"pages in {listed(sorted({row['section'] for row in copies}))} each have a near-duplicate",
        )


def _unreached(site: Site, pages: pl.DataFrame) -> set[int]:
    """The pages with no link or visitor, on a site where most have one. They are reported as orphans."""
    reached = pl.int_range(pl.len()).is_in(site.links["target"].implode()) | (pl.col("visitors") > 0)
    is_reached = site.pages.select(reached).to_series()
    if 2 * is_reached.sum() < len(is_reached):
        return set()
    return set(pages["page"].filter(~is_reached.gather(pages["page"])))


def _duplication(first: dict[str, str], second: dict[str, str], *, linked: bool) -> float:
    """The Jaccard resemblance of two pages if they are duplicates, or else 0."""
    if first["text"] == second["text"]:
        return 1.0
    needed = MIN_JACCARD_UNDER_ONE_TITLE if first["title"] == second["title"] else MIN_JACCARD
    if linked:  # an author who points to an earlier draft means to keep both
        needed = MIN_JACCARD_IF_LINKED
    shorter, longer = sorted(len(page["text"]) for page in (first, second))
    if shorter < needed * longer or _has_own_subject(first, second) or _has_own_subject(second, first):
        return 0.0
    jaccard = resemblance(first["text"], second["text"])
    return jaccard if jaccard >= needed else 0.0


def _has_own_subject(page: dict[str, str], other: dict[str, str]) -> bool:
    """Whether its title or heading names what the other's do not: an identifier, or a word it keeps using."""
    own_name, other_name = (
        _words(one["title"] + " " + one["text"].partition("\n")[0][:MAX_HEADING]) for one in (page, other)
    )
    names = own_name.keys() - other_name.keys()
    if not names or any(re.search("[a-z][A-Z]|_", name) for name in names):
        return bool(names)
    own, others = _words(page["text"].lower()), _words(other["text"].lower())
    return any(own[name] - others[name] >= NAME_USES for name in map(str.lower, names))


@lru_cache(maxsize=256)  # a page is compared with several others in a row
def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def _candidates(site: Site, content: Content) -> pl.DataFrame:
    """Pages `a` and `b`, and whether one is `linked` from the other's text.

    They are copies within one edition of a work, or works that share their rare terms.
    """
    works = articles(site).filter(pl.col("text").str.len_bytes() >= MIN_BYTES)
    works = works.filter(~site.homes[works["work"].to_numpy()])  # a blog's repeats its list of posts
    pages = site.pages.with_row_index("page").filter(
        "supplied", "offered", ~pl.col("generated"), pl.col("work").is_in(works["work"].implode())
    )
    first = pl.col("page").first().over("work", "edition", pl.col("text").hash())
    copies = pages.filter(pl.len().over("work") > 1, pl.col("series") == "")
    copies = copies.select("work", "visitors", a=first, b="page").filter(pl.col("a") != pl.col("b"))
    copies = copies.filter(pl.col("a") == pl.col("a").first().over("work"))

    near = keep(content.term_neighbours, content.term_neighbours.data >= MIN_COSINE).tocoo()
    pairs = pl.DataFrame({"work": near.row, "other": near.col}).cast(pl.UInt32)
    ends = works.filter(pl.col("series") == "").select("work", "page", "visitors", "edition")
    pairs = pairs.join(ends, on="work").join(ends, left_on="other", right_on="work")
    pairs = pairs.filter(pl.col("edition") == pl.col("edition_right")).select(
        pl.col("visitors") + pl.col("visitors_right"), **_unordered("page", "page_right")
    )
    both = pl.concat([copies.drop("work"), pairs.unique()], how="vertical_relaxed")
    both = both.sort("visitors", "a", "b", descending=[True, False, False]).head(MAX_PAIRS)
    links = (
        site.links.lazy().filter(~pl.col("template")).select(**_unordered("source", "target"), linked=True)
    )
    both = both.join(links.unique().collect(), on=["a", "b"], how="left", maintain_order="left")
    return both.select("a", "b", pl.col("linked").fill_null(False))


def _unordered(*ends: str) -> dict[str, pl.Expr]:
    return {"a": pl.min_horizontal(ends), "b": pl.max_horizontal(ends)}
