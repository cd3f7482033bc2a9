"""Labelled documents, from class folders, a table, a file of labels, or an analysis's clusters."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import Workers
from pagekin.analysis.run import Run
from pagekin.classify.data import label_tree
from pagekin.errors import PagekinError
from pagekin.io import run_folder
from pagekin.io.atomic import PathLike
from pagekin.io.tables import read_table
from pagekin.pages import Notes, documents
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified

COLUMNS = ("url", "title", "text", "headings", "lang")
# Time and memory grow with documents times classes.
MOST_CLASSES = 5_000
_LABEL_FIELDS = {
    "url": ["address", "uri", "path", "page", "page url", "page path", "link", "file", "filename"],
    "label": ["class", "category", "topic", "tag"],
}
_SPLIT = r"(?i)(.*[-_])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)"
_HOW_TO_LABEL = (
    "Put each class's documents in a folder of its own, add a label column, give --labels FILE "
    "with url and label columns, or train on the folder that `pagekin analyze` wrote."
)


@dataclass(frozen=True)
class Examples:
    """`frame` has `COLUMNS`, `label`, and `row`: the document's number in its source, from 1.

    `whole_urls` is false where the folders in the URLs are the labels, and so must not be read.
    """

    frame: pl.DataFrame
    whole_urls: bool = True
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls(frame, not _labels_are_folders(frame))


def read_examples(source: Source, labels: Source | None, settings: Settings, workers: Workers) -> Examples:
    """A source's labelled documents. Those without a label are left out, with a warning."""
    if labels is None and not isinstance(source, pl.DataFrame) and run_folder.holds_run(source):
        return Examples(_clustered(source).with_row_index("row", 1))
    given = None if labels is None else _read_labels(labels, settings)
    notes = Notes()
    with progress.stage("Reading documents"):
        found = pl.concat(documents(source, settings, workers=workers, notes=notes)).with_row_index("row", 1)
    warnings, by_folder = notes.all_warnings(), False
    if given is not None:
        found = _joined(found, given, settings, warnings)
    elif by_folder := found["label"].is_null().all():
        found = found.with_columns(label=_folder_labels(found, source))
    found = found.with_columns(label=label_tree.tidy(found["label"]))
    labelled = found.filter(pl.col("label").is_not_null()).select("row", *COLUMNS, "label")
    if labelled.is_empty():
        raise PagekinError(f"No document in {source_name(source)} has a label. {_HOW_TO_LABEL}")
    if len(labelled) < len(found):
        row, url = found.filter(pl.col("label").is_null()).select("row", "url").row(0)
        warnings.append(
            f"Documents left out for having no label: {len(found) - len(labelled):,}, "
            f"such as {url or f'row {row}'}."
        )
    return Examples(labelled, not (by_folder or _labels_are_folders(labelled)), warnings)


def checked_classes(labels: pl.Series) -> pl.Series:
    """The distinct labels in order, if a classifier can be made of them."""
    classes = labels.unique().sort()
    if len(classes) < 2:
        found = (
            f"Every labelled document is in one class, {classes[0]!r}"
            if len(classes)
            else "There is no class"
        )
        raise PagekinError(f"{found}, but a classifier needs at least two. {_HOW_TO_LABEL}")
    if len(classes) > MOST_CLASSES:
        raise PagekinError(
            f"There are {len(classes):,} classes, such as {classes[0]!r}, but the limit is {MOST_CLASSES:,}. "
            "Check that the labels name classes and not documents, or use fewer levels."
        )
    return classes


def _folder_labels(found: pl.DataFrame, source: Source) -> pl.Series:
    """Each document's folder, less the folders that are only packaging."""
    folders = found["folder"]
    # Site generators give each page a folder of its own: Billing/refunds/index.html.
    own = found["url"].str.contains(r"/(index\.\w+)?$") & folders.is_unique() & folders.str.contains("/")
    if 2 * own.sum() > len(found):
        folders = folders.str.replace("/[^/]*$", "").zip_with(own, folders)
    # An archive is usually made of the folder that holds the classes.
    is_archive = not isinstance(source, pl.DataFrame) and Path(source).is_file()
    if is_archive and folders.str.extract("^([^/]*)").n_unique() == 1 and folders.n_unique() > 1:
        folders = folders.str.replace("^[^/]*/?", "")
    tops = sorted(folders.str.extract("^([^/]+)/").drop_nulls().unique())
    if len(tops) > 1 and all(re.fullmatch(_SPLIT, top) for top in tops):
        raise PagekinError(
            f"The folders {', '.join(tops)} of {source_name(source)} are parts of a data set, not classes. "
            "Name the one to train on, and give `pagekin evaluate` the other with --test."
        )
    return folders


