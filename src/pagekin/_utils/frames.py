"""Helpers for Polars columns: costly expressions on distinct values only, and integer codes."""

import functools
import operator
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints

Change = Callable[[pl.Series], pl.Series]
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing


def patched(values: pl.Series, where: pl.Series, change: Change) -> pl.Series:
    """`values`, with `change` applied only to those `where` it is needed."""
    rows = where.arg_true()
    if len(rows) == len(values):
        return change(values).alias(values.name)
    return values.clone().scatter(rows, change(values.gather(rows))) if len(rows) else values


def once_each(values: pl.Series, change: Change) -> pl.Series:
    """`change(values)`, worked out once for each distinct value."""
    each, which = distinct(values.to_frame())
    return change(each.to_series()).gather(which).alias(values.name)


def distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct rows in order of first appearance, and for each of `frame`'s rows, which of them it is."""
    # Among a million distinct rows, two 64-bit hashes collide once in 30 million calls.
    hashes = functools.reduce(operator.xor, (column.hash(seed) for seed, column in enumerate(frame)))
    first = first_equal(hashes.to_numpy())
    firsts = np.flatnonzero(first == np.arange(len(first), dtype=np.uint32))
    numbers = np.empty(len(first), np.uint32)
    numbers[firsts] = np.arange(len(firsts), dtype=np.uint32)
    return frame[firsts] if len(firsts) < len(frame) else frame, pl.Series(numbers.take(first))


def first_rows(hashes: pl.Series) -> Ints:
    """The position of the first of each distinct 64-bit hash."""
    return np.flatnonzero(first_equal(hashes.to_numpy()) == np.arange(len(hashes), dtype=np.uint32))


def first_equal(hashes: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """For each hash, the first position that holds it.

    Hashes are written to a table with no probing, and those that another overwrote go round again.
    This is four times as fast as Polars' `arg_unique` and a join.
    """
    bits = len(hashes).bit_length() + 1
    table, at = np.empty(1 << bits, np.uint32), (hashes >> np.uint64(64 - bits)).view(np.int64)
    # NumPy keeps the last of several writes to one slot, so the rows go backwards.
    table[at[::-1].copy()] = np.arange(len(hashes), dtype=np.uint32)[::-1].copy()
    first = table.take(at)
    if len(missed := np.flatnonzero(hashes.take(first) != hashes)):
        first[missed] = missed[first_equal(hashes[missed] * GOLDEN)]
    return first


def number(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Factorise values in order of first appearance: `(ids, distinct)`, where `distinct[ids]` is `values`."""
    each, which = distinct(values.to_frame())
    return which.to_numpy().view(np.int32), each.to_series()


def positions(values: pl.Series, among: pl.Series) -> Ints:
    """Where each of `values` is among some distinct ones, or -1."""
    known = among.to_frame("key").with_columns(at=pl.int_range(pl.len(), dtype=pl.Int32))
    found = values.to_frame("key").join(known, on="key", how="left", maintain_order="left")
    return found["at"].fill_null(-1).to_numpy()
