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
    """Rows of the confusion matrix, for the classes that take part in most mistakes."""
    counts = {(cell["label"], cell["found"]): cell["count"] for cell in summary["confusions"]}
    mistakes: Counter[str] = Counter()
    for pair, count in counts.items():
        mistakes.update(dict.fromkeys(pair, count))
    worst = sorted(summary["classes"], key=lambda one: -mistakes[one["label"]])[:MATRIX_CLASSES]
    shown = sorted(worst, key=lambda one: one["label"])
    counts |= {(one["label"], one["label"]): one["correct"] for one in shown}
    return [
        {**one, "counts": [counts.get((one["label"], other["label"]), 0) for other in shown]} for one in shown
    ]
