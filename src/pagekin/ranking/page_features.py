"""Features of single works, for ranking them as the source or the target of a click."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site

# Judgements: the last sixth of the visits counts about twice as much as all the rest, and a link that
# has had under a third of an expected click is taken to be average.
RECENCY_DECAY, APPEAL_PSEUDO_COUNT = 6, 0.3


def page_features(site: Site, clicks: Clickstream, links: csr_array) -> dict[str, Floats]:
    """Logarithms of each work's traffic, links and length. `links` is binary, of shape (works, works).

    "Appeal" is the clicks on links to a work, over those expected if a page's links were all alike.
    """
    work, trail = clicks.trails["work"].to_numpy(), clicks.trails["trail"].to_numpy().astype(np.int64)
    boundaries = np.diff(trail, prepend=-1, append=-1) != 0
    first, last = boundaries[:-1], boundaries[1:]
    age = 1 - trail / (trail.max(initial=0) + 1)
    steps, count = clicks.steps, clicks.works
    clicks_out = steps.sum(axis=1)

    known = (links + steps).sign()
    per_link = clicks_out / (known.sum(axis=1) + 1)
    weight = 1 / (1 + per_link)  # so that one busy source cannot decide it
    observed, expected = steps.T @ weight, known.T @ (per_link * weight)
    counts = {
        "views": np.bincount(work, minlength=count),
        "recent views": np.bincount(work, np.exp(-RECENCY_DECAY * age), count),
        "entrances": np.bincount(work[first], minlength=count),
        "exits": np.bincount(work[last], minlength=count),
        "exits after a click": np.bincount(work[last & ~first], minlength=count),
        "clicks in": steps.sum(axis=0),
        "clicks out": clicks_out,
        "links in": links.sum(axis=0),
        "links out": links.sum(axis=1),
        "length": site.works["text"].str.len_bytes().to_numpy() / 1000,
    }
    appeal = np.log((observed + APPEAL_PSEUDO_COUNT) / (expected + APPEAL_PSEUDO_COUNT), dtype=np.float32)
    return {name: np.log1p(values, dtype=np.float32) for name, values in counts.items()} | {"appeal": appeal}
