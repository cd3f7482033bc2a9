"""The half of `pagekin evaluate` that tests a classifier."""

import json
from typing import Any

import click

from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.cli.train import TRAINING, chosen, inputs
from pagekin.io.atomic import check_output
from pagekin.settings import Settings

OPTIONS = (
    *TRAINING,
    click.option(
        "--test", metavar="SOURCE", help="Labelled documents to test on, in place of a 70/30 split."
    ),
    click.option("--report", metavar="FILE", help="Also write a classifier's evaluation as an HTML page."),
)
# About a screenful; --json has everything.
_ROWS_SHOWN = 10
_CLASSES_SHOWN = 40


def run(source: str, as_json: bool, settings: Settings, report: str | None = None, **options: Any) -> None:
    from pagekin.classify.evaluation import evaluate_classifier
    from pagekin.io.atomic import replacing

    if report:
        check_output(report, source, *inputs(options))
    with progress_bars():
        summary = evaluate_classifier(source, settings=settings, **chosen(**options)).summary
    warn(summary["warnings"])
    if report:
        from pagekin.report.classifier import render

        with replacing(report) as draft:
            draft.write_text(render(summary), encoding="utf-8")
    if as_json:
        say(json.dumps(summary, indent=2))
    else:
        _show(summary)


def _show(summary: dict[str, Any]) -> None:
    say("{split} Trained on {trained:,} documents, tested on {tested:,}.".format(**summary))
    say(
        "Accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, calibration error {calibration_error:.3f}.".format(
            **summary
        )
    )
    right = " ({labelled_accuracy:.0%} of them right)" if summary["labelled"] else ""
    say(
        (
            "{labelled:.0%} get a class" + right + ", {backed_off:.0%} only a parent, {unlabelled:.0%} none."
        ).format(**summary)
    )
    if len(summary["levels"]) > 1:
        _table("Levels", summary["levels"], "level", "classes", "accuracy", "macro_f1")
    title, classes = "Classes", [row | {"terms": " ".join(row["terms"][:5])} for row in summary["classes"]]
    if len(classes) > _CLASSES_SHOWN:
        title = f"The weakest {_CLASSES_SHOWN} of {len(classes):,} classes (--json has all)"
        classes = sorted((row for row in classes if row["tested"]), key=lambda row: row["f1"])[
            :_CLASSES_SHOWN
        ]
    _table(title, classes, "label", "trained", "tested", "precision", "recall", "f1", "terms")
    _table("Commonest confusions", summary["confusions"][:_ROWS_SHOWN], "label", "found", "count")
    doubted = [
        row | {"document": row["url"] or row["excerpt"][:60]} for row in summary["mislabelled"][:_ROWS_SHOWN]
    ]
    _table("Most likely mislabelled", doubted, "row", "label", "suggested", "confidence", "document")


def _table(title: str, rows: list[dict[str, Any]], *columns: str) -> None:
    if rows:
        say(f"\n{title}")
        say_table(columns, ([row[name] for name in columns] for row in rows))
