from pathlib import Path
from typing import TYPE_CHECKING

import click

from pagekin._utils.wording import counted
from pagekin.advice import KINDS
from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.errors import PagekinError
from pagekin.settings import METHODS, Settings

if TYPE_CHECKING:
    from pagekin._utils.parallel import Workers
    from pagekin.analysis.run import Run

FINDINGS_STATUS = 3  # 1 is an error, and 2 a mistyped command
CLUSTERS_SHOWN = 10


@click.command()
@click.argument("logs", nargs=-1, metavar="[LOG]...")
@click.option(
    "--pages", metavar="SOURCE", help="A folder, archive, WARC file or table of pages, or a URL to crawl."
)
@click.option(
    "--out", required=True, metavar="DIR", help="Where to write the report, the tables and the saved run."
)
@click.option(
    "--previous",
    metavar="DIR",
    help="An earlier run: keep its cluster ids and labels, and show what changed.",
)
@options.with_settings(
    click.option("--title", help="The report's heading.  [default: the site's host name]"),
    click.option("--method", type=click.Choice(METHODS), help="How to cluster.  [default: graph]"),
    click.option(
        "--alpha", type=float, metavar="A", help="From 0 (use only) to 1 (content only).  [default: 0.5]"
    ),
    click.option(
        "--prune/--no-prune", help="Leave scattered sessions out of the clustering.  [default: prune]"
    ),
    click.option(
        "--fail-on",
        multiple=True,
        metavar="KIND",
        help=f"Exit with status {FINDINGS_STATUS} on this advice: {', '.join(KINDS)} or any. Repeatable.",
    ),
    *options.LOGS,
    *options.PAGES,
    *options.INPUT,
)
@options.with_workers
def command(
    logs: tuple[str, ...],
    pages: str | None,
    out: str,
    previous: str | None,
    settings: Settings,
    workers: "Workers",
) -> None:
    """Cluster a site's pages, and write a report with advice.

    Give access logs, --pages, or both.
    """
    fail_on = settings.fail_on
    if unknown := [kind for kind in fail_on if kind not in (*KINDS, "any")]:
        raise PagekinError(f"--fail-on is {unknown[0]!r}, but must be {', '.join(KINDS)} or any.")
    from pagekin.analysis.pipeline import analyze

    with progress_bars():
        run = analyze(logs, pages, out=out, previous=previous, settings=settings, workers=workers)
    show(run, out)
    unchecked = run.summary["unchecked"]
    warn(
        f"--fail-on {kind} was not checked, for want of {unchecked[kind]}."
        for kind in fail_on
        if kind in unchecked
    )
    if failing := [kind for kind in run.advice["kind"] if kind in fail_on or "any" in fail_on]:
        say(f"Failing on {counted(len(failing), 'finding')}: {', '.join(dict.fromkeys(failing))}.", err=True)
        raise SystemExit(FINDINGS_STATUS)


def show(run: "Run", out: str) -> None:
    """Say what was found and where to look."""
    summary = run.summary
    warn(summary["warnings"])
    visits = f" and {counted(summary['sessions'], 'session')}" if summary["lines"] else ""
    say(f"Found {counted(summary['clusters'], 'cluster')} in {counted(summary['pages'], 'page')}{visits}.")
    if len(run.clusters):
        columns = ["cluster", "pages", *["views"] * bool(visits), "label"]
        say()
        say_table(columns, run.clusters.head(CLUSTERS_SHOWN).select(columns).iter_rows())
        if len(run.clusters) > CLUSTERS_SHOWN:
            say(f"... and {len(run.clusters) - CLUSTERS_SHOWN:,} more in clusters.csv")
    say()
    say(f"{counted(len(run.advice), 'finding')} in advice.csv")
    say(f"{counted(len(run.links), 'missing link')} in links.csv")
    if summary["previous"]:
        say(f"{counted(len(run.changes), 'change')} since the previous run in changes.csv")
    say(f"Open {Path(out, 'report.html')}")
