"""Which mentions should become links, and what each would be worth."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import entries
from pagekin.advice.missing_links.candidates import MIN_WITNESSES_OF_WORD, Candidates
from pagekin.advice.missing_links.link_features import mention_features, pair_features
from pagekin.advice.missing_links.link_model import expected_clicks, link_probabilities
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.pages.kinds import SERIES
from pagekin.site.model import Site

# All are judgements, from reading the suggestions for Debian's manuals and two blogs.
# The share of mentions like it that the site must link. Less will do as the words' sense is less in doubt.
MIN_PROBABILITY, MIN_PROBABILITY_IF_TITLE, MIN_PROBABILITY_IF_ATTESTED = 0.5, 0.3, 0.15
CLICKS_WORTH_A_LOOK = 1  # a link that is expected to get them is held to the lowest bar too
MIN_COSINE_OF_WORD = 0.35  # between the pages, for one lower-case word to mean the target
MIN_STEPS = 100  # distinct steps in the log; fewer say nothing of which links get clicked
# Without clicks to go by: release notes are seldom edited again, a single word is the likeliest to have
# another sense, and one page should not fill the list.
SERIES_DISCOUNT, WORD_DISCOUNT, REPEAT_DISCOUNT = 0.5, 0.7, 0.95


def scored_mentions(
    site: Site, content: Content, clustering: Clustering, possible: Candidates, present: csr_array
) -> pl.DataFrame:
    """The `possible` mentions that are not `present`, with `likely`, `worth` and `links_back`."""
    candidates, links = possible.mentions, possible.links
    features = mention_features(candidates) | pair_features(site, content, clustering, candidates, links)
    probability = link_probabilities(features, candidates["linked"])
    absent = np.flatnonzero(entries(present, *candidates["source", "target"].to_numpy().T) == 0)
    found = candidates[absent].with_columns(
        probability=probability[absent],
        cosine=features["text"][absent],
        links_back=features["link back"][absent] > 0,
    )
    if site.clickstream.steps.nnz < MIN_STEPS or not len(absent):
        return _with_judged_worth(
            site, found.with_columns(likely=_is_likely(pl.lit(False))), len(possible.sources)
        )
    features["log probability"] = np.log(probability + np.finfo(np.float32).eps)
    found = found.with_columns(worth=expected_clicks(site, candidates, features, absent, links))
    return found.with_columns(likely=_is_likely(pl.col("worth") >= CLICKS_WORTH_A_LOOK))


def _is_likely(worth_a_look: pl.Expr) -> pl.Expr:
    alone = ~pl.col("in_name")
    least = (
        pl.when((pl.col("attested") & alone) | worth_a_look)
        .then(MIN_PROBABILITY_IF_ATTESTED)
        .when(pl.col("is_title") | pl.col("is_plural"), alone)
        .then(MIN_PROBABILITY_IF_TITLE)
        .otherwise(MIN_PROBABILITY)
    )
    # `random` is as often a parameter as the module, however many pages link it.
    small_word = pl.col("one_word") & pl.col("words").str.contains(r"^\P{Lu}*$")
    homonym = small_word & (pl.col("in_code") | (pl.col("witnesses") < MIN_WITNESSES_OF_WORD))
    return (pl.col("probability") >= least) & (~homonym | (pl.col("cosine") >= MIN_COSINE_OF_WORD))


def _with_judged_worth(site: Site, found: pl.DataFrame, sources: int) -> pl.DataFrame:
    """Worth for a site whose log cannot teach it: the probability, discounted."""
    source = site.works["kind", "visitors"][found["source"]]
    rarity = 1 - (pl.col("pages") - 1) / max(sources, 1)  # words on every page name the site's own subject
    worth = (
        pl.col("probability")
        * rarity
        * (source["visitors"] + 1).sqrt()
        * pl.when("one_word").then(WORD_DISCOUNT).otherwise(1)
        * pl.when(source["kind"] == SERIES).then(SERIES_DISCOUNT).otherwise(1)
    )
    ranked = found.with_columns(worth=worth).sort(~pl.col("likely"), -pl.col("worth"), "source", "target")
    repeats = pl.int_range(pl.len()).over("source") + pl.int_range(pl.len()).over("target")
    return ranked.with_columns(pl.col("worth") * REPEAT_DISCOUNT**repeats)
