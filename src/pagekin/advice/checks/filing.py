"""Where a site's sections and its topics disagree: misfiled pages and scattered topics."""

from collections.abc import Iterator

import polars as pl

from pagekin._utils.sparse import row_max, top_per_row
from pagekin.advice.finding import Finding, Unchecked, articles, listed, need_text
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.site.model import Site

# Judgements, from reading the findings for Debian's manuals and a blog, and planting faults in them.
HOME_SHARE, MIN_AT_HOME = 0.6, 3  # of a topic's pages, for a section to be its home
TOPICAL = 0.7  # of a section's pages are at home in it, if it is arranged by topic and not by date or genre
STRAY_SHARE = 0.15  # a topic with more of a section than this belongs there too
MIN_MEMBERSHIP = 0.6
NEAREST, NEAREST_AT_HOME = 5, 4  # neighbours in text, and how many must be in the topic's home

MIN_SCATTERED, MIN_SECTIONS = 6, 3
PART_SHARE = 0.12  # of a topic's pages, for a section to count as holding a part of it
MINGLED = 0.8  # of the neighbours that chance would put in other sections
GATHERED = 0.6  # of a topic's pages are linked with one page, which then joins them


def misfiled(site: Site, content: Content, clustering: Clustering) -> Iterator[Finding]:
    """Pages whose topic, and nearest neighbours, live in another section than their own."""
    works = _filed(site, clustering)
    strays = works.filter(
        pl.col("section") != pl.col("home"),
        pl.col("topical"),
        pl.col("here") <= (STRAY_SHARE * pl.len().over("section")).ceil(),
        pl.col("membership") >= MIN_MEMBERSHIP,
        ~pl.col("front"),
    )
    nearest = _nearest(content, strays).join(works.select("section", other="work"), on="other", how="left")
    nearest = nearest.join(strays.select("work", "home"), on="work")
    votes = nearest.group_by("work").agg(nearest=pl.len(), agree=(pl.col("section") == pl.col("home")).sum())
    # A page that most of its topic's section links to is found from there already.
    at_home = works.filter(pl.col("section") == pl.col("home")).select("cluster", source="work")
    linked = site.work_links.join(at_home, on="source").group_by("cluster", work="target").len("linked")
    # One that its neighbours cite, or that cites them, belongs with them for a reason that words do not show.
    ties = _ties(site, works.filter(~pl.col("front"))).filter(pl.col("section") == pl.col("section_right"))
    strays = strays.join(ties.filter(pl.len().over("work") > 1), on="work", how="anti")
    strays = strays.join(votes, on="work").join(linked, on=["cluster", "work"], how="left")
    for work in strays.filter(
        pl.col("agree") >= pl.min_horizontal(NEAREST_AT_HOME, "at_home"),
        pl.col("linked").fill_null(0) < GATHERED * pl.col("at_home"),
    ).iter_rows(named=True):
        reason = (
            f'It is in {work["section"]}, but its topic, "{clustering.labels[work["cluster"]]}", lives in '
            f"{work['home']}: {work['at_home']:,} of the topic's {work['size']:,} pages are there, "
            f"and {work['agree']} of the {work['nearest']} that read most like this one."
        )
        group = f"pages in {work['section']} belong to topics that live in {work['home']}"
        yield Finding(work["key"], [work["url"]], reason, work["visitors"], group)


def scattered(site: Site, content: Content, clustering: Clustering) -> Iterator[Finding]:
    """Topics that are spread over several sections, with no page or links that gather them."""
    works = _filed(site, clustering)
    homeless = works.filter(
        pl.col("home").is_null(), pl.col("membership") >= MIN_MEMBERSHIP, ~pl.col("front")
    )
    links = site.work_links.filter(~pl.col("template")).select(
        "source", "target", all=pl.len().over("source")
    )
    links = links.join(homeless.select("cluster", "size", target="work"), on="target")
    some = pl.len().over("source", "cluster")
    indexed = links.filter(some >= GATHERED * pl.col("size"), 2 * some >= pl.col("all"))["cluster"]
    homeless = homeless.filter(~pl.col("cluster").is_in(indexed.implode())).sort("cluster", "key")
    seen = set()
    for (cluster,), members in homeless.group_by("cluster", maintain_order=True):
        counts = members["section"].value_counts().sort("count", "section", descending=[True, False])
        parts = counts.filter(pl.col("count") >= max(2, PART_SHARE * len(members)))
        spread = len(parts) >= MIN_SECTIONS and 2 * counts["count"][0] <= len(members)
        if len(members) < MIN_SCATTERED or not spread or not _mingled(content, members):
            continue
        label, subject = clustering.labels[cluster], " ".join(sorted(parts["section"]))
        where = listed(f"{section} ({count:,})" for section, count in counts.iter_rows())
        yield Finding(
            f"{subject} {label}" if subject in seen else subject,
            members.sort("visitors", descending=True, maintain_order=True)["url"].to_list(),
            f'{len(members):,} pages on "{label}" are spread over {where}, and no page lists them.',
            int(members["visitors"].sum()),
        )
        seen.add(subject)


