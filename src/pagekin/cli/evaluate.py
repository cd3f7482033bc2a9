import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pagekin.cli import classify_evaluation, options
from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.settings import Settings

HEADINGS = {
    "hit_at_1": "First",
    "hit_at_3": "Top 3",
    "hit_at_10": "Top 10",
    "mrr_at_10": "MRR",
    "rare_page_hit_at_10": "Top 10, rare pages",
    "clusters": "Clusters",
    "clicks_inside": "Clicks inside",
    "click_modularity": "Modularity",
    "text_cohesion": "Text cohesion",
}


@click.command()
@click.argument("source", metavar="DIR|SOURCE")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@options.with_settings(*classify_evaluation.OPTIONS, *options.PAGES, *options.INPUT)
def command(source: str, as_json: bool, settings: Settings, **for_classifier: Any) -> None:
    """Measure quality on held-out data.

    For a DIR that `pagekin analyze` wrote: how well recommendations and clusters predict the latest
    fifth of its sessions, beside simple baselines. For a SOURCE of labelled documents: how accurate a
    classifier trained on the rest is. Options other than --json are for the classifier.
    """
    from pagekin.io import run_folder

    # A run's outputs without their hidden folder are no documents to classify.
    if not (run_folder.holds_run(source) or Path(source, "related.json").is_file()):
        classify_evaluation.run(source, as_json, settings, **for_classifier)
        return
    context = click.get_current_context()
    for option in context.command.params:
        typed = context.get_parameter_source(option.name or "") == ParameterSource.COMMANDLINE
        if typed and option.name not in ("source", "as_json"):
            raise click.UsageError(f"{option.opts[0]} is for a classifier. A run keeps its own settings.")
    from pagekin.analysis.held_out import evaluate_run

    with progress_bars():
        summary = evaluate_run(source).summary
    warn(summary["warnings"])
    if as_json:
        say(json.dumps(summary, indent=2))
    else:
        _show(summary)


def _show(summary: dict[str, Any]) -> None:
    say(
        f"Learned from {summary['sessions']:,} sessions. Tested on {summary['clicks']:,} clicks of the "
        f"{summary['held_out_sessions']:,} latest, since {summary['since']}."
    )
    say(f"\nHow often the page that a visitor opened next was offered (±{summary['margin']}):\n")
    _table("Method", {row["method"]: row for row in summary["recommendations"]})
    say("\nHow well clusters hold those clicks and similar text (* is this run's setting):\n")
    _table("Clusters from", {_name(row): row for row in summary["clusters"]})
    say('\n"Top 10" there offers the most viewed pages of the cluster that the visitor is in.')


def _name(row: dict[str, Any]) -> str:
    if row["alpha"] is None:
        return row["method"]
    return f"--alpha {row['alpha']:g}" + " --no-prune" * (not row["pruned"]) + " *" * row["current"]


def _table(heading: str, rows: dict[str, dict[str, Any]]) -> None:
    columns = [name for name in next(iter(rows.values())) if name in HEADINGS]
    header = [heading, *(HEADINGS[name] for name in columns)]
    say_table(header, ([name, *(row[column] for column in columns)] for name, row in rows.items()))
