import json
import os

import click

from pagekin._utils.parallel import Workers
from pagekin.cli import options
from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.settings import Settings


@click.command("sessions")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--out", required=True, metavar="FILE", help="Where to write: .csv, .jsonl or .parquet.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@options.with_workers
@options.with_settings(*options.LOGS, *options.INPUT)
def command(logs: tuple[str, ...], out: str, as_json: bool, settings: Settings, workers: Workers) -> None:
    """Turn access logs into a table of people's page views.

    A LOG is a file, a folder, a table of page views, or - for standard input.
    """
    # No matrix is multiplied here, and NumPy's idle threads would spin while the logs are read.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from pagekin.io.atomic import check_not_input
    from pagekin.io.tables import output_format
    from pagekin.logs import read_logs
    from pagekin.logs.input.files import find_files

    output_format(out)
    check_not_input(out, *(file.url for file in find_files(logs)))  # a JSON log has an output's suffix
    with progress_bars():
        traffic = read_logs(logs, settings, workers=workers)
        traffic.write(out)
    summary = traffic.summary
    warn(summary["warnings"])
    if as_json:
        say(json.dumps(summary, indent=2))
        return
    say_table(
        ["Lines", "Count"],
        [("views", summary["views"]), *summary["dropped"].items(), ("all", summary["lines"])],
    )
    say(f"\nSessions: {summary['sessions']:,}. Visitors: {summary['visitors']:,}. The views are in {out}.")
