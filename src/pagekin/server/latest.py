"""The latest run in a folder, held ready to answer and replaced whole when a newer one is saved."""

import asyncio
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from pagekin.analysis import saved
from pagekin.errors import PagekinError
from pagekin.io import run_folder, serialize
from pagekin.io.atomic import PathLike
from pagekin.recommend.recommender import Recommender

POLL_SECONDS = 1.0  # a look costs one small read

Row = dict[str, Any]


class Rows:
    """A table's rows by the value of one column."""

    def __init__(self, table: pl.DataFrame, key: str) -> None:
        table = table.drop_nulls(key).sort(key, maintain_order=True)
        spans = table.with_row_index().group_by(key).agg(pl.col("index").first(), pl.len())
        self._table = table.drop(key).rechunk()
        self._spans = {value: (first, count) for value, first, count in spans.iter_rows()}

    def __getitem__(self, value: object) -> list[Row]:
        return self.some(value, 0, len(self._table))

    def some(self, value: object, skip: int, most: int) -> list[Row]:
        first, count = self._spans.get(value, (0, 0))
        return self._table.slice(first + skip, max(min(count - skip, most), 0)).to_dicts()


@dataclass(frozen=True)
class Snapshot:
    """All that requests need of one run, and only about pages that may be named."""

    folder: Path
    recommender: Recommender
    report: str
    clusters: dict[str, Row]
    pages: Rows
    related: Rows
    memberships: Rows
    members: Rows

    @classmethod
    def load(cls, out: PathLike) -> "Snapshot":
        with run_folder.reading(out) as folder:
            tables, report = saved.load_tables(folder), (folder / "report.html").read_bytes().decode()
            recommender = serialize.load_folder(folder / saved.RECOMMENDER)
        pages = tables["pages"].filter("offered").drop("offered", "copy_of", "x", "y")
        clusters = tables["clusters"].with_columns(
            pl.col("typical").list.filter(pl.element().is_in(pages["url"].implode()))
        )
        labels = clusters.select("cluster", "label")
        members = pages.select("cluster", "url", "title", "views", "membership")
        return cls(
            folder=folder,
            recommender=recommender,
            report=report,
            clusters={str(row["cluster"]): row for row in clusters.to_dicts()},
            pages=Rows(pages, "url"),
            related=Rows(tables["related"].rename({"url": "of", "target": "url"}), "of"),
            memberships=Rows(tables["memberships"].join(labels, on="cluster", maintain_order="left"), "url"),
            members=Rows(members.sort("views", "url", descending=[True, False]), "cluster"),
        )

    def url_of(self, spelling: str) -> str | None:
        """How this run writes a page's URL. None if it has no such page that may be named."""
        page = self.recommender.catalogue.find(spelling)
        return None if page is None else self.recommender.catalogue.urls[page] or None


class Latest:
    """`run` is the newest run in `out` that could be loaded, and `fault` why a newer one could not."""

    def __init__(self, out: PathLike) -> None:
        self._out = out
        self.run = Snapshot.load(out)
        self.fault: str | None = None

    def refresh(self) -> None:
        try:
            if run_folder.current(self._out) != self.run.folder:
                self.run = Snapshot.load(self._out)
            self.fault = None
        except PagekinError as error:
            if str(error) != self.fault:
                logging.getLogger("pagekin").warning("Still serving the previous run. %s", error)
            self.fault = str(error)

    async def follow(self) -> None:
        """Refresh for ever, off the thread that answers requests."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self.refresh)
