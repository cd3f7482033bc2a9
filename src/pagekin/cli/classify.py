"""pagekin classify"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.io.atomic import check_output

if TYPE_CHECKING:
    import polars as pl

ENCODER = click.option(
    "--encoder", metavar="NAME|DIR", help="Where to get the model's encoder, if this machine lacks it."
)


@click.command("classify")
@click.argument("model")
@click.argument("source")
@click.option("--out", required=True, metavar="FILE", help="A .csv, .jsonl or .parquet file to write.")
@click.option("--top", type=int, metavar="N", help="Also list each document's N likeliest classes.")
@click.option(
    "--min-confidence",
    type=float,
    metavar="P",
    help="Below this, label falls back to a parent class, or to none.  [default: 0.6]",
)
@ENCODER
@options.with_settings(*options.PAGES, *options.INPUT)
@options.with_workers
def command(model: str, source: str, out: str, encoder: str | None, **values: Any) -> None:
    """File documents with a model from `train`.

    SOURCE is a folder, archive, WARC file, table, or URL to crawl. Each document gets a row, in
    order: url, label (a class, its parent, or empty for none of these), best, confidence, terms,
    labels (every class that applies) and row. Once corrected, the file is a label file for `train`.
    """
    from threadpoolctl import threadpool_limits

    from pagekin.classify.model import Model, classify_batches
    from pagekin.io.tables import write_table
    from pagekin.pages import Notes

    check_output(out, model, source, encoder)
    notes, counts = Notes(), Counter[str]()
    typed = {name: value for name, value in values.items() if value is not None}
    # Batches already fill the cores, and BLAS's idle threads would spin on them.
    with progress_bars(), threadpool_limits(1, "blas"):
        answers = classify_batches(Model.load(model, encoder=encoder), source, notes=notes, **typed)
        write_table(_counted(answers, counts), out)
    warn(notes.all_warnings())
    say(
        f"Classified {counts['all']:,} documents: {counts['full']:,} have a class, "
        f"{counts['all'] - counts['full'] - counts['none']:,} only a parent, "
        f"{counts['none']:,} none. Wrote {out}.",
        err=True,
    )


def _counted(batches: "Iterable[pl.DataFrame]", counts: Counter[str]) -> "Iterator[pl.DataFrame]":
    for batch in batches:
        label = batch["label"]
        counts.update(all=len(batch), full=int((label == batch["best"]).sum()), none=label.null_count())
        yield batch
