"""Pseudo-random numbers that belong to a page, not to its row.

A generator's stream shifts when one page is added or removed, and every later page then gets
another's number. These depend on the page's key alone, so that a small edit makes a small change.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pagekin.site.model import Site

Seeds = NDArray[np.uint64]


def seeds_of(site: Site) -> Seeds:
    """A seed for each work."""
    return site.works["key"].hash().to_numpy()


def draw(seeds: Seeds, number: ArrayLike) -> Seeds:
    """Output `number` of SplitMix64 (Steele et al., 2014) from each seed. The arguments broadcast."""
    state = seeds + (np.array(number, np.uint64, ndmin=1) + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> 31)


def random_vectors(seeds: Seeds, dimensions: int) -> NDArray[np.float32]:
    """A row for each seed, uniform from -1 to 1."""
    return (draw(seeds[:, None], np.arange(dimensions)) / 2.0**63 - 1).astype(np.float32)
