"""Texts in batches that keep the cores busy, in bounded memory."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array, even_slices

# Judgements: larger batches repeat less work on the common words, and smaller ones need less memory.
_BATCH_BYTES = 32_000_000
_WORTH_SHARING = 1 / 8  # of a batch: from here, a second core gains more than a second batch costs
_ROW_BYTES = 100  # even an empty text takes up a row


def batches(texts: pl.Series, cost: float = 1) -> list[slice]:
    """Slices of `texts` of a size that tokenises well, divided by `cost`: an even number of them, or one."""
    sizes = _sizes(texts)
    full = sizes.sum() * cost / _BATCH_BYTES
    return even_slices(sizes, 2 * math.ceil(full / 2) if full > _WORTH_SHARING else 1)


def regrouped(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A stream of frames with `text`, joined into as much as two batches hold."""
    held: list[pl.DataFrame] = []
    total = 0
    for frame in frames:
        size = _sizes(frame["text"]).sum()
        if held and total + size > 2 * _BATCH_BYTES:
            yield pl.concat(held)
            held, total = [], 0
        held.append(frame)
        total += size
    if held:
        yield pl.concat(held)


def _sizes(texts: pl.Series) -> Array:
    return texts.cast(pl.String).str.len_bytes().fill_null(0).to_numpy().astype(np.int64) + _ROW_BYTES
