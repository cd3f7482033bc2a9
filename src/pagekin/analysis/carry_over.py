"""What a previous run hands to the clustering: its clusters, their ids and their names."""

import numpy as np
import polars as pl

from pagekin._utils.frames import positions
from pagekin.analysis.previous import with_keys
from pagekin.analysis.run import Run
from pagekin.cluster.continuity import EarlierLevel
from pagekin.cluster.pipeline import Clustering
from pagekin.site.model import Site

_COLUMNS = {"main": "cluster", "coarse": "coarse", "fine": "fine"}  # of `Run.pages`, for each level


def earlier(site: Site, previous: Run | None) -> dict[str, EarlierLevel] | None:
    """Each level of `previous`, restated for the works of `site`."""
    if previous is None:
        return None
    before = with_keys(previous.pages, site).select("key", *_COLUMNS.values())
    before = site.pages.select("work", "key", "original").join(before, on="key")
    before = before.sort("work", ~pl.col("original"), "key").unique("work", keep="first")
    levels = {}
    for name, column in _COLUMNS.items():
        clusters = previous.clusters if name == "main" else previous.levels.filter(level=name)
        labels = np.full(len(site.works), -1, np.int32)
        labels[before["work"]] = positions(before[column], clusters["cluster"])
        named = clusters.drop_nulls("label")
        by_user = (pl.col("named_by") == "user").fill_null(_seems_the_users(previous) & (name == "main"))
        levels[name] = EarlierLevel(
            cluster=labels,
            ids=clusters["cluster"].to_numpy(),
            last_id=previous.summary["last_ids"][name],
            names=dict(named.filter(named_by="pagekin").select("cluster", "label").iter_rows()),
            users_names=dict(named.filter(by_user).select("cluster", "label").iter_rows()),
        )
    return levels


def last_ids(clustering: Clustering, previous: Run | None) -> dict[str, int]:
    """The highest id ever given at each level."""
    before = previous.summary["last_ids"] if previous else dict.fromkeys(_COLUMNS, 0)
    return {name: int(getattr(clustering, name).ids.max(initial=before[name])) for name in _COLUMNS}


def _seems_the_users(previous: Run) -> pl.Expr:
    """Format 1 does not say who named a cluster, but its settings hold the user's names."""
    return pl.col("label").is_in(list(previous.summary["settings"].get("names", {}).values()))
