from pathlib import Path
from typing import TYPE_CHECKING

import click

from pagekin._utils.wording import counted
from pagekin.advice import BROKEN, KINDS
from pagekin.cli import gate, options
from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.settings import METHODS, Settings

if TYPE_CHECKING:
    from pagekin._utils.parallel import Workers
    from pagekin.analysis.run import Run

CLUSTERS_SHOWN = 10  # with the totals, they fit a terminal of 24 lines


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
@gate.BASELINE
@options.with_settings(
    click.option("--title", help="The report's heading.  [default: the site's host name]"),
    click.option("--method", type=click.Choice(METHODS), help="How to cluster.  [default: graph]"),
    click.option(
        "--alpha", type=float, metavar="A", help="From 0 (use only) to 1 (content only).  [default: 0.5]"
    ),
    click.option(
        "--prune/--no-prune", help="Leave scattered sessions out of the clustering.  [default: prune]"
    ),
    gate.fail_on_option(KINDS),
    *gate.LINK_CHECK,
    options.PUBLIC,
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
    baseline: str | None,
    settings: Settings,
    workers: "Workers",
) -> None:
    """Cluster a site's pages, and write a report with advice.

    Give access logs, --pages, or both.
    """
    # A baseline has no use but for a gate, so it asks for the one that `check` has.
    gated = gate.gated_kinds(settings.fail_on or (BROKEN if baseline else ()), KINDS)
    from pagekin.advice.baseline import Baseline
    from pagekin.analysis.pipeline import analyze

    known = Baseline.read(baseline)  # first, as it may be the advice.csv that this run replaces
    with progress_bars():
        run = analyze(logs, pages, out=out, previous=previous, settings=settings, workers=workers)
    show(run, out)
    unchecked = run.summary["unchecked"]
    if not pages and not settings.fail_on:
        gated = ["broken_link"] if baseline else []  # all that a log shows
    gate.close(known.new(run.advice), unchecked, gated)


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
    for sentence in gate.lack_sentences(summary["unchecked"]):
        say(sentence)
    say(f"{counted(len(run.advice), 'finding')} in advice.csv")
    if len(run.redirects):
        say(f"{counted(len(run.redirects), 'likely redirect')} in redirects.csv")
    say(f"{counted(len(run.links), 'missing link')} in links.csv")
    if dismissed := sum(summary["dismissed"].values()):
        say(f"{dismissed:,} more dismissed")
    if summary["previous"]:
        say(f"{counted(len(run.changes), 'change')} since the previous run in changes.csv")
    say(f"Open {Path(out, 'report.html')}")
