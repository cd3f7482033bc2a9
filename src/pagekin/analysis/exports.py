"""The visible files of a run."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from pagekin.io.tables import write_table
from pagekin.report.site import render

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

TABLES = (
    *("pages", "memberships", "clusters", "levels", "sessions", "session_memberships"),
    *("steps", "links", "advice", "redirects", "crawlers", "changes"),
)
NAMES = ("report.html", "summary.json", "related.json", *(f"{table}.csv" for table in TABLES))
DECIMALS = 4  # more would show only rounding noise
MOST_URLS_IN_CELL = 200  # a spreadsheet's cell holds 32,767 characters


def export(run: "Run", folder: Path) -> None:
    """Write every file in `NAMES` into `folder`."""
    for name in TABLES:
        frame: pl.DataFrame = getattr(run, name)
        frame = frame.with_columns(
            pl.col(pl.Float32, pl.Float64).cast(pl.Float64).round(DECIMALS),
            pl.col(pl.List(pl.String)).list.head(MOST_URLS_IN_CELL),
        )
        write_table(frame, folder / f"{name}.csv")
    texts = {
        "summary.json": json.dumps(run.summary, indent=2, ensure_ascii=False),
        "related.json": _related_json(run),
        "report.html": render(run),
    }
    for name, text in texts.items():
        (folder / name).write_text(text + "\n", encoding="utf-8", newline="\n")


def _related_json(run: "Run") -> str:
    """A line for each page. It holds no "<", so it can be put inside a script element as it is."""
    entry = pl.struct(url="target", title="title", score=pl.col("score").cast(pl.Float64).round(DECIMALS))
    lists = run.related.group_by("url", maintain_order=True).agg(
        entry.struct.json_encode().str.join(",").alias("pages")
    )
    lists = (
        run.pages.filter("offered")
        .select("url")
        .join(lists, on="url", how="left", maintain_order="left")
        .fill_null("")
    )
    lines = (f"{json.dumps(url, ensure_ascii=False)}:[{pages}]" for url, pages in lists.iter_rows())
    return ("{\n" + ",\n".join(lines) + "\n}").replace("<", "\\u003c")
