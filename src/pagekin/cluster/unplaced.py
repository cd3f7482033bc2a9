"""Why a work is in no cluster."""

import polars as pl

from pagekin.cluster.labels import Labels, Mask
from pagekin.site.model import Site

REASONS = {
    "generated": "A generated page, such as an index or a source listing.",
    "hub": "A home page, or one that serves as such, leading to many topics.",
    "no_evidence": "A page that shares no words, links or visits with others.",
    "mixed": "A page that has no subject in common with any one topic.",
    "undecided": "A page that the paper's method left between all topics, or saw in no kept session.",
}


def reasons(site: Site, labels: Labels, **causes: Mask) -> pl.Series:
    """A key of `REASONS` for each work in no cluster: the first of `causes` that holds, or "no_evidence"."""
    found = [pl.when(pl.Series(mask)).then(pl.lit(reason)) for reason, mask in causes.items()]
    reason = pl.coalesce(pl.when("generated").then(pl.lit("generated")), *found, pl.lit("no_evidence"))
    return site.works.select(unplaced=pl.when(pl.Series(labels < 0)).then(reason)).to_series()
