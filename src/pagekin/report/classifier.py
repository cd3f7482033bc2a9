"""The report on a classifier: how often it is right, what it confuses, and each class's terms."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pagekin.report import document

MATRIX_CLASSES = 24  # more do not fit a screen or a sheet of paper


def render(summary: Mapping[str, Any]) -> str:
    """An evaluation's `summary`, as one HTML document with no script."""
    return document.render("classifier.html", result=summary, matrix=_matrix(summary))


def _matrix(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Rows of the confusion matrix, for the classes that take part in most mistakes.

    Any others share a last row and column, whose `label` is None, so that every document is in a cell.
    """
    mistakes: Counter[str] = Counter()
    for cell in summary["confusions"]:
        mistakes.update(dict.fromkeys((cell["label"], cell["found"]), cell["count"]))
    labels = {one["label"] for one in summary["classes"]} | mistakes.keys()
    shown = sorted(sorted(labels, key=lambda label: (-mistakes[label], label))[:MATRIX_CLASSES])

    def place(label: str) -> str | None:
        return label if label in shown else None

    right: Counter[str | None] = Counter()
    wrong: Counter[tuple[str | None, str | None]] = Counter()
    for one in summary["classes"]:
        right[place(one["label"])] += one["correct"]
    for cell in summary["confusions"]:
        wrong[place(cell["label"]), place(cell["found"])] += cell["count"]
    axis: list[str | None] = [*shown, None] if len(shown) < len(labels) else [*shown]
    rows = {label: [wrong[label, found] for found in axis] for label in axis}
    return [
        {"label": label, "right": right[label], "wrong": row, "tested": right[label] + sum(row)}
        for label, row in rows.items()
    ]
