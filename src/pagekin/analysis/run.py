"""The result of an analysis."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from pagekin.analysis import saved
from pagekin.io import run_folder
from pagekin.io.atomic import PathLike
from pagekin.recommend.recommender import Recommender


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `analyze` found. Tables are Polars frames, joined by `url` and `cluster`.

    Attributes:
        summary: What `summary.json` holds.
        pages: `url`, `title`, `views`, `cluster` (null where no evidence places the page),
            `membership`, `visitors`, `entrances`, `search_entrances`, `exits`, `section`, `coarse`,
            `fine`, `edition`, `copy_of` (the URL of the page that stands for this one, or null),
            `supplied`, `offered`, `x`, `y`.
        memberships: `url`, `cluster`, `membership`: the fuzzy result.
        clusters: `cluster`, `label`, `pages`, `views`, `entropy`, `sessions`, `keywords` (a list),
            `typical` (a list of URLs), `coarse`.
        levels: The coarser and finer clusters: `level` ("coarse" or "fine"), `cluster`, `label`,
            `pages`, `views`, `parent` (for a fine one, the cluster that holds it).
        sessions: `session`, `views`, `entropy`, `pruned`, `cluster`, `membership`.
        session_memberships: `session`, `cluster`, `membership`.
        steps: `source`, `target`, `clicks`: every step between two pages.
        links: Missing links: `source`, `target`, `score`, `anchor`, `reason`.
        advice: `id`, `kind`, `url`, `reason`, `visits`, `urls` (a list of every page concerned),
            `private` (left out of the report).
        related: `url`, `target`, `title`, `score`, best first.
        crawlers: `bot`, `section`, `status`, `hits`.
        changes: Since the previous run: `what` ("page", "cluster" or "advice"), `change` ("new",
            "gone", "moved" or "fixed"), `item` (a URL, cluster or advice id), `detail`.
        recommender: Answers "which page next?".
    """

    summary: dict[str, Any]
    pages: pl.DataFrame
    memberships: pl.DataFrame
    clusters: pl.DataFrame
    levels: pl.DataFrame
    sessions: pl.DataFrame
    session_memberships: pl.DataFrame
    steps: pl.DataFrame
    links: pl.DataFrame
    advice: pl.DataFrame
    related: pl.DataFrame
    crawlers: pl.DataFrame
    changes: pl.DataFrame
    recommender: Recommender

    @classmethod
    def load(cls, out: PathLike) -> Self:
        """The run that `analyze` last saved in the folder `out`."""
        folder = run_folder.current(out)
        with saved.reading(out):
            return cls(**saved.load_parts(folder), recommender=Recommender.load(folder / "recommender"))

    def write_to(self, folder: Path) -> None:
        """Fill a new run's folder. `analyze` calls this when given `out`."""
        saved.save_parts(folder, {name: part for name, part in vars(self).items() if name != "recommender"})
        self.recommender.save(folder / "recommender")

    def __repr__(self) -> str:
        counts = (f"{self.summary[name]:,} {name}" for name in ("pages", "clusters", "sessions"))
        return f"<Run: {', '.join(counts)}>"

    def _repr_html_(self) -> str:
        from pagekin.report import notebook

        return notebook.html(self)
