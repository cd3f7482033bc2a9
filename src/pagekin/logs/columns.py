"""Ways to do dear work on few of a column's values."""

import functools
import operator
from collections.abc import Callable

import polars as pl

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
