"""pagekin suggest"""

from typing import Any

import click

from pagekin.cli import options
from pagekin.cli.classify import ENCODER
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.cli.train import LABELS, chosen, inputs
from pagekin.io.atomic import check_output


@click.command("suggest")
@click.argument("model")
@click.argument("source")
@click.option("--out", required=True, metavar="FILE", help="A .csv, .jsonl or .parquet file to write.")
@click.option("--top", type=int, metavar="N", help="How many documents to list.  [default: 50]")
@ENCODER
@options.with_settings(LABELS, *options.PAGES, *options.INPUT)
def command(model: str, source: str, out: str, encoder: str | None, **values: Any) -> None:
    """List the documents most worth labelling next.

    Fill in the file's label column, and give it to `train` with --labels. Documents that have a label,
    in SOURCE or by --labels, are not listed.
    """
    from pagekin.classify.model import Model
    from pagekin.classify.suggest import suggest_documents
    from pagekin.io.tables import output_format, write_table

    output_format(out)
    check_output(out, model, source, encoder, *inputs(values))
    warnings: list[str] = []
    with progress_bars():
        found = suggest_documents(
            Model.load(model, encoder=encoder), source, warnings=warnings, **chosen(**values)
        )
        write_table(found, out)
    warn(warnings)
    say(
        f"Wrote {len(found):,} documents to {out}. Fill in its label column, then train with --labels.",
        err=True,
    )
