"""Training documents and their labels: from folders, a column, label files, or an analysis's clusters."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.classify.data import label_tree
from pagekin.classify.data.class_list import read_class_list
from pagekin.classify.data.label_files import Labels, read_label_files
from pagekin.errors import PagekinError
from pagekin.io import run_folder
from pagekin.io.atomic import PathLike
from pagekin.io.tables.columns import choices
from pagekin.pages import Notes, documents
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.settings import DEFAULTS, Settings

COLUMNS = ("url", "title", "text", "headings", "lang")
MAX_CLASSES = 5_000  # time and memory grow with documents times classes
_SCHEMA = pl.Schema(
    {"source": pl.Int32, "row": pl.UInt32}
    | dict.fromkeys([*COLUMNS, "label", "folder"], pl.String)
    | {"links": pl.List(pl.String)}
)
_EXCERPT = 240  # characters; a judgement: two or three lines of a spreadsheet's cell
_SPLIT = r"(?i)(.*[-_])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)"
_HOW_TO_LABEL = (
    "Put each class's documents in a folder of its own, add a label column, give --labels FILE with url and "
    "label columns, name the classes with --classes FILE, or train on the folder that `analyze` wrote."
)


@dataclass(frozen=True)
class Examples:
    """Documents to learn from.

    Attributes:
        frame: `row` (a document's number in its source, from 1), `COLUMNS`, `label` (see `label_tree.tidy`;
            null if it has none) and, optionally, `links`.
        whole_urls: False where the folders in the URLs are the labels, and so must not be read.
        listed: `label` and `description`, if the user listed the classes.
    """

    frame: pl.DataFrame
    whole_urls: bool = True
    warnings: list[str] = field(default_factory=list)
    listed: pl.DataFrame | None = None

    @property
    def labelled(self) -> pl.DataFrame:
        return self.frame.drop_nulls("label")

    def classes(self) -> pl.Series:
        """The distinct labels in order, if a classifier can be made of them."""
        classes = label_tree.each(self.frame["label"].unique())
        classes = (
            pl.concat([classes, *([] if self.listed is None else [self.listed["label"]])]).unique().sort()
        )
        if len(classes) < 2:
            found = f"There is only one class, {classes[0]!r}" if len(classes) else "There is no class"
            raise PagekinError(f"{found}, but a classifier needs at least two. {_HOW_TO_LABEL}")
        if len(classes) > MAX_CLASSES:
            raise PagekinError(
                f"There are {len(classes):,} classes, such as {classes[0]!r}, but the limit is "
                f"{MAX_CLASSES:,}. Check that the labels name classes and not documents, or use fewer levels."
            )
        return classes


def read_examples(
    sources: Sequence[Source],
    *,
    labels: Labels | None = None,
    unlabelled: Source | None = None,
    classes: Source | None = None,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    is_test: bool = False,
) -> Examples:
    """Every document of some sources. The arguments are those of `train`.

    The `labels` of a test set were meant for the training set too, so only those that name its URLs count.
    """
    listed = None if classes is None else read_class_list(classes, settings.column)
    everything, warnings = [*sources, *([] if unlabelled is None else [unlabelled])], list[str]()
    found = read_documents(sources, settings, workers, warnings)
    if unlabelled is not None:
        # Its labels are ignored, so it need not have the column that was chosen for them.
        columns = [choice for choice in settings.column if "label" not in choices([choice])]
        more = read_documents([unlabelled], replace(settings, column=columns), workers, warnings)
        found = pl.concat([found, more.with_columns(pl.col("source") + len(sources), label=None)])
    found, named = with_given_labels(found, labels, settings, warnings, is_test)

    parts, by_folder = [found.clear()], False
    for (number,), part in found.partition_by("source", as_dict=True).items():
        if number < len(sources) and number not in named and part["label"].is_null().all():
            folders = _folder_labels(part, sources[number], listed)
            part, by_folder = part.with_columns(label=folders), by_folder or folders.is_not_null().any()
        parts.append(part)
    found = pl.concat(parts)
    if listed is None:
        found = found.with_columns(label_tree.tidy(found["label"]))
        if found["label"].is_null().all():
            where = ", ".join(map(source_name, everything))
            raise PagekinError(f"No document in {where} has a label. {_HOW_TO_LABEL}")
    else:
        own, names = label_tree.tidy_together(found["label"], listed["label"])
        found, listed = found.with_columns(own), listed.with_columns(names)
        if others := sorted(set(label_tree.each(own.unique())) - set(names)):
            warnings.append(f"Labels added to the list of classes: {len(others):,}, such as {others[0]!r}.")
    found = _latest_labels(found).drop("source", "folder")
    return Examples(found, not (by_folder or labels_are_folders(found)), warnings, listed)


def read_documents(
    sources: Sequence[Source], settings: Settings, workers: Workers, warnings: list[str]
) -> pl.DataFrame:
    """The documents of each `source` (a number from 0), by `row`, with their own labels as they are typed."""
    parts = [pl.DataFrame(schema=_SCHEMA)]
    for number, source in enumerate(sources):
        notes = Notes()
        if isinstance(source, str | os.PathLike) and run_folder.holds_run(source):
            found = _clustered(source, notes).with_row_index("row", 1)
        else:
            with progress.stage("Reading documents"):
                found = pl.concat(documents(source, settings, workers=workers, notes=notes, links=True))
            found = found.filter(~pl.col("redirect") | pl.col("label").is_not_null()).rename(
                {"number": "row"}
            )
        found = found.with_columns(source=pl.lit(number, pl.Int32))
        parts.append(found.match_to_schema(_SCHEMA, missing_columns="insert", extra_columns="ignore"))
        warnings += notes.all_warnings()
    return pl.concat(parts)


def with_given_labels(
    found: pl.DataFrame, labels: Labels | None, settings: Settings, warnings: list[str], by_url: bool = False
) -> tuple[pl.DataFrame, set[int]]:
    """`found` with the labels of some files, of which the last counts most; and the sources they name."""
    files = [] if labels is None else read_label_files(labels, settings)
    given = [
        file.match_urls(found, settings) if by_url else file.match(found, settings, warnings)
        for file in files
    ]
    for file, pairs in zip(files, given, strict=True):
        if not file.corrections:
            found = found.with_columns(
                pl.when(~pl.col("source").is_in(pairs["source"].implode())).then("label")
            )
    for pairs in given:
        found = found.update(pairs, on=["source", "row"], maintain_order="left")
    return found, {number for pairs in given for number in pairs["source"].unique()}


def excerpt() -> pl.Expr:
    """Enough of a document to recognise it by, on one line."""
    opening = pl.concat_str("title", pl.col("text").str.head(_EXCERPT), separator=" ", ignore_nulls=True)
    return opening.str.replace_all(r"\s+", " ").str.head(_EXCERPT).str.strip_chars()


def _latest_labels(found: pl.DataFrame) -> pl.DataFrame:
    """Of a document in several sources, the last one's label. A page listed under two labels has both."""
    label, source = pl.col("label"), pl.col("source")
    if found["source"].n_unique() > 1:
        # Pages with no text differ only in their URLs.
        document = pl.struct("title", "text", pl.when(pl.col("text").fill_null("") == "").then("url")).hash()
        latest = source.filter(label.is_not_null()).max().over(document)
        found = found.filter(latest.is_null() | (source == latest))
    page = pl.struct("source", "url", "text")
    if found["url"].drop_nulls().is_duplicated().any():
        listed = pl.col("url").is_not_null() & label.is_not_null()
        joined = pl.when(listed).then(label.drop_nulls().str.join("|").over(page)).otherwise(label)
        found = found.with_columns(label=joined).filter(~listed | pl.struct(page, label).is_first_distinct())
        found = found.with_columns(label_tree.tidy(found["label"]))
    return found


