"""Links that a site lacks, ranked by the visits they would help."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array
from pagekin._utils.progress import stage
from pagekin._utils.sparse import best_of_rows
from pagekin.advice.missing_links.link_features import COLUMN, Candidates, LinkEvidence
from pagekin.advice.missing_links.link_model import LinkModel, learn_links
from pagekin.advice.missing_links.mentions import find_mentions
from pagekin.advice.missing_links.page_names import names_of
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.site.edition_index import EditionIndex
from pagekin.site.model import Site
from pagekin.text import url_words

PER_PAGE = 5
MAX_SOURCES = 100_000  # the busiest pages; nobody gets to the links of the rest
BLOCK_SOURCES = 1_000
# A link is suggested if the site links this share of pairs like it. A page that is read gets longer shots.
MIN_CHANCE, MIN_CHANCE_IF_READ = 0.3, 0.1
# It is also suggested if so many visitors, and this share of the page's, got there by a longer way.
MIN_VISITORS, MIN_VISITOR_SHARE = 5, 0.15
DETOUR_WORTH = 0.5  # of a visitor who took the longer way; twice this where the text mentions the target


def missing_links(site: Site, content: Content, clustering: Clustering) -> pl.DataFrame:
    """`source`, `target`, `score`, `anchor` and `reason`: up to five a page, the best of the site first."""
    editable = site.works.filter("offered", ~pl.col("generated"))
    sources = np.sort(
        editable.sort("views", "work", descending=[True, False])["work"].head(MAX_SOURCES).to_numpy()
    )
    with stage("Finding missing links", len(sources)) as advance:
        mentions = find_mentions(site, sources)
        model = learn_links(site, content, clustering, mentions, sources)
        evidence = LinkEvidence(site, content, clustering, mentions, site.work_links, site.work_views)
        offers, blocks = EditionIndex.of(site), []
        for block in np.array_split(sources, 1 + len(sources) // BLOCK_SOURCES):
            blocks.append(_best(site, offers, model, evidence.candidates(block)))
            advance(len(block))
        return _described(site, pl.concat(blocks), mentions)


def _best(site: Site, offers: EditionIndex, model: LinkModel, found: Candidates) -> pl.DataFrame:
    """Each source's best candidates, with `source` and `target` as pages of one edition."""

    def count(name: str) -> Array:
        return np.expm1(found.features[:, COLUMN[name]]).round().astype(np.int64)

    reached, visitors = count("reached"), site.works["visitors"].to_numpy()[found.source]
    wanted = (reached >= MIN_VISITORS) & (reached >= MIN_VISITOR_SHARE * visitors)
    least = np.where(visitors >= MIN_VISITORS, MIN_CHANCE_IF_READ, MIN_CHANCE)
    usual = site.works["supplied"].to_numpy()[found.source] & (model.chance_of(found.features) >= least)
    mentioned = found.mention >= 0
    similar = count("alike") > 0
    rows = np.flatnonzero(wanted | (usual & (mentioned | similar)))
    source = site.works["page"].to_numpy()[found.source[rows]].astype(np.int64)
    target = offers.beside(found.target[rows].astype(np.int64), source)
    rows, source, target = rows[target >= 0], source[target >= 0], target[target >= 0]
    # Hiding links cannot show what a detour is worth, as nobody took one. Each counts as far as it is
    # typical of the page: on a busy one, a few visitors wander anywhere.
    detours = DETOUR_WORTH * (1 + mentioned) * reached * reached / np.maximum(visitors, MIN_VISITORS)
    score = (model.worth_of(found.features[rows]) + detours[rows]).astype(np.float32)
    best = best_of_rows(source, score, PER_PAGE)
    facts = {"mention": found.mention, "reached": reached, "visitors": visitors, "similar": similar}
    facts["back"] = count("link back") > 0
    chosen = {name: values[rows[best]] for name, values in facts.items()}
    return pl.DataFrame({"source": source[best], "target": target[best], "score": score[best], **chosen})


def _described(site: Site, links: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    said = mentions.select("words", "count", mention=pl.int_range(pl.len()))
    titles = names_of(site).rename({"target": "work"})
    links = (
        links.with_columns(site.pages["work", "title", "key", "supplied"][links["target"]])
        .join(said, on="mention", how="left")
        .join(titles, on="work", how="left")
    )

    times = pl.when(pl.col("count") > 1).then(pl.format(" {} times", "count")).otherwise(pl.lit(""))
    evidence = [
        pl.when(pl.col("reached") > 1).then(
            pl.format("{} visitors got from this page to the target by a longer way", "reached")
        ),
        pl.format('This page mentions "{}"{}', "words", times),
        pl.when("back").then(pl.lit("The target links here")),
        pl.when("similar").then(pl.lit("They are on a similar subject")),
        pl.when(pl.col("visitors") > 1).then(pl.format("This page had {} visitors", "visitors")),
        pl.when(~site.pages["supplied"].gather(links["source"])).then(
            pl.lit("Its links were not supplied, so it may have this one where nobody notices it")
        ),
    ]
    last_words = url_words(pl.col("key").str.extract("(/[^/]*)$")).replace("", None)
    return links.select(
        source=site.pages["url"].gather(links["source"]),
        target=site.pages["url"].gather(links["target"]),
        score=pl.col("score").cast(pl.Float64).round_sig_figs(3),
        anchor=pl.coalesce("words", pl.when(~pl.col("supplied")).then(last_words), "name", "title"),
        reason=pl.concat_str(evidence, separator=". ", ignore_nulls=True) + ".",
    ).sort("score", "source", "target", descending=[True, False, False])
