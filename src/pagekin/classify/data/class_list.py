"""A list of classes, as documents that stand in for examples."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl
from w3lib.encoding import read_bom

from pagekin.classify.data import label_tree
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.io.tables import opened, read_table
from pagekin.io.tables.columns import Fields, choices, plain_name
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.text import url_words

_FIELDS = {
    "label": ["class", "category", "topic", "name", "class name", "labels", "classes", "categories"],
    "description": ["text", "definition", "keywords", "about"],
}


def read_class_list(source: Source, columns: Sequence[str] = ()) -> pl.DataFrame:
    """Distinct `label`s and their `description`s, from a table or a plain list of names.

    The user's `columns` may be meant for the documents' table, so here they are only further names to try.
    """
    chosen = choices(columns)
    fields = {field: [chosen.get(field, field), *names] for field, names in _FIELDS.items()}
    given = source
    if isinstance(source, list | tuple):
        given = pl.DataFrame({"label": [str(name) for name in source]}, {"label": pl.String})
    elif isinstance(source, str | os.PathLike) and (rows := _plain_list(source, fields)) is not None:
        given = pl.DataFrame(rows, dict.fromkeys(_FIELDS, pl.String), orient="row")
    table = read_table(given, fields, required=["label"])  # type: ignore[arg-type]
    table = table.with_columns(label_tree.tidy(table["label"])).drop_nulls("label")
    if table.is_empty():
        raise PagekinError(f"{source_name(source)} names no class. Put one on each row, under `label`.")
    if len(several := table.filter(pl.col("label").str.contains("|", literal=True))):
        raise PagekinError(f"{source_name(source)} has several classes on one row: {several['label'][0]!r}.")
    return table.group_by("label").agg(pl.col("description").drop_nulls().sort().str.join(" ")).sort("label")


def _plain_list(path: PathLike, fields: Fields) -> list[tuple[str, str]] | None:
    """Names and descriptions from a JSON array of names, or a .txt file with no header. Else None."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".txt", ".json"):
        return None
    with opened(path) as file:
        data = file.read()
    try:
        text = data.decode(read_bom(data)[0] or "utf-8").removeprefix("\ufeff")
        if suffix == ".json":
            names = json.loads(text) if re.match(r'\s*\[\s*"', text) else None
            return names and [(name, "") for name in pl.Series(names, dtype=pl.String)]
    except (ValueError, TypeError, RecursionError):
        return None  # a table, or something of which the table reader can say what is wrong
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    known = {plain_name(name) for field, names in fields.items() for name in (field, *names)}
    for number, line in enumerate(lines):
        is_known = [plain_name(cell) in known for cell in re.split("[,;\t|]", line)]
        # Below the first line, a lone "Topic" is a class, but "label,description" is a header under a title.
        if any(is_known) if number == 0 else sum(is_known) > 1:
            return None
    return [line.partition("\t")[::2] for line in lines]


def name_documents(classes: pl.Series, listed: pl.DataFrame) -> pl.DataFrame:
    """`label` and `text` for each class: the words of its name, its parents' names and its description."""
    table = classes.to_frame("label").join(listed, on="label", how="left", maintain_order="left")
    # A name is spelled as a path is: "Help/GettingStarted", "os.ms-windows". The signs of C++ and C# stay.
    name = pl.when(pl.col("label").str.contains("[+#]")).then("label").otherwise(url_words(pl.col("label")))
    text = pl.concat_str(name, "description", separator=". ", ignore_nulls=True)
    return table.select("label", text=text.str.strip_chars(". "))
