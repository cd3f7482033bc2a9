"""Which documents are held out. The choice depends on what they hold, never on their order."""

from itertools import pairwise

import numpy as np
import polars as pl

from pagekin._utils.arrays import Floats, Ints
from pagekin.classify.data.label_tree import SEPARATOR

_HELD_SHARE = 0.3  # enough to reach one of a class's two examples


def shuffled(documents: pl.DataFrame, kept: pl.Expr | None = None) -> pl.DataFrame:
    """Documents in a seeded order, each with a `place` from 0 to 1, spread evenly over its class.

    A range of places is thus a stratified sample. Copies share a place, so that none is tested on itself.
    A document that is unlabelled, `kept` or its class's only example has none: it is never held out.
    """
    # A document with no words is known only by its URL.
    wordless = pl.when(pl.col("text").fill_null("") == "").then("url")
    documents = documents.sort("label", "text", "title", "url", "headings", "lang")
    original = documents.select(pl.struct("label", "text", "title", wordless).rle_id()).to_series().to_numpy()
    turn = np.random.RandomState(0).permutation(len(documents))[original]  # its stream is frozen for good
    first = pl.when(True if kept is None else ~kept).then(pl.col("label").str.split(SEPARATOR).list.first())
    placed = documents.with_columns(turn=turn, first=first).with_columns(
        rank=pl.col("turn").rank("dense").over("first")
    )
    size = pl.col("rank").max().over("first")
    place = pl.when(size > 1, pl.col("first").is_not_null()).then((pl.col("rank") - 0.5) / size)
    return placed.with_columns(place=place).sort("turn", maintain_order=True).drop("turn", "first", "rank")


def between(places: Floats, start: float, end: float) -> Ints:
    """The rows whose place is in a range. NaN stands for no place."""
    return np.flatnonzero((places >= start) & (places < end))


def folds(places: Floats, count: int) -> list[Ints]:
    """The rows that each of `count` stratified folds holds out."""
    return [between(places, *ends) for ends in pairwise(np.arange(count + 1) / count)]


def some(places: Floats, most: int) -> Ints:
    """Rows to hold out: at most so many, and at most half of any class."""
    return between(places, 0, _HELD_SHARE)[:most]
