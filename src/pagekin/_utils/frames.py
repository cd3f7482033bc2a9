"""Helpers for Polars columns: costly expressions on distinct values only, and integer codes."""

import functools
import operator
from collections.abc import Callable

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints

Change = Callable[[pl.Series], pl.Series]


def patched(values: pl.Series, where: pl.Series, change: Change) -> pl.Series:
    """`values`, with `change` applied only to those `where` it is needed."""
    rows = where.arg_true()
    if len(rows) == len(values):
        return change(values).alias(values.name)
    return values.clone().scatter(rows, change(values.gather(rows))) if len(rows) else values


def once_each(values: pl.Series, change: Change) -> pl.Series:
    """`change(values)`, worked out once for each distinct value."""
    distinct = values.unique()
    changed = change(distinct)
    return values.replace_strict(distinct, changed, default=None, return_dtype=changed.dtype)


def distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct rows, and for each of `frame`'s rows, which of them it is."""
    hashes = functools.reduce(operator.xor, (column.hash(seed) for seed, column in enumerate(frame)))
    firsts = hashes.arg_unique()
    numbers = pl.int_range(len(firsts), dtype=pl.UInt32, eager=True)
    return frame[firsts], hashes.replace_strict(hashes.gather(firsts), numbers, default=None)


def number(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Factorise values in order of first appearance: `(ids, distinct)`, where `distinct[ids]` is `values`."""
    # Joining on 64-bit hashes is five times faster than on strings. Among a million distinct
    # values, two collide once in 30 million calls.
    keys = (values.hash() if values.dtype == pl.String else values).to_frame("key")
    first = keys["key"].arg_unique()
    known = keys[first].with_row_index("id")
    ids = keys.join(known, on="key", how="left", maintain_order="left")["id"]
    return ids.to_numpy().view(np.int32), values.gather(first)


def positions(values: pl.Series, among: pl.Series) -> Ints:
    """Where each of `values` is among some distinct ones, or -1."""
    known = among.to_frame("key").with_columns(at=pl.int_range(pl.len(), dtype=pl.Int32))
    found = values.to_frame("key").join(known, on="key", how="left", maintain_order="left")
    return found["at"].fill_null(-1).to_numpy()
