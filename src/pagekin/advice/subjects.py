"""Where a site's sections and its topics disagree: misfiled pages, scattered topics, pages on no one topic."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pagekin.advice.finding import Finding, Unchecked, articles, listed, need_text
from pagekin.cluster.clustering import Clustering
from pagekin.cluster.content import Content
from pagekin.cluster.matrices import one_hot, row_max, shares, strongest, top_per_row
from pagekin.site import Site

HOME_SHARE = 0.6  # of a topic's pages, for a section to be its home
FEWEST_AT_HOME = 3
TOPICAL = 0.7  # of a section's pages are at home in it, if it is arranged by topic and not by date or genre
STRAYS = 0.15  # a topic with more of a section than this belongs there too
SURE = 0.6  # membership
NEAREST, NEAREST_AT_HOME = 5, 0.8

FEWEST_SCATTERED, FEWEST_SECTIONS = 6, 3
GATHERED = 0.6  # of a topic's pages are linked from one page, which then serves as its index

TELLING = 0.6  # of a word's use is in one topic
FEWEST_USES = 3
FOCUSED, UNFOCUSED, A_PART = 0.7, 0.4, 0.12  # shares of a page's telling words
FEWEST_TELLING = 8
HUB_LINKS = 8  # a page that leads to this many others is meant to span topics


def misfiled(site: Site, content: Content, clustering: Clustering) -> Iterator[Finding]:
    works = _filed(site, clustering)
    cluster, section = pl.col("cluster"), pl.col("section")
    strays = works.filter(
        section != pl.col("home"),
        pl.col("topical"),
        pl.len().over("cluster", "section") <= (STRAYS * pl.len().over("section")).ceil(),
        pl.col("membership") >= SURE,
        ~pl.col("front"),
    )
    nearest = top_per_row(content.neighbours[strays["work"].to_numpy()], NEAREST).tocoo()
    sections = site.works["section"]
    agree = sections.gather(nearest.col) == strays["home"].gather(nearest.row)
    strays = strays.with_columns(
        agree=np.bincount(nearest.row, agree.to_numpy(), len(strays)),
        nearest=np.bincount(nearest.row, minlength=len(strays)),
    )
    at_home = pl.min_horizontal(NEAREST_AT_HOME * NEAREST, "at_home")
    for work in strays.filter(pl.col("agree") >= at_home, cluster >= 0).iter_rows(named=True):
        reason = (
            f'It is in {work["section"]}, but belongs to the topic "{clustering.labels[work["cluster"]]}", which has '
            f"{work['at_home']:,} of its {work['size']:,} pages in {work['home']}. "
            f"So are {work['agree']:.0f} of the {work['nearest']} pages most like it."
        )
        group = f"pages in {work['section']} belong to topics that live in {work['home']}"
        yield Finding(work["key"], [work["url"]], reason, work["visitors"], group)


def scattered(site: Site, clustering: Clustering) -> Iterator[Finding]:
    works = _filed(site, clustering)
    if works["home"].is_not_null().sum() < len(works) / 2:
        return  # the site is not arranged by topic at all
    homeless = works.filter(pl.col("home").is_null(), pl.col("membership") >= SURE, ~pl.col("front"))
    links = site.work_links.filter(~pl.col("template"))
    seen = set()
    for (cluster,), members in homeless.sort("cluster", "key").group_by("cluster", maintain_order=True):
        counts = members["section"].value_counts().sort("count", "section", descending=[True, False])
        parts = counts.filter(pl.col("count") >= max(2, A_PART * len(members)))
        if (
            len(members) < FEWEST_SCATTERED
            or len(parts) < FEWEST_SECTIONS
            or 2 * counts["count"][0] > len(members)
        ):
            continue
        hubs = links.filter(pl.col("target").is_in(members["work"].implode())).group_by("source").len()
        hubs = hubs.join(links.group_by("source").len("all"), on="source")
        if len(hubs.filter(pl.col("len") >= GATHERED * len(members), 2 * pl.col("len") >= pl.col("all"))):
            continue
        label, subject = clustering.labels[cluster], " ".join(sorted(parts["section"]))
        where = listed(f"{section} ({count:,})" for section, count in counts.iter_rows())
        yield Finding(
            f"{subject} {label}" if subject in seen else subject,
            members.sort("visitors", descending=True, maintain_order=True)["url"].to_list(),
            f'The {len(members):,} pages on "{label}" are spread over {where}, and no page links to most of them.',
            int(members["visitors"].sum()),
        )
        seen.add(subject)


def unfocused(site: Site, content: Content, clustering: Clustering) -> Iterator[Finding]:
    """A page's words each point to a topic. Most pages' point one way; these point three ways or more."""
    need_text(site)
    works = _placed(site, clustering)
    if works["cluster"].n_unique() < FEWEST_SECTIONS:
        return
    terms, members = content.terms[works["work"].to_numpy()], one_hot(works["cluster"].to_numpy())
    present = terms.sign()
    use = shares((shares(members.T.tocsr()) @ present).T.tocsr())
    is_telling = (row_max(use) >= TELLING) & (present.sum(axis=0) >= FEWEST_USES)
    telling = one_hot(np.where(is_telling, strongest(use), -1), members.shape[1])
    pull = shares((present @ telling).tocsr())
    top = row_max(pull)
    if np.median(top) < FOCUSED:
        return  # the topics overlap too much to fault any page
    links = site.work_links.filter(~pl.col("template"))["source"].to_numpy()
    is_hub = np.bincount(links, minlength=len(site.works))[works["work"].to_numpy()] >= HUB_LINKS
    enough = present @ is_telling.astype(np.float32) >= FEWEST_TELLING
    for row in np.flatnonzero((top < UNFOCUSED) & enough & ~is_hub & ~works["front"].to_numpy()):
        parts = pull[[row]].toarray()[0]
        topics = [topic for topic in np.argsort(-parts, kind="stable") if parts[topic] >= A_PART]
        if len(topics) >= FEWEST_SECTIONS:
            work = works.row(int(row), named=True)
            split = listed(f'"{clustering.labels[topic]}" ({parts[topic]:.0%})' for topic in topics)
            group = f"pages in {work['section']} each mix several of the site's topics"
            yield Finding(
                work["key"], [work["url"]], f"Its words are split between {split}.", work["visitors"], group
            )


def _placed(site: Site, clustering: Clustering) -> pl.DataFrame:
    """Articles that have a `cluster`, with their `membership`, and whether they are a folder's `front` page."""
    works = articles(site).drop("text")
    rows = works["work"].to_numpy()
    folders = site.pages["key"].str.extract("^(.*)/").drop_nulls().unique().implode()
    return works.with_columns(
        cluster=clustering.cluster[rows],
        membership=row_max(clustering.memberships)[rows],
        front=pl.col("key").str.strip_chars_end("/").is_in(folders),
    ).filter(pl.col("cluster") >= 0)


def _filed(site: Site, clustering: Clustering) -> pl.DataFrame:
    """`_placed` in sections, with the `home` section of each one's topic, and whether its own is `topical`."""
    need_text(site)
    works = _placed(site, clustering)
    # Pages at the root are there for being important, whatever they are about.
    top = works["section"].str.count_matches("/").min()
    works = works.filter((pl.col("section").str.count_matches("/") > 1) | (top != 1))
    if works["section"].n_unique() < 2:
        raise Unchecked("URLs that divide the site into sections")
    works = works.with_columns(size=pl.len().over("cluster"), here=pl.len().over("cluster", "section"))
    is_home = (pl.col("here") >= HOME_SHARE * pl.col("size")) & (pl.col("here") >= FEWEST_AT_HOME)
    works = works.with_columns(
        home=pl.col("section").filter(is_home).first().over("cluster"),
        at_home=pl.col("here").max().over("cluster"),
    )
    settled = (
        (pl.col("home") == pl.col("section")).mean().over("section")
    )  # of the pages whose topic has a home
    return works.with_columns(topical=(settled >= TOPICAL).fill_null(False))
