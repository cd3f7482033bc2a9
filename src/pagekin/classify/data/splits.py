"""Which documents are held out. The choice depends on what they hold, never on their order."""

from typing import Any

import numpy as np
import polars as pl

_HELD_SHARE = 0.3  # enough to reach one of a class's two examples


def shuffled(examples: pl.DataFrame) -> pl.DataFrame:
    """Labelled documents in a seeded order, each with a `place` from 0 to 1, spread evenly over its class.

    Copies share a place, so that none is tested on itself. A class's only example has none: it is
    never held out.
    """
    # A document with no words is known only by its URL.
    wordless = pl.when(pl.col("text").fill_null("") == "").then("url")
    examples = examples.sort("label", "text", "title", "url", "headings", "lang")
    original = examples.select(pl.struct("label", "text", "title", wordless).rle_id()).to_series().to_numpy()
    turn = np.random.RandomState(0).permutation(len(examples))[original]  # its stream is frozen for good
    rank = pl.col("turn").rank("dense").over("label")
    size = rank.max().over("label")
    placed = examples.with_columns(turn=turn).with_columns(place=pl.when(size > 1).then((rank - 0.5) / size))
    return placed.sort("turn", maintain_order=True).drop("turn")


def between(examples: pl.DataFrame, start: float, end: float) -> Any:
    """Which of some `shuffled` examples have a place in a range."""
    return examples["place"].is_between(start, end, closed="left").fill_null(False).to_numpy()


def some(examples: pl.DataFrame, most: int) -> Any:
    """Which `shuffled` examples to hold out: at most so many, and at most half of any class."""
    able = between(examples, 0, _HELD_SHARE)
    return able & (able.cumsum() <= most)
