"""What a clustering method gives, before its clusters have ids and names."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
from scipy.sparse import csr_array

from pagekin.cluster.graph.layers import Labels


class Hierarchy(NamedTuple):
    """Each work's cluster, its group of clusters, and its part of the cluster. -1 is none."""

    main: Labels
    coarse: Labels
    fine: Labels


@dataclass(frozen=True)
class Partition:
    """`memberships` is (works, main clusters). `unplaced` is a key of `REASONS` for each work in none."""

    levels: Hierarchy
    memberships: csr_array
    unplaced: pl.Series
    warnings: list[str]
