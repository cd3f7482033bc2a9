"""Learn from a site's own links which mentions it would link, and how many clicks each link would get."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import expit

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import entries
from pagekin.advice.missing_links.link_features import Features, click_features
from pagekin.ranking.network import Ranker
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site

# The weights that hold until a site's links overrule them, in the log odds of a link and the log of its
# clicks. They are judgements. Other features start at 0.
LINK_PRIOR = {"rate": 0.6, "words": 1.3, "mentions": 0.3, "in_name": -2.0, "is_heading": -1.0}
LINK_PRIOR |= {"text": 3.0, "cluster": 0.3, "peers link": 0.5, "link back": 0.3}
CLICK_PRIOR = {
    "log probability": 1.0,
    "reached": 0.7,
    "source views": 0.5,
    "target views": 0.1,
    "place": -0.1,
}
LINK_INTERCEPT, CLICK_INTERCEPT = -2.3, -3.0
MIN_LINKS = 100  # a judgement: a few for each feature
# A judgement. The missing links are among the negative examples, so a looser fit would learn them by heart.
LINK_L2 = 30

# Chosen on Wikispeedia, where twice the examples won under 0.01 more of the clicks.
CLICK_L2 = 10
MAX_EXAMPLES, MAX_HIDDEN_LINKS = 50_000, 30_000
FOLDS = 6  # hiding more links at a time would leave a different site
# A link is worth its clicks to this power, so that a few busy ones do not decide everything, and a little
# for being a link at all. The gradient is damped where much is expected, for the same reason.
CLICK_POWER, UNCLICKED_WORTH, DAMPING = 0.8, 0.1, 0.3
MAX_LOG = 10  # keeps exp() finite


def link_probabilities(features: Features, linked: pl.Series) -> Floats:
    """The probability that the site links a pair with these features, fitted by the logistic loss."""
    matrix, model = _stacked(features), Ranker.of(LINK_PRIOR.get(name, 0) for name in features)
    if linked.sum() >= MIN_LINKS:
        rows = np.random.default_rng(0).permutation(len(linked))[:MAX_EXAMPLES]
        labels = linked.to_numpy()[rows, None].astype(np.float32)
        model = model.fitted(
            matrix[rows, None], lambda scores, batch: expit(scores + LINK_INTERCEPT) - labels[batch], LINK_L2
        )
    return expit(model.score(matrix) + LINK_INTERCEPT)


def expected_clicks(
    site: Site, candidates: pl.DataFrame, features: Features, absent: Ints, links: csr_array
) -> Floats:
    """The clicks to expect if each `absent` row of `candidates` were linked, by Poisson regression."""
    source, target = candidates["source"].to_numpy(), candidates["target"].to_numpy()

    def describe(rows: Ints, clicks: Clickstream, visible: csr_array) -> Features:
        of_clicks = click_features(site, clicks, visible, source[rows], target[rows])
        return {name: values[rows] for name, values in features.items()} | of_clicks

    asked = describe(absent, site.clickstream, links)
    matrix, model = _stacked(asked), Ranker.of(CLICK_PRIOR.get(name, 0) for name in asked)
    if candidates["linked"].sum() >= MIN_LINKS:
        # Likely candidates teach more, so they are drawn more often and weighed less.
        importance = np.exp(model.score(matrix) / 2)
        examples, worth, weights = _examples(site, candidates, absent, importance, links, describe)

        def gradient(scores: Floats, batch: Ints) -> Floats:
            expected = np.exp(np.minimum(scores + CLICK_INTERCEPT, MAX_LOG))
            return weights[batch] * (expected - worth[batch]) / (1 + DAMPING * expected)

        # One link's many clicks are not that many pieces of evidence.
        dispersion = float(np.square(worth).sum() / worth.sum())
        model = model.fitted(examples, gradient, CLICK_L2 * dispersion)
    return (FOLDS - 1) * np.exp(np.minimum(model.score(matrix) + CLICK_INTERCEPT, MAX_LOG))


def _examples(
    site: Site,
    candidates: pl.DataFrame,
    absent: Ints,
    importance: Floats,
    links: csr_array,
    describe: Callable[[Ints, Clickstream, csr_array], Features],
) -> list[Floats]:
    """Features, worth and weight of links hidden a fold at a time, and of a sample of absent ones."""
    linked, random = np.flatnonzero(candidates["linked"].to_numpy()), np.random.default_rng(0)
    rounds = int(np.clip(MAX_HIDDEN_LINKS * FOLDS // len(linked), 1, FOLDS))
    rate = np.minimum(1, importance * MAX_EXAMPLES / rounds / importance.sum())
    parts = []
    for fold in np.array_split(random.permutation(linked), FOLDS)[:rounds]:
        hidden, drawn = candidates["source", "target"][fold], random.random(len(rate)) < rate
        views, lost = views_without(site, hidden)
        visible = links - site.matrix(hidden["source"], hidden["target"])
        features = describe(np.append(fold, absent[drawn]), Clickstream.of(views, len(site.works)), visible)
        clicks = entries(site.matrix(lost["source"], lost["page"]), *hidden.to_numpy().T)
        worth = np.pad(clicks**CLICK_POWER + UNCLICKED_WORTH, (0, drawn.sum()))
        parts.append((_stacked(features), worth, np.append(np.ones(len(fold)), 1 / rate[drawn])))
    return [np.concatenate(part, dtype=np.float32)[:, None] for part in zip(*parts, strict=True)]


def _stacked(features: Features) -> Floats:
    return np.stack(list(features.values()), dtype=np.float32).T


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
