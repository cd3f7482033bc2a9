from pathlib import Path
from typing import TYPE_CHECKING

import click

from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.io.atomic import check_output
from pagekin.settings import Settings

if TYPE_CHECKING:
    from pagekin._utils.parallel import Workers


@click.command()
@click.argument("source")
@click.option("--out", required=True, metavar="FILE", help="The table to write: .csv, .jsonl or .parquet.")
@options.with_settings(*options.INPUT, *options.PAGES)
@options.with_workers
def command(source: str, out: str, settings: Settings, workers: "Workers") -> None:
    """Write each page's title, text and links as a table.

    SOURCE is a folder or archive of HTML, Markdown or text files, a WARC file, a table with a text or
    html column, or an http(s) URL to crawl.
    """
    from pagekin.io.tables import output_format, write_table
    from pagekin.pages import read_pages

    output_format(out)
    check_output(out, source)
    cache = None if "://" in out else Path(out).with_name(f".{Path(out).name}.crawl")
    with progress_bars():
        pages = read_pages(source, settings, cache=cache, workers=workers, brief=True)
        write_table(pages.table(), out)
    warn(pages.summary["warnings"])
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in pages.summary["skipped"].items())
    count = pages.summary["pages"]
    say(f"Wrote {count:,} page{'s' * (count != 1)} to {out}." + (f" Skipped: {skipped}." if skipped else ""))