def _labels_are_folders(labelled: pl.DataFrame) -> bool:
    """Whether nearly every URL has a folder named as its class is."""

    def plain(text: str) -> str:
        return "".join(letter for letter in text.casefold() if letter.isalnum())

    sample = labelled.drop_nulls("url").select("url", "label").sort(pl.all())
    sample = sample.gather_every(1 + len(sample) // 1000)
    named = [
        plain(label.rpartition("/")[2]) in map(plain, unquote(url).replace("\\", "/").split("/")[:-1])
        for url, label in sample.iter_rows()
    ]
    return sum(named) > 0.9 * len(named)


def _read_labels(labels: Source, settings: Settings) -> pl.DataFrame:
    table = read_table(labels, _LABEL_FIELDS, required=["url", "label"], columns=settings.column).drop_nulls()
    if table.is_empty():
        raise PagekinError(f"No row of {source_name(labels)} has both a url and a label.")
    return table


def _joined(
    found: pl.DataFrame, given: pl.DataFrame, settings: Settings, warnings: list[str]
) -> pl.DataFrame:
    """`found` with the labels that name its pages, in any spelling. A page may have several."""
    rules = UrlRules.of(settings)

    def located(frame: pl.DataFrame) -> pl.DataFrame:
        urls = frame["url"].str.replace_all("\\", "/", literal=True).str.replace(r"\.(md|markdown)$", "")
        return frame.hstack(
            identified(urls, rules)["key"].str.extract_groups("^(?<host>[^/]*)(?<path>.*)").struct.unnest()
        )

    host, other = pl.col("host"), pl.col("host_right")
    pairs = located(found.select("row", "url")).join(located(given), on="path")
    pairs = pairs.filter((host == other) | (host == "") | (other == ""))
    # Pages that differ only in a parameter share a key, but a label that is spelled as one of them is its.
    exact = pl.col("url") == pl.col("url_right")
    pairs = pairs.filter(
        exact
        | ~exact.any().over("url_right")
        & ~(exact.any().over("row") & pl.col("url_right").str.contains("?", literal=True))
    )
    if pairs.is_empty():
        page = found["url"].drop_nulls().first()
        pages = f"the pages have URLs such as {page!s}" if page else "the documents have no url column"
        raise PagekinError(
            f"No label matches a page: the labels name URLs such as {given['url'][0]}, but {pages}. "
            "Make them agree, with --prefix or --rewrite if need be."
        )
    if (strays := given.join(pairs, left_on="url", right_on="url_right", how="anti")).height:
        warnings.append(
            f"Labels that match no page: {len(strays):,}, such as the one for {strays['url'][0]}."
        )
    pairs = (
        pairs.with_columns(label=label_tree.tidy(pairs["label"]))
        .unique(["row", "label"])
        .sort("row", "label")
    )
    if (several := pairs.filter(pl.col("row").is_duplicated())).height:
        warnings.append(
            f"Pages with several labels, which count for each: {several['row'].n_unique():,}, "
            f"such as {several['url'][0]}. If a query parameter tells them apart, name it with --keep-param."
        )
    return found.drop("label").join(
        pairs.select("row", "label"), on="row", how="left", maintain_order="left_right"
    )


def _clustered(folder: PathLike) -> pl.DataFrame:
    """The placed pages of a run, each under its cluster's label."""
    run = Run.load(folder)
    pages = run.site.pages
    name = pl.col("label").str.replace_all("/", " ")
    names = run.clusters.select(
        "cluster",
        label=pl.when(name.is_duplicated()).then(pl.format("{} ({})", name, "cluster")).otherwise(name),
    )
    placed = pages.filter("original", ~pl.col("generated")).join(run.pages.select("url", "cluster"), on="url")
    placed = placed.join(names, on="cluster").with_columns(headings=pl.lit(None, pl.String))
    if placed["label"].n_unique() < 2:
        raise PagekinError(f"The run in {os.fspath(folder)} has fewer than two clusters to file pages into.")
    return placed.sort("url").select(*COLUMNS, "label")
