"""From run to run: cluster ids and labels that last."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import polars as pl

from pagekin.analysis.previous import with_keys
from pagekin.analysis.run import Run
from pagekin.cluster.pipeline import Clustering, Level
from pagekin.site.lookup import Catalogue
from pagekin.site.model import Site

SAME_CLUSTER = 0.4  # the Jaccard overlap, over pages in both runs, at which a cluster persists


def carry_over(site: Site, clustering: Clustering, previous: Run) -> Clustering:
    """`clustering`, in which clusters that persist have their previous ids and labels."""
    before = with_keys(previous.pages, site).join(site.pages.select("work", "key"), on="key")
    levels = {}
    for name, column in (("main", "cluster"), ("coarse", "coarse"), ("fine", "fine")):
        old = previous.clusters if name == "main" else previous.levels.filter(level=name)
        labels = dict(old.select("cluster", "label").iter_rows())
        pairs = before.select("work", old=column).unique()
        levels[name] = _matched(getattr(clustering, name), pairs, labels, previous.summary["last_ids"][name])
    return dataclasses.replace(clustering, **levels)  # type: ignore[arg-type]


def last_ids(clustering: Clustering, previous: Run | None) -> dict[str, int]:
    """The highest id ever given at each level. None is used twice."""
    return {
        name: int(
            getattr(clustering, name).ids.max(initial=previous.summary["last_ids"][name] if previous else 0)
        )
        for name in ("main", "coarse", "fine")
    }


def named(site: Site, clustering: Clustering, names: Mapping[str, str]) -> tuple[Clustering, list[str]]:
    """`clustering` with the user's names, each given to the cluster that holds its URL; and warnings."""
    if not names:
        return clustering, []
    catalogue = Catalogue.of(site)
    labels: dict[int, str] = {}
    warnings = []
    for url, name in names.items():
        page = catalogue.find(url)
        cluster = -1 if page is None else int(clustering.cluster[site.pages["work"][page]])
        if cluster < 0:
            warnings.append(f'[names] has "{name}" for {url}, which is not the URL of a page in a cluster.')
        elif labels.setdefault(cluster, name) != name:
            warnings.append(
                f'The name "{name}" is not used: {url} is now in the cluster "{labels[cluster]}".'
            )
    return dataclasses.replace(clustering, main=_relabelled(clustering.main, labels)), warnings


def _matched(level: Level, pairs: pl.DataFrame, labels: dict[int, str], last: int) -> Level:
    """Pair new clusters with old ones, greatest overlap first. `pairs` gives each `work`'s `old` cluster."""
    pairs = (
        pairs.with_columns(new=level.cluster[pairs["work"].to_numpy()])
        .filter(pl.col("new") >= 0)
        .drop_nulls()
    )
    shared = pl.col("len")
    overlap = shared / (shared.sum().over("old") + shared.sum().over("new") - shared)
    ranked = (
        pairs.group_by("new", "old")
        .len()
        .with_columns(overlap=overlap)
        .filter(pl.col("overlap") >= SAME_CLUSTER)
    )
    kept: dict[int, int] = {}
    for new, old in ranked.sort(-pl.col("overlap"), "new", "old").select("new", "old").iter_rows():
        if new not in kept and old not in kept.values():
            kept[new] = old
    ids = np.array([kept.get(at, 0) for at in range(len(level.ids))], np.int64)
    ids[ids == 0] = last + 1 + np.arange(len(ids) - len(kept))
    return _relabelled(dataclasses.replace(level, ids=ids), {new: labels[old] for new, old in kept.items()})


def _relabelled(level: Level, labels: Mapping[int, str]) -> Level:
    described = [
        dataclasses.replace(one, label=labels.get(at) or one.label)
        for at, one in enumerate(level.descriptions)
    ]
    return dataclasses.replace(level, descriptions=described)