def _ties(site: Site, works: pl.DataFrame) -> pl.DataFrame:
    """Pairs of `works` with a link in the text either way: each end's `work` and `section`."""
    links = site.work_links.filter(~pl.col("template"))
    pairs = pl.concat(
        [links.select(work="source", other="target"), links.select(work="target", other="source")]
    )
    ends = works.select("work", "section")
    return pairs.unique().join(ends, on="work").join(ends, left_on="other", right_on="work")


def _mingled(content: Content, members: pl.DataFrame) -> bool:
    """Whether a cluster is one subject, and not a few small ones that each keep to their own section."""
    ends = members.select("work", "section", chance=1 - (pl.len().over("section") - 1) / (pl.len() - 1))
    pairs = _nearest(content, members).join(ends, on="work").join(ends, left_on="other", right_on="work")
    across = (pairs["section"] != pairs["section_right"]).sum()
    return len(pairs) >= len(members) and across >= MINGLED * float(pairs["chance"].sum())


def _nearest(content: Content, works: pl.DataFrame) -> pl.DataFrame:
    """Each `work`, with each `other` of those that read most like it."""
    nearest = top_per_row(content.neighbours[works["work"].to_numpy()], NEAREST).tocoo()
    other = pl.Series(nearest.col, dtype=works["work"].dtype)
    return pl.DataFrame({"work": works["work"].gather(nearest.row), "other": other})


def placed(site: Site, clustering: Clustering) -> pl.DataFrame:
    """Articles that have a `cluster`, with `membership` and `front` (it is a folder's front page).

    A series, such as release notes, is left out: it is filed by date, and is about whatever happened.
    """
    works = articles(site).filter(pl.col("series") == "").drop("text")
    rows = works["work"].to_numpy()
    folders = site.pages.filter("supplied")["key"].str.extract("^(.*)/").drop_nulls().unique().implode()
    return works.with_columns(
        cluster=clustering.cluster[rows],
        membership=row_max(clustering.memberships)[rows],
        front=pl.col("key").str.strip_chars_end("/").is_in(folders),
    ).filter(pl.col("cluster") >= 0)


def _filed(site: Site, clustering: Clustering) -> pl.DataFrame:
    """`placed` works, with the `home` section of each one's topic, and whether its own is `topical`.

    There are none on a site that is arranged by something else than topic, such as guides and reference.
    """
    need_text(site)
    works, section = placed(site, clustering), pl.col("section")
    if not clustering.labels:
        raise Unchecked("clusters of pages")
    # Pages at the root are there for being important, whatever they are about.
    works = works.filter(section.str.count_matches("/") > 1)
    if works["section"].n_unique() < 2:
        raise Unchecked("URLs that divide the site into sections")
    works = works.with_columns(size=pl.len().over("cluster"), here=pl.len().over("cluster", "section"))
    is_home = (pl.col("here") >= HOME_SHARE * pl.col("size")) & (pl.col("here") >= MIN_AT_HOME)
    works = works.with_columns(
        home=section.filter(is_home).first().over("cluster"), at_home=pl.col("here").max().over("cluster")
    )
    if works["home"].count() < TOPICAL * len(works):
        works = works.clear()
    settled = (pl.col("home") == section).mean().over("section")  # of the pages whose topic has a home
    return works.with_columns(topical=(settled >= TOPICAL).fill_null(False))
