"""Learn which links a site would have, and which get clicked, by hiding some of its own."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array, Floats, Ints, look_up
from pagekin._utils.sparse import keys_of
from pagekin.advice.missing_links.link_features import PRIORS, Candidates, LinkEvidence
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.ranking.network import Ranker
from pagekin.site.model import Site

FOLDS = 6  # links are hidden a sixth at a time
MIN_LINKS, ENOUGH_LINKS = 100, 40_000  # hidden links: fewer teach nothing, and more add nothing
MAX_SOURCES = 5_000
MAX_OTHERS = 80_000  # candidates that are not hidden links, drawn to stand for all of them
# A link is worth its clicks to this power, which stops a few busy ones from deciding everything,
# plus a little for being a link at all, which is all there is to learn from without a log.
CLICK_POWER, UNCLICKED_WORTH = 0.8, 0.1
BELIEF = 25  # hidden links' worth of trust in `PRIORS`
COMMITTEE = 2  # rankers whose mean score is steadier than one's
PRIOR_WORTH, PRIOR_ODDS = -6.0, -6.0  # the constants that go with `PRIORS`


@dataclass(frozen=True)
class LinkModel:
    """Rankers of the log of a link's `worth`, and of the log `odds` that the site would have it."""

    worth: tuple[Ranker, ...]
    odds: Ranker

    def worth_of(self, features: Floats) -> Floats:
        logs = np.mean([ranker.score(features) for ranker in self.worth], axis=0)
        return (FOLDS - 1) * np.exp(np.minimum(logs + PRIOR_WORTH, 20))

    def chance_of(self, features: Floats) -> Floats:
        return _sigmoid(self.odds.score(features) + PRIOR_ODDS)


_WORTH, _ODDS = (Ranker.of(list(weights)) for weights in zip(*PRIORS.values(), strict=True))
PRIOR = LinkModel((_WORTH,), _ODDS)


def learn_links(
    site: Site, content: Content, clustering: Clustering, mentions: pl.DataFrame, sources: Array
) -> LinkModel:
    """A model fitted to the links of some of `sources`, or the prior one if those links are too few."""
    links = site.work_links.select("source", "target", "template")
    in_text = len(links) - int(links["template"].sum())
    if in_text < MIN_LINKS:
        return PRIOR
    random = np.random.default_rng(0)
    folds = pl.Series(random.integers(FOLDS, size=len(links)))
    sources = sources[site.works["supplied"].to_numpy()[sources]]
    busy = np.sqrt(site.works["views"].to_numpy()[sources] + 1)
    sources = np.sort(sources[np.argsort(random.exponential(1 / busy))[:MAX_SOURCES]])
    rounds = int(np.clip(ENOUGH_LINKS * FOLDS // in_text, 1, FOLDS))
    examples = []
    for fold in range(rounds):
        hidden = (folds == fold) & ~links["template"]
        views, clicks = views_without(site, links.filter(hidden))
        found = LinkEvidence(site, content, clustering, mentions, links.filter(~hidden), views).candidates(
            sources
        )
        examples.append(_examples(site, found, links.filter(hidden), clicks, MAX_OTHERS // rounds))
    features, values, rates = map(np.concatenate, zip(*examples, strict=True))
    if np.count_nonzero(values) < MIN_LINKS:
        return PRIOR
    return _fitted(features[:, None], values[:, None], rates[:, None])


def _examples(
    site: Site, found: Candidates, hidden: pl.DataFrame, clicks: pl.DataFrame, others: int
) -> tuple[Floats, Floats, Floats]:
    """The hidden links and a sample of other candidates: features, worth, and the rate of that sample."""
    count = len(site.works)
    keys = found.source.astype(np.int64) * count + found.target
    links = site.matrix(hidden["source"], hidden["target"]) + site.matrix(clicks["source"], clicks["page"])
    # 1 for the link itself, and 1 more for each visitor who clicked it.
    tally = look_up(keys_of(links), links.data, keys)
    value = np.maximum(tally - 1, 0) ** CLICK_POWER + UNCLICKED_WORTH * (tally > 0)
    # Likely candidates teach more, so they are drawn more often and weighed less.
    promise = np.sqrt(PRIOR.worth_of(found.features))
    rate = np.minimum(1, promise * others / (promise.sum() + 1e-9))
    rows = np.flatnonzero((tally > 0) | (np.random.default_rng(0).random(len(rate)) < rate))
    return found.features[rows], value[rows].astype(np.float32), rate[rows].astype(np.float32)


def _fitted(examples: Floats, values: Floats, rates: Floats) -> LinkModel:
    is_link = values > 0
    weights = np.where(is_link, 1, 1 / rates)
    # Only one link in `FOLDS` was hidden at a time, and only some of the other candidates were drawn.
    offsets = PRIOR_ODDS - np.log(rates * (FOLDS - 1))

    def of_odds(scores: Floats, chosen: Ints) -> Floats:
        return _sigmoid(scores + offsets[chosen]) - is_link[chosen]

    def of_worth(scores: Floats, chosen: Ints) -> Floats:
        # Poisson regression's slope, damped where it expects much.
        expected = np.exp(np.minimum(scores + PRIOR_WORTH, 10))
        return weights[chosen] * (expected - values[chosen]) / (1 + 0.3 * expected)

    # One link's many clicks are not that many pieces of evidence.
    scatter = float(np.square(values).sum() / values.sum())
    worth = tuple(
        PRIOR.worth[0].fitted(examples, of_worth, BELIEF * scatter, seed) for seed in range(COMMITTEE)
    )
    return LinkModel(worth, PRIOR.odds.fitted(examples, of_odds, BELIEF))


def views_without(site: Site, hidden: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The views as they might have been without these links, and the clicks on the links.

    A visit ends where it needed one, and its rest is a new visit that found the target some other way.
    """
    lost = hidden.select("source", page="target", lost=True)
    views = site.work_views.join(lost, on=["source", "page"], how="left", maintain_order="left")
    cut = pl.col("lost").fill_null(False)
    views = views.with_columns(
        session=(cut | (pl.col("session") != pl.col("session").shift()).fill_null(True)).cum_sum()
    )
    # Such a visit cannot go back to a page that it saw before the cut.
    views = views.with_row_index()
    rest = views.filter(cut.any().over("session"))
    stranded = rest.join(rest.select("session", source="page"), on=["session", "source"], how="anti")
    clicks = views.filter(cut).unique(["visitor", "source", "page"])
    unknown = cut | pl.col("index").is_in(stranded["index"].implode())
    return views.with_columns(source=pl.when(~unknown).then("source")).drop("index", "lost"), clicks


def _sigmoid(logs: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logs / 2)
