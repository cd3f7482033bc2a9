"""Labels that come apart from their documents: a table of `url` and `label`, or an edited answers file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from pagekin.classify.data.label_tree import SEPARATOR, tidy_together
from pagekin.errors import PagekinError
from pagekin.io.tables import as_frame, read_table
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified

# One table, several tables (as `Path`s or frames), or a label for each document in order.
Labels = Source | Iterable[object]

_FIELDS = {
    "url": ["address", "uri", "path", "page", "page url", "page path", "link", "file", "filename", "id"],
    "label": ["class", "category", "topic", "tag"],
    "labels": ["categories", "topics", "tags"],
    **{name: [] for name in ("row", "best", "terms")},
}
_AGREEMENT = 0.8  # of quoted terms found; a judgement: short of all, as the tokeniser respells a few words


@dataclass(frozen=True)
class LabelFile:
    """`table` has `url`, `row`, `label` and `terms`.

    A file of `corrections` adds to a source's own labels. Any other replaces them.
    """

    name: str
    table: pl.DataFrame
    corrections: bool
    rows: int | None = None  # for a plain list of labels: how many documents the first source must have

    @classmethod
    def read(cls, source: Source, settings: Settings) -> Self:
        name, table = source_name(source), _read(source, settings)
        row = (
            table["row"].str.replace(r"\.0+$", "").str.replace_all(r"[,\s]", "").cast(pl.UInt32, strict=False)
        )
        table = table.with_columns(row, label=_chosen(table)).drop_nulls("label")
        if table.is_empty():
            raise PagekinError(f"No row of {name} has a label. Fill in its label column, and save it.")
        if table["url"].is_null().all() and table["row"].is_null().all():
            raise PagekinError(f"No row of {name} has both a label and a url or row number.")
        return cls(name, table.select("url", "row", "label", "terms"), table["row"].is_not_null().any())

    def match(self, documents: pl.DataFrame, settings: Settings, warnings: list[str]) -> pl.DataFrame:
        """`source`, `row` and `label` for each of `documents` that this file labels."""
        if self.rows is not None:
            documents = documents.filter(source=0)
            if self.rows != (count := documents["row"].last() or 0):
                raise PagekinError(
                    f"There are {self.rows:,} labels for {count!s} documents. Give one for each, or None; "
                    "or give several label files as pathlib.Path objects."
                )
        given = self.table.with_row_index("line")
        pairs = documents.select("source", "row", "url").join(given, on=["row", "url"])
        rest = given.join(pairs, on="line", how="anti")
        found = [pairs, _by_url(documents, rest.drop_nulls("url"), settings)]
        if len(numbered := rest.filter(pl.col("url").is_null()).drop_nulls("row")):
            found.append(self._by_row(documents, numbered))
        pairs = pl.concat(part.select("source", "row", "line", "label") for part in found)
        strays = given.join(pairs, on="line", how="anti", maintain_order="left")
        example = strays.select(pl.coalesce("url", pl.format("row {}", "row"), "label")).to_series().first()
        if pairs.is_empty():
            page = documents["url"].drop_nulls().first()
            pages = f"the pages have URLs such as {page!s}" if page else "the documents have no url column"
            raise PagekinError(
                f"No label matches a page: {self.name} names such as {example!s}, but {pages}. "
                "Make them agree, with --prefix or --rewrite if need be."
            )
        if len(strays):
            warnings.append(f"Labels that match no page: {len(strays):,}, such as the one for {example!s}.")
        return _gathered(pairs)

    def match_urls(self, documents: pl.DataFrame, settings: Settings) -> pl.DataFrame:
        """Like `match`, but only by URL, and silent about what matches nothing."""
        return _gathered(_by_url(documents, self.table.drop_nulls("url"), settings))

    def _by_row(self, documents: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
        """Row numbers count in the last source whose documents hold the `terms` that the answers quote."""
        pairs = documents.select("source", "row", "title", "text").join(given, on="row")
        text = pl.concat_str("title", "text", separator=" ", ignore_nulls=True).str.normalize("NFKC")
        quoted = text.str.to_lowercase().str.contains(
            pl.col("terms").str.normalize("NFKC").str.extract(r"\w+", 0), literal=True
        )
        sources = pairs.group_by("source").agg(agreement=quoted.mean().fill_null(1).round(1))
        sources = sources.filter(pl.col("agreement") >= _AGREEMENT).sort("agreement", "source")
        if len(pairs) and sources.is_empty():
            raise PagekinError(
                f"The rows of {self.name} are not those of any source given: its terms are not in the "
                "documents with those numbers. Give the source that was classified, in the same order."
            )
        return pairs.join(sources.tail(1), on="source")


def read_label_files(labels: Labels, settings: Settings) -> list[LabelFile]:
    """The tables that `labels` stands for."""

    def is_table(one: object) -> bool:
        return isinstance(one, os.PathLike) or as_frame(one) is not None

    if isinstance(labels, str) or is_table(labels):
        return [LabelFile.read(labels, settings)]  # type: ignore[arg-type]
    cells = list(labels) if isinstance(labels, Iterable) else [labels]
    if cells and all(map(is_table, cells)):
        return [LabelFile.read(one, settings) for one in cells]  # type: ignore[arg-type]
    table = pl.DataFrame({"label": pl.Series(map(_cell, cells), dtype=pl.String)}).with_row_index("row", 1)
    nothing = pl.lit(None, pl.String)
    return [
        LabelFile(
            "labels", table.with_columns(url=nothing, terms=nothing).drop_nulls("label"), False, len(cells)
        )
    ]


def _read(source: Source, settings: Settings) -> pl.DataFrame:
    """An answers file has its own columns, whichever the user chose for the documents' table."""
    read = partial(read_table, source, _FIELDS, [("url", "row"), ("label", "labels")])  # type: ignore[arg-type]
    try:
        return read(settings.column)
    except PagekinError:
        with suppress(PagekinError):
            if settings.column and (answers := read())["row"].is_not_null().any():
                return answers
        raise


