"""pagekin train"""

from typing import Any

import click

from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.io.atomic import check_output

# What to learn from and how, shared with `evaluate`.
TRAINING = (
    click.option("--labels", metavar="FILE", help="A table of url and label, in place of folder names."),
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
        "--shortlist", type=int, metavar="N", help="Classes that the paper's ISM keeps.  [default: 3]"
    ),
)


def chosen(classifier: str | None, **values: Any) -> dict[str, Any]:
    """The options that were typed, by the library's names."""
    return {name: value for name, value in {"method": classifier, **values}.items() if value is not None}


@click.command("train")
@click.argument("source", required=False)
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
def command(source: str | None, out: str, **values: Any) -> None:
    """Learn to file documents into classes.

    SOURCE is a folder or archive whose folders are the classes, a table with a label column, pages
    that --labels names, or the folder that `analyze` wrote, whose clusters become the classes.
    "/" separates the levels of a label. Without SOURCE, the categories of --odp are the classes.
    """
    from pagekin.classify.train import train

    check_output(out, source, values["labels"], values["odp"])
    with progress_bars():
        model = train(source, **chosen(**values))
        model.save(out)
    warn(model.summary["warnings"])
    say(
        "Learned {classes:,} classes from {documents:,} documents.".format(**model.summary)
        + f" Wrote {out}.",
        err=True,
    )
