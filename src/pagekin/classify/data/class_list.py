"""A list of classes, as documents that stand in for examples."""

import polars as pl

from pagekin.classify.data import label_tree
from pagekin.errors import PagekinError
from pagekin.io.tables import read_table
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.text import url_words

_FIELDS = {
    "label": ["class", "category", "topic", "name", "class name", "labels", "classes", "categories"],
    "description": ["text", "definition", "keywords", "about"],
}


def read_class_list(source: Source) -> pl.DataFrame:
    """Distinct `label`s and their `description`s, from a table or, in Python, a list of names."""
    if isinstance(source, list | tuple):
        source = pl.DataFrame({"label": [str(name) for name in source]}, {"label": pl.String})
    table = read_table(source, _FIELDS, required=["label"])  # type: ignore[arg-type]
    table = table.with_columns(label_tree.tidy(table["label"])).drop_nulls("label")
    if table.is_empty():
        raise PagekinError(f"{source_name(source)} names no class. Put one on each row, under `label`.")
    if len(several := table.filter(pl.col("label").str.contains("|", literal=True))):
        raise PagekinError(f"{source_name(source)} has several classes on one row: {several['label'][0]!r}.")
    return table.group_by("label").agg(pl.col("description").drop_nulls().sort().str.join(" ")).sort("label")


def name_documents(classes: pl.Series, listed: pl.DataFrame) -> pl.DataFrame:
    """`label` and `text` for each class: the words of its name, its parents' names and its description."""
    table = classes.to_frame("label").join(listed, on="label", how="left", maintain_order="left")
    # A name is spelled as a path is: "Help/GettingStarted", "os.ms-windows". The signs of C++ and C# stay.
    name = pl.when(pl.col("label").str.contains("[+#]")).then("label").otherwise(url_words(pl.col("label")))
    text = pl.concat_str(name, "description", separator=". ", ignore_nulls=True)
    return table.select("label", text=text.str.strip_chars(". "))
