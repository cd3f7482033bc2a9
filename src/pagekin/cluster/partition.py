"""What a clustering method gives, before its clusters have ids and names."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import normalize_rows, scale_rows
from pagekin.cluster.labels import Labels, Mask, renumbered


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

    def without(self, mixed: Mask) -> "Partition":
        """The partition in which the works of the main clusters marked `mixed` are unplaced."""
        dropped = np.append(mixed, False)[self.levels.main]
        levels = Hierarchy(*(renumbered(np.where(dropped, -1, labels)) for labels in self.levels))
        memberships = normalize_rows(scale_rows(self.memberships[:, ~mixed], ~dropped))
        memberships.eliminate_zeros()
        unplaced = self.unplaced.clone().scatter(np.flatnonzero(dropped), "mixed")
        return Partition(levels, memberships, unplaced, self.warnings)