def _gathered(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.group_by("source", "row").agg(pl.col("label").str.join(SEPARATOR))


def _cell(label: object) -> str | None:
    if isinstance(label, Iterable) and not isinstance(label, str | bytes):
        return SEPARATOR.join(map(str, label))
    is_missing = not isinstance(label, str) and str(label) in (
        "None",
        "nan",
        "<NA>",
    )  # as Python and pandas say so
    return None if is_missing else label.decode() if isinstance(label, bytes) else str(label)


def _chosen(table: pl.DataFrame) -> pl.Series:
    """Each row's labels. An answers file has `label` and `labels`, and whichever was edited counts."""
    label, labels, best = pl.col("label"), pl.col("labels"), pl.col("best")
    table = pl.DataFrame(tidy_together(table["label"], table["labels"], table["best"]))
    # Where the model was unsure it gave only a parent of `best`, which must not become a class.
    is_parent = best.str.starts_with(label + "/") & ~label.is_in(best.drop_nulls().implode())
    table = table.with_columns(label=pl.when(~is_parent.fill_null(False)).then(label))
    cleared = label.is_null() & (labels == best)
    chosen = pl.when(label == best).then(pl.coalesce(labels, label)).otherwise(pl.coalesce(label, labels))
    return table.select(label=pl.when(~cleared.fill_null(False)).then(chosen)).to_series()


def _by_url(documents: pl.DataFrame, given: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The documents that `given` names in any spelling, with its `line` and `label`."""
    rules = UrlRules.of(settings)

    def located(frame: pl.DataFrame) -> pl.DataFrame:
        urls = frame["url"].str.replace_all("\\", "/", literal=True).str.replace(r"\.(md|markdown)$", "")
        return frame.hstack(
            identified(urls, rules)["key"].str.extract_groups("^(?<host>[^/]*)(?<path>.*)").struct.unnest()
        )

    host, other = pl.col("host"), pl.col("host_right")
    pages = documents.select("source", "row", "url").head(len(documents) if len(given) else 0)
    pairs = located(pages).join(located(given.drop("row")), on="path")
    pairs = pairs.filter((host == other) | (host == "") | (other == ""))
    # Pages that differ only in a parameter share a key, but a label that is spelled as one of them is its.
    exact = pl.col("url") == pl.col("url_right")
    return pairs.filter(
        exact
        | ~exact.any().over("url_right")
        & ~(exact.any().over("source", "row") & pl.col("url_right").str.contains("?", literal=True))
    )
