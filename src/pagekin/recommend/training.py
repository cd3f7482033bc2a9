"""Fit the ranker by sampled softmax, predicting a site's latest clicks from its earlier ones."""

from dataclasses import replace

import numpy as np
import polars as pl

from pagekin._utils.arrays import Floats, Ints
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.ranking.network import Ranker
from pagekin.recommend.candidates import build_index
from pagekin.recommend.features import COLUMN, PRIOR, RECENT, NextPageIndex
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering

HELD_OUT = 0.25  # a judgement: the index that is trained on should be nearly the one that is saved
MIN_CLICKS = 100  # a judgement: about two for each feature
MAX_CLICKS = 20_000  # on Wikispeedia, four times as many changed the hit rate by under 0.005
NEGATIVES, L2 = 15, 20  # set while designing on Wikispeedia
BLOCK_CLICKS = 256  # their features fit in a core's cache
MASKED = -50.0  # a logit that the softmax ignores


def train_ranker(site: Site, content: Content, clustering: Clustering) -> Ranker:
    """A ranker fitted to clicks that its features have not counted, or the prior if they are too few."""
    prior, trails = Ranker.of(PRIOR), site.clickstream.trails
    late = pl.col("trail") >= (trails.filter("clicked")["trail"].quantile(1 - HELD_OUT) or 0)
    visits, answers = held_out_clicks(trails.filter(late), MAX_CLICKS)
    if worth_offering(site)[answers].sum() < MIN_CLICKS:
        return prior
    earlier = replace(site.clickstream, trails=trails.filter(~late))
    index = build_index(site, content, clustering, earlier, np.unique(visits))
    keys = visits[:, 0] * len(site.works) + answers
    retrieved = np.isin(keys, index.pairs)
    if retrieved.sum() < MIN_CLICKS:
        return prior
    visits = visits[retrieved]
    pairs, corrections = _with_negatives(index, visits, np.searchsorted(index.pairs, keys[retrieved]))
    examples = np.empty((*pairs.shape, len(PRIOR)), np.float32)
    for start in range(0, len(visits), BLOCK_CLICKS):
        block = slice(start, start + BLOCK_CLICKS)
        visit = np.repeat(np.arange(len(pairs[block])), 1 + NEGATIVES)
        examples[block].reshape(len(visit), -1)[:] = index.features(
            visits[block], visit, pairs[block].ravel()
        )

    def cross_entropy_gradient(scores: Floats, batch: Ints) -> Floats:
        logits = scores + corrections[batch]
        softmax = np.exp(logits - logits.max(axis=1, keepdims=True))
        softmax /= softmax.sum(axis=1, keepdims=True)
        softmax[:, 0] -= 1
        return softmax

    return prior.fitted(examples, cross_entropy_gradient, L2)


def held_out_clicks(trails: pl.DataFrame, most: int) -> tuple[Ints, Ints]:
    """A sample of up to `most` clicks, less those to a work just seen.

    Returns the works before each, of shape (clicks, RECENT) and latest first, and the work clicked.
    """
    work, trail = trails["work"].to_numpy().astype(np.int64), trails["trail"].to_numpy()
    clicks = np.flatnonzero(trails["clicked"].to_numpy())
    clicks = np.sort(np.random.default_rng(0).choice(clicks, min(most, len(clicks)), replace=False))
    before = clicks[:, None] - np.arange(1, RECENT + 1)
    same = (before >= 0) & (trail[np.maximum(before, 0)] == trail[clicks, None])
    visits = np.where(same, work[np.maximum(before, 0)], -1)
    new = (visits != work[clicks, None]).all(axis=1)
    return visits[new], work[clicks][new]


def _with_negatives(index: NextPageIndex, visits: Ints, clicked: Ints) -> tuple[Ints, Floats]:
    """Each clicked pair followed by its negatives, and their log-Q corrections (Bengio and Senécal, 2008).

    Negatives are drawn by systematic sampling, in proportion to the root of their transition probability.
    """
    weights = np.exp(index.pair_features[:, COLUMN["share"]].astype(np.float64) / 2)
    totals = np.append(0, np.cumsum(weights))
    low, high = totals[index.starts[visits[:, :1]]], totals[index.starts[visits[:, :1] + 1]]
    # The margins keep rounding from drawing a neighbouring work's candidate.
    draws = (np.arange(NEGATIVES) + np.random.default_rng(0).uniform(0.01, 0.99, low.shape)) / NEGATIVES
    negatives = np.searchsorted(totals, low + draws * (high - low)) - 1
    corrections = -np.log(NEGATIVES * weights[negatives] / (high - low))
    seen = (index.targets(negatives)[:, :, None] == visits[:, None, :]).any(axis=2)
    corrections[seen | (negatives == clicked[:, None])] = MASKED
    return np.column_stack([clicked, negatives]), np.pad(corrections, ((0, 0), (1, 0))).astype(np.float32)
