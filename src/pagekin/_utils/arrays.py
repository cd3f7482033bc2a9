"""NumPy types and helpers. Only NumPy is imported, so that `recommend` starts quickly."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Array = NDArray[Any]


def starts_of(lengths: Ints) -> Ints:
    """Where runs of these lengths start, and where the last one ends."""
    return np.append(0, lengths).cumsum().astype(np.int32)


def chunks(sizes: Array, most: int) -> list[slice]:
    """At least one slice of some items, whose `sizes` sum to about the same in each: `most` or less."""
    return even_slices(sizes, 1 + int(sizes.sum()) // most)


def even_slices(sizes: Array, count: int) -> list[slice]:
    """Up to `count` slices of some items, whose `sizes` sum to about the same in each."""
    ends = np.cumsum(sizes, dtype=np.int64)
    cuts = np.searchsorted(ends, np.linspace(0, ends.max(initial=0), count + 1)[1:-1])
    return [slice(*pair) for pair in pairwise([0, *sorted(set(cuts.tolist()) - {0}), len(sizes)])]


def look_up(keys: Array, values: Array, wanted: Ints) -> Floats:
    """The value of each wanted key among sorted `keys`, or zeros where it is absent."""
    found = np.zeros(wanted.shape + values.shape[1:], np.float32)
    if len(keys):
        real = np.flatnonzero(wanted >= 0)
        asked = wanted.ravel()[real]
        at = np.minimum(np.searchsorted(keys, asked), len(keys) - 1)
        hit = keys[at] == asked
        found.reshape(-1, *values.shape[1:])[real[hit]] = values[at[hit]]
    return found
