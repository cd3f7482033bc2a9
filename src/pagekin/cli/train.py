"""pagekin train"""

from pathlib import Path
from typing import Any

import click

from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.io.atomic import check_output

LABELS = click.option(
    "--labels",
    multiple=True,
    metavar="FILE",
    help="A table of url and label, or an edited answers file. Repeatable; the last counts most.",
)
# What to learn from and how, shared with `evaluate`.
TRAINING = (
    LABELS,
    click.option("--unlabelled", "--unlabeled", metavar="SOURCE", help="More documents, with no labels."),
    click.option("--classes", metavar="FILE", help="A table of label and, optionally, description."),
    click.option(
        "--encoder",
        metavar="NAME|DIR",
        help="Also use sentence vectors, from an ONNX model such as Xenova/all-MiniLM-L6-v2.",
    ),
    click.option(
        "--method",
        "classifier",
        type=click.Choice(["weighted", "paper"]),
        help="The classifier: paper is the published formulas.  [default: weighted]",
    ),
    click.option(
        "--odp", metavar="FILE", help="An Open Directory dump, or a table or list of its categories."
    ),
    click.option(
        "--shortlist", type=int, metavar="N", help="Classes that the paper's ISM keeps.  [default: 1]"
    ),
)
_FEW_EXAMPLES = 25  # a class: the encoder's gain is largest below this


def chosen(classifier: str | None = None, labels: tuple[str, ...] = (), **values: Any) -> dict[str, Any]:
    """The options that were typed, by the library's names."""
    files = labels[0] if len(labels) == 1 else [Path(name) for name in labels] or None
    typed = {"method": classifier, "labels": files, **values}
    return {name: value for name, value in typed.items() if value is not None}


def inputs(values: dict[str, Any]) -> list[str | None]:
    """The files and folders that options name, which no output may replace."""
    return [*values["labels"], *map(values.get, ("unlabelled", "classes", "encoder", "odp", "test"))]


@click.command("train")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--out", required=True, metavar="MODEL", type=click.Path(dir_okay=False), help="The file to write."
)
@click.option(
    "--depth",
    type=click.IntRange(1),
    metavar="N",
    help="Levels of ODP to learn, without SOURCE.  [default: 2]",
)
@options.with_settings(*TRAINING, *options.PAGES, *options.INPUT)
@options.with_workers
def command(sources: tuple[str, ...], out: str, **values: Any) -> None:
    """Learn to file documents into classes.

    A SOURCE is a folder or archive whose folders are the classes, a table with a label column, pages
    that --labels names, or the folder that `analyze` wrote, whose clusters become the classes.
    Documents without a label are learned from too; with --classes, none needs one.
    "/" separates the levels of a label, and "|" a document's several labels.
    """
    from pagekin.classify.train import train
    from pagekin.text.encoder import SUGGESTED

    check_output(out, *sources, *inputs(values))
    with progress_bars():
        model = train(*sources, **chosen(**values))
        model.save(out)
    summary = model.summary
    warn(summary["warnings"])
    learned = "Learned {classes:,} classes from {documents:,} labelled"
    learned += " and {unlabelled:,} unlabelled" * bool(summary["unlabelled"])
    say(f"{learned.format(**summary)} documents. Wrote {out}.", err=True)
    is_scarce = summary["documents"] < _FEW_EXAMPLES * summary["classes"] and summary["language"] == "en"
    if is_scarce and summary["method"] == "weighted" and not values["encoder"]:
        say(f'With few labels, try the "encoder" extra and --encoder {SUGGESTED}.', err=True)
