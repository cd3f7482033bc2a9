"""Classes under classes: "Help/Billing" is under "Help"."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin._utils.frames import number
from pagekin._utils.sparse import one_hot


def tidy(labels: pl.Series) -> pl.Series:
    """Labels as people type them, in one spelling each: "help / Billing/" joins "Help/Billing"."""
    typed = labels.cast(pl.String).str.normalize("NFC").str.replace_all(r"[\s\p{Cc}]+", " ")
    typed = typed.str.replace_all(r"[ /]*/[ /]*", "/").str.strip_chars(" /").replace("", None)
    counts = typed.drop_nulls().value_counts().sort("count", typed.name, descending=[True, False])
    spellings: dict[str, str] = {}
    usual = {}
    for label in counts[typed.name]:
        path = ""
        for part in label.split("/"):
            path = spellings.setdefault(_folded(f"{path}/{part}"), f"{path}/{part}")
        usual[label] = path[1:]
    return typed.replace(usual)


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def depth(classes: pl.Series) -> int:
    """The number of levels in the longest label."""
    return 1 + max(label.count("/") for label in classes)


def cut(labels: pl.Series, levels: int) -> pl.Series:
    """The first `levels` levels of each label."""
    return labels.str.split("/").list.head(levels).list.join("/")


def grouping(classes: pl.Series, levels: int) -> tuple[Ints, Any]:
    """Each class's group at a level, and the same as a classes × groups matrix."""
    group, names = number(cut(classes, levels))
    return group, one_hot(group, len(names))


def back_off(classes: pl.Series, best: Ints, probabilities: Any, least: float) -> pl.Series:
    """For each document, the deepest of its best class and that class's parents that is likely enough."""
    rows, chosen = np.arange(len(best)), classes.gather(best)
    labels = chosen.clear(len(best))
    for levels in range(1, depth(classes)):
        group, members = grouping(classes, levels)
        likely = (probabilities @ members)[rows, group[best]] >= least
        labels = cut(chosen, levels).zip_with(pl.Series(likely), labels)
    return chosen.zip_with(pl.Series(probabilities[rows, best] >= least), labels)


def upper_levels(classes: pl.Series, most: int) -> Sequence[int]:
    """The first levels whose groups say something that the classes and the level above do not."""
    sizes = {cut(classes, levels).n_unique(): levels for levels in range(depth(classes), 0, -1)}
    return sorted(levels for size, levels in sizes.items() if 1 < size < len(classes))[:most]
