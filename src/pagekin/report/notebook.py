"""Results as small readable tables, for `_repr_html_`."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from pagekin.report import document

ROWS_SHOWN = 15  # about a screen
ITEMS_SHOWN = 8  # of a list in one cell: about a line
# The frames worth a glance, where a result has them, and their telling columns.
FRAMES = {
    "clusters": ("cluster", "label", "pages", "views", "keywords"),
    "advice": ("kind", "source", "url", "fix", "reason"),
    "links": ("source", "target", "anchor", "reason"),
}


def html(result: Any) -> str:
    """An HTML fragment for a result with a `summary`: a run, or an evaluation of a run or a classifier."""
    summary: Mapping[str, Any] = result.summary
    figures = {key: _cell(value) for key, value in summary.items() if isinstance(value, int | float | str)}
    tables = [_table(name, rows, len(rows)) for name, rows in summary.items() if _is_table(rows)]
    for name, columns in FRAMES.items():
        frame = getattr(result, name, None)
        if isinstance(frame, pl.DataFrame) and len(frame) and set(columns) <= set(frame.columns):
            tables.append(_table(name, frame.head(ROWS_SHOWN).select(columns).to_dicts(), len(frame)))
    warnings = summary.get("warnings", ())
    return document.render(
        "notebook.html", title=type(result).__name__, figures=figures, warnings=warnings, tables=tables
    )


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _table(name: str, rows: Sequence[Mapping[str, Any]], length: int) -> dict[str, Any]:
    columns = list(rows[0])
    return {
        "name": name,
        "length": length,
        "columns": {column: isinstance(rows[0][column], int | float) for column in columns},
        "rows": [[_cell(row.get(column)) for column in columns] for row in rows[:ROWS_SHOWN]],
    }


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value[:ITEMS_SHOWN]))
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else "" if value is None else str(value)
