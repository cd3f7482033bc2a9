"""Labels. "Help/Billing" is a class under "Help", and "Help | News" is two classes of one document."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints, starts_of
from pagekin._utils.frames import number, positions
from pagekin._utils.sparse import Matrix, one_hot
from pagekin.io.tables.formats import LIST_SEPARATOR

SEPARATOR = LIST_SEPARATOR  # as a table writes a list
# A list as JSON or Python writes it, which is how pandas saves one in a CSV cell.
_WRITTEN_LIST = r"""^\s*\[\s*(["'].*["'])?\s*,?\s*\]\s*$"""
_QUOTED = r""""[^"]*"|'[^']*'"""


def tidy(cells: pl.Series) -> pl.Series:
    """Label cells as people type them, in one spelling each: "help / Billing/" joins "Help/Billing".

    A cell's several labels come sorted, and joined by `SEPARATOR`. A blank cell becomes null.
    """
    cells, cell = cells.cast(pl.String).alias("label"), pl.col("label")
    quoted = cell.str.extract_all(_QUOTED).list.eval(pl.element().str.head(-1).str.tail(-1))
    listed = pl.when(cell.str.contains(_WRITTEN_LIST)).then(quoted).otherwise(cell.str.split("|"))
    typed = cells.drop_nulls().value_counts().with_columns(one=listed).explode("one")
    one = pl.col("one").str.normalize("NFC").str.replace_all(r"[\s\p{Cc}]+", " ")
    typed = typed.with_columns(one.str.replace_all(r"[ /]*/[ /]*", "/").str.strip_chars(" /"))
    typed = typed.filter(pl.col("one") != "")
    counts = typed.group_by("one").agg(pl.col("count").sum()).sort("count", "one", descending=[True, False])
    spellings: dict[str, str] = {}
    usual = {}
    for label in counts["one"]:
        path = ""
        for part in label.split("/"):
            path = spellings.setdefault(_folded(f"{path}/{part}"), f"{path}/{part}")
        usual[label] = path[1:]
    tidied = typed.group_by("label").agg(pl.col("one").replace(usual).unique().sort().str.join(SEPARATOR))
    return cells.to_frame().join(tidied, on="label", how="left", maintain_order="left")["one"].alias("label")


def tidy_together(*columns: pl.Series) -> list[pl.Series]:
    """`tidy` columns that spell each class alike."""
    tidied, starts = tidy(pl.concat(columns)), starts_of(np.array([len(one) for one in columns]))
    return [tidied.slice(int(at), len(one)).alias(one.name) for at, one in zip(starts, columns, strict=False)]


def each(labels: pl.Series) -> pl.Series:
    """Every label of some tidy cells, one to a row."""
    return labels.str.split(SEPARATOR).explode(empty_as_null=False, keep_nulls=False)


def memberships(labels: pl.Series, classes: pl.Series) -> Matrix:
    """Tidy cells as a (documents, classes) indicator. Labels that are not among `classes` are left out."""
    named = each(labels)
    starts = starts_of((labels.str.count_matches(SEPARATOR, literal=True) + 1).fill_null(0).to_numpy())
    rows = np.ones(len(named), np.float32), np.arange(len(named), dtype=np.int32), starts
    return sparse.csr_array(rows, (len(labels), len(named))) @ one_hot(
        positions(named, classes), len(classes)
    )


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def depth(classes: pl.Series) -> int:
    """The number of levels in the longest label."""
    return 1 + max(label.count("/") for label in classes)


def cut(labels: pl.Series, levels: int) -> pl.Series:
    """The first `levels` levels of each label."""
    return labels.str.split("/").list.head(levels).list.join("/")


def grouping(classes: pl.Series, levels: int) -> tuple[Ints, Matrix]:
    """Each class's group at a level, and the same as a (classes, groups) indicator."""
    group, names = number(cut(classes, levels))
    return group, one_hot(group, len(names))


def back_off(classes: pl.Series, best: Ints, probabilities: Floats, least: float) -> pl.Series:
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
