"""The result of an analysis."""

import shutil
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.parallel import together
from pagekin._utils.progress import stage
from pagekin.analysis import exports, saved
from pagekin.io import run_folder, serialize
from pagekin.io.atomic import PathLike
from pagekin.recommend.recommender import Recommender
from pagekin.settings import Settings
from pagekin.site.model import Site


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `analyze` found. Tables are Polars frames, joined by `url` and `cluster`.

    Attributes:
        summary: What `summary.json` holds.
        pages, memberships, clusters, levels, sessions, session_memberships, steps, links, advice, redirects,
            crawlers, changes: The CSV files of those names, which docs/reference/outputs.md describes.
        related: `url`, `target`, `title`, `score`, best first.
        recommender: Answers "which page next?".
        site: The pages, links and visits that it was made from, without `prose`, which repeats `text`.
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
    redirects: pl.DataFrame
    related: pl.DataFrame
    crawlers: pl.DataFrame
    changes: pl.DataFrame
    recommender: Recommender
    site: Site

    @classmethod
    @checked
    def load(cls, out: PathLike) -> Self:
        """The run that `analyze` last saved in the folder `out`."""
        with run_folder.reading(out) as folder:
            recommender = serialize.load_folder(folder / saved.RECOMMENDER)
            return cls(**saved.load_tables(folder), recommender=recommender, site=saved.load_site(folder))

    @property
    def settings(self) -> Settings:
        """The settings that it was made with."""
        return Settings(**self.summary["settings"])

    @checked
    def save(self, out: PathLike) -> None:
        """Write the report, the tables and the saved run into the folder `out`, as `analyze` does."""
        tables = {name: part for name, part in vars(self).items() if name not in ("recommender", "site")}
        with (
            stage("Writing the report"),
            run_folder.claimed(out, exports.NAMES),
            run_folder.new_run(out) as folder,
        ):
            together(
                partial(exports.export, self, folder / run_folder.STAGED),
                partial(serialize.save_folder, self.site, folder / saved.SITE),
                partial(serialize.save_folder, tables, folder / saved.TABLES),
                partial(serialize.save_folder, self.recommender, folder / saved.RECOMMENDER),
            )
            shutil.copy(folder / run_folder.STAGED / "report.html", folder)

    def __repr__(self) -> str:
        counts = (f"{self.summary[name]:,} {name}" for name in ("pages", "clusters", "sessions"))
        return f"<Run: {', '.join(counts)}>"

    def _repr_html_(self) -> str:
        from pagekin.report import notebook

        return notebook.html(self)