def _folder_labels(found: pl.DataFrame, source: Source, listed: pl.DataFrame | None) -> pl.Series:
    """Each document's folder, less the folders that are only packaging, or are not `listed` classes."""
    folders = found["folder"]
    # Site generators give each page a folder of its own: Billing/refunds/index.html.
    own = found["url"].str.contains(r"/(index\.\w+)?$") & folders.is_unique() & folders.str.contains("/")
    if 2 * own.sum() > len(found):
        folders = folders.str.replace("/[^/]*$", "").zip_with(own, folders)
    # An archive is usually made of the folder that holds the classes.
    is_archive = isinstance(source, str | os.PathLike) and Path(source).is_file()
    if is_archive and folders.str.extract("^([^/]*)").n_unique() == 1 and folders.n_unique() > 1:
        folders = folders.str.replace("^[^/]*/?", "")
    if listed is not None:
        folders, names = label_tree.tidy_together(folders, listed["label"])
        return folders.zip_with(folders.is_in(names.implode()).fill_null(False), folders.clear(len(folders)))
    tops = sorted(folders.str.extract("^([^/]+)/").drop_nulls().unique())
    if len(tops) > 1 and all(re.fullmatch(_SPLIT, top) for top in tops):
        raise PagekinError(
            f"The folders {', '.join(tops)} of {source_name(source)} are parts of a data set, not classes. "
            "Name the one to train on, and give `pagekin evaluate` the other with --test."
        )
    return folders


def labels_are_folders(found: pl.DataFrame) -> bool:
    """Whether nearly every URL has a folder named as its class is."""

    def plain(text: str) -> str:
        return "".join(letter for letter in text.casefold() if letter.isalnum())

    sample = found.select("url", "label").drop_nulls().sort(pl.all())
    sample = sample.gather_every(1 + len(sample) // 1000)
    named = [
        plain(label.rpartition("/")[2]) in map(plain, unquote(url).replace("\\", "/").split("/")[:-1])
        for url, label in sample.iter_rows()
    ]
    return sum(named) > 0.9 * len(named)


def _clustered(folder: PathLike, notes: Notes) -> pl.DataFrame:
    """The placed pages of a run, each under its cluster's label. A model holds words, so only public ones."""
    from pagekin.analysis.run import Run  # slow to import

    run = Run.load(folder)
    name = pl.col("label").str.replace_all("[/|]", " ")
    names = run.clusters.select(
        "cluster",
        label=pl.when(name.is_duplicated()).then(pl.format("{} ({})", name, "cluster")).otherwise(name),
    )
    pages = run.site.pages.filter("original", ~pl.col("generated"))
    placed = pages.join(run.pages.select("url", "cluster"), on="url").join(names, on="cluster")
    public = placed.filter("offered")
    if len(public) < len(placed):
        notes.warnings.append(
            f"Pages left out, as nothing shows them to be public: {len(placed) - len(public):,}."
        )
    if public["label"].n_unique() < 2:
        raise PagekinError(
            f"The run in {os.fspath(folder)} has fewer than two clusters with public pages. To learn from "
            "private ones, train on the pages with --labels and a table of url and label."
        )
    return public.sort("url").select("url", "title", "text", "lang", "label")
