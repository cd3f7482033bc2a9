"""Learn how to weigh the evidence, by predicting a site's latest visits from its earlier ones."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Floats, Ints
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.ranking.network import Ranker
from pagekin.recommend.candidates import gather
from pagekin.recommend.features import COLUMN, PRIOR, RECENT, Evidence
from pagekin.site.model import Site

HELD_OUT = 0.25
MIN_CLICKS = 100  # fewer teach nothing
MAX_CLICKS = 20_000  # more add nothing
RIVALS = 15  # candidates drawn to compete with each real click
BLOCK_CLICKS = 256  # their features fit in a core's cache
BELIEF = 20  # clicks' worth of trust in the prior weights
IMPOSSIBLE = -50.0


def learn_ranker(site: Site, content: Content, clustering: Clustering, trails: pl.DataFrame) -> Ranker:
    """A ranker fitted to clicks that its evidence has not seen, or the prior one if they are too few."""
    prior = Ranker.of(PRIOR)
    cut = trails.filter("clicked")["trail"].quantile(1 - HELD_OUT) or 0
    visits, answers = questions(trails.filter(pl.col("trail") >= cut), MAX_CLICKS)
    if len(answers) < MIN_CLICKS:
        return prior
    evidence = gather(site, content, clustering, trails.filter(pl.col("trail") < cut), np.unique(visits))
    keys = visits[:, 0] * len(site.works) + answers
    offered = np.isin(keys, evidence.pairs)
    if offered.sum() < MIN_CLICKS:
        return prior
    visits = visits[offered]
    pairs, offsets = _contests(evidence, visits, np.searchsorted(evidence.pairs, keys[offered]))
    examples = np.empty((*pairs.shape, len(PRIOR)), np.float32)
    for start in range(0, len(visits), BLOCK_CLICKS):
        block = slice(start, start + BLOCK_CLICKS)
        visit = np.repeat(np.arange(len(pairs[block])), 1 + RIVALS)
        examples[block].reshape(len(visit), -1)[:] = evidence.features(
            visits[block], visit, pairs[block].ravel()
        )

    def slope(scores: Floats, chosen: Ints) -> Floats:
        scores = scores + offsets[chosen]
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        chances[:, 0] -= 1
        return chances

    return prior.fitted(examples, slope, BELIEF)


def questions(trails: pl.DataFrame, most: int) -> tuple[Ints, Ints]:
    """Up to `most` clicks to a work not seen just before: the recent works (latest first), and that work."""
    work, trail = trails["work"].to_numpy().astype(np.int64), trails["trail"].to_numpy()
    clicks = np.flatnonzero(trails["clicked"].to_numpy())
    clicks = np.sort(np.random.default_rng(0).choice(clicks, min(most, len(clicks)), replace=False))
    before = clicks[:, None] - np.arange(1, RECENT + 1)
    same = (before >= 0) & (trail[np.maximum(before, 0)] == trail[clicks, None])
    visits = np.where(same, work[np.maximum(before, 0)], -1)
    new = (visits != work[clicks, None]).all(axis=1)
    return visits[new], work[clicks][new]


def _contests(evidence: Evidence, visits: Ints, clicked: Ints) -> tuple[Ints, Floats]:
    """Each clicked pair followed by its rivals, and what to add to their scores to undo the sampling.

    Likely rivals teach more, so they are drawn more often.
    """
    weights = np.exp(evidence.of_pair[:, COLUMN["share"]].astype(np.float64) / 2)
    totals = np.append(0, np.cumsum(weights))
    low, high = totals[evidence.starts[visits[:, :1]]], totals[evidence.starts[visits[:, :1] + 1]]
    draws = (np.arange(RIVALS) + np.random.default_rng(0).uniform(0.01, 0.99, low.shape)) / RIVALS
    rivals = np.searchsorted(totals, low + draws * (high - low)) - 1
    offsets = -np.log(RIVALS * weights[rivals] / (high - low))
    seen = (evidence.targets(rivals)[:, :, None] == visits[:, None, :]).any(axis=2)
    offsets[seen | (rivals == clicked[:, None])] = IMPOSSIBLE
    return np.column_stack([clicked, rivals]), np.pad(offsets, ((0, 0), (1, 0))).astype(np.float32)


held_out_clicks = questions
