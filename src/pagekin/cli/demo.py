from pathlib import Path

import click

from pagekin.cli.analyze import show
from pagekin.cli.terminal import progress_bars, say
from pagekin.settings import Settings


@click.command()
@click.option(
    "--out", default="pagekin-demo", show_default=True, metavar="DIR", help="Where to write it all."
)
def command(out: str) -> None:
    """Analyse a small simulated site and its log."""
    from pagekin.analysis.pipeline import analyze
    from pagekin.demo import write_demo

    site, log = write_demo(Path(out))
    say(f"Wrote a simulated site and log. Running: pagekin analyze {log} --pages {site} --out {out}\n")
    with progress_bars():
        run = analyze(log, site, out=out, settings=Settings(title="The Small Plot Handbook (simulated)"))
    show(run, out)
