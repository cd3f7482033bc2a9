"""NumPy types and helpers. Only NumPy is imported, so that `recommend` starts quickly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Array = NDArray[Any]


def starts_of(lengths: Ints) -> Ints:
    """Where runs of these lengths start, and where the last one ends."""
    return np.append(0, lengths).cumsum().astype(np.int32)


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
