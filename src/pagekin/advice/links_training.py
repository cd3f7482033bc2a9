"""Learn which links a site would have, and which get clicked, by hiding some of its own."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin.advice.links_evidence import PRIORS, LinkEvidence
from pagekin.cluster.clustering import Clustering
from pagekin.cluster.content import Content
from pagekin.recommend.features import Array
from pagekin.recommend.ranker import Floats, Ints, Ranker
from pagekin.site import Site

HIDE_ONE_IN = 6
MIN_HIDDEN = 100  # fewer teach nothing
MAX_SOURCES = 5_000
MAX_OTHERS = 50_000  # candidates that are not hidden links, drawn to stand for all of them
# A link is worth its clicks to this power, which stops a few busy ones from deciding everything,
# plus a little for being a link at all, which is all there is to learn from without a log.
CLICK_POWER, UNCLICKED_WORTH = 0.7, 0.1
COMMITTEE = 3  # rankers whose mean score is steadier than one's
PRIOR_WORTH, PRIOR_ODDS = -6.0, -6.0  # the constants that go with `PRIORS`


@dataclass(frozen=True)
class LinkModel:
    """Rankers of the log of a link's `worth`, and of the log `odds` that the site would have it."""

    worth: tuple[Ranker, ...]
    odds: Ranker

    def worth_of(self, features: Floats) -> Floats:
        logs = np.mean([ranker.score(features) for ranker in self.worth], axis=0)
        return (HIDE_ONE_IN - 1) * np.exp(np.minimum(logs + PRIOR_WORTH, 20))

    def chance_of(self, features: Floats) -> Floats:
        return _sigmoid(self.odds.score(features) + PRIOR_ODDS)


def learn_links(
    site: Site, content: Content, clustering: Clustering, mentions: pl.DataFrame, sources: Array
) -> LinkModel:
    """A model fitted to the links of some of `sources`, or the prior one if those links are too few."""
    worth, odds = (Ranker.of(list(weights)) for weights in zip(*PRIORS.values(), strict=True))
    random = np.random.default_rng(0)
    drawn = pl.lit(pl.Series(random.integers(HIDE_ONE_IN, size=len(site.work_links)) == 0))
    links = site.work_links.select("source", "target", "template").with_columns(
        hidden=drawn & ~pl.col("template")
    )
    hidden = links.filter("hidden")
    if len(hidden) < MIN_HIDDEN:
        return LinkModel((worth,), odds)
    views, clicks = _without(site, hidden)
    evidence = LinkEvidence(site, content, clustering, mentions, links.filter(~pl.col("hidden")), views)
    sources = sources[site.works["supplied"].to_numpy()[sources]]
    busy = np.sqrt(site.works["views"].to_numpy()[sources] + 1)
    found = evidence.candidates(np.sort(sources[np.argsort(random.exponential(1 / busy))[:MAX_SOURCES]]))
    keys = found.source.astype(np.int64) * len(site.works) + found.target
    is_link = np.isin(
        keys, hidden["source"].cast(pl.Int64).to_numpy() * len(site.works) + hidden["target"].to_numpy()
    )
    if is_link.sum() < MIN_HIDDEN:
        return LinkModel((worth,), odds)

    # Likely candidates teach more, so they are drawn more often and weighed less.
    promise = np.exp(0.5 * worth.score(found.features))
    rate = np.minimum(1, promise * (MAX_OTHERS / promise.sum()))
    counts = site.matrix(clicks["source"], clicks["page"])[found.source, found.target]
    value = (counts**CLICK_POWER + UNCLICKED_WORTH * is_link).astype(np.float32)

    def fit_worth(seed: int) -> Ranker:
        rows = np.flatnonzero(is_link | (random.random(len(rate)) < rate))
        values, weights = value[rows, None], np.where(is_link, 1, 1 / rate)[rows, None]

        def slope(scores: Floats, chosen: Ints) -> Floats:
            # Poisson regression's slope, damped where it expects much.
            expected = np.exp(np.minimum(scores + PRIOR_WORTH, 10))
            return weights[chosen] * (expected - values[chosen]) / (1 + 0.3 * expected)

        return worth.fitted(found.features[rows][:, None], slope, seed)

    rows = np.flatnonzero(is_link | (random.random(len(rate)) < rate))
    labels = is_link[rows, None].astype(np.float32)
    # Only one link in `HIDE_ONE_IN` was hidden, and only `rate` of the other candidates drawn.
    offsets = (PRIOR_ODDS - np.log(rate[rows, None] * (HIDE_ONE_IN - 1))).astype(np.float32)
    odds = odds.fitted(
        found.features[rows][:, None], lambda scores, at: _sigmoid(scores + offsets[at]) - labels[at]
    )
    return LinkModel(tuple(map(fit_worth, range(COMMITTEE))), odds)


def _without(site: Site, hidden: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The views as they might have been without these links, and the clicks on the links.

    A visit ends where it needed one, and its rest is a new visit that found the target some other way.
    """
    lost = hidden.select("source", page="target", lost=True)
    views = site.work_views.join(lost, on=["source", "page"], how="left", maintain_order="left")
    cut = pl.col("lost").fill_null(False)
    views = views.with_columns(
        session=(cut | (pl.col("session") != pl.col("session").shift()).fill_null(True)).cum_sum()
    )
    seen = views.select("session", source="page", seen=True).unique()
    kept = views.join(seen, on=["session", "source"], how="left", maintain_order="left")
    clicks = views.filter(cut).unique(["visitor", "source", "page"])
    return kept.with_columns(source=pl.when(pl.col("seen") & ~cut).then("source")), clicks


def _sigmoid(logs: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logs / 2)
