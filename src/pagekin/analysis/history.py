"""From run to run: ids and labels that last, and what changed."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import polars as pl

from pagekin.cluster.clustering import Clustering, Level
from pagekin.pages.addresses import identified
from pagekin.recommend.catalogue import Catalogue
from pagekin.run import Run
from pagekin.site import Site
from pagekin.urls import UrlRules

SAME_CLUSTER = 0.4  # the Jaccard overlap, over pages in both runs, at which a cluster persists
SURE_MEMBERSHIP = 0.6  # a page between two clusters may tip either way, which is no news
CHANGES = pl.Schema(dict.fromkeys(("what", "change", "item", "detail"), pl.String))


def carry_over(site: Site, clustering: Clustering, previous: Run) -> Clustering:
    """`clustering`, in which clusters that persist have their previous ids and labels."""
    before = _keyed(previous.pages, site).join(site.pages.select("work", "key"), on="key")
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


def changes(site: Site, run: Run, previous: Run) -> pl.DataFrame:
    """What is new, gone, moved or fixed. Only pages that may be named in public are listed."""
    now, then = _keyed(run.pages, site), _keyed(previous.pages, site)
    labels = dict(pl.concat([previous.clusters, run.clusters]).select("cluster", "label").iter_rows())
    was, became = (
        pl.col(name).replace_strict(labels, return_dtype=pl.String) for name in ("cluster_right", "cluster")
    )
    moved = now.join(then, on="key", maintain_order="left").filter(
        "offered",
        pl.col("cluster") != pl.col("cluster_right"),
        pl.min_horizontal("membership", "membership_right") >= SURE_MEMBERSHIP,
    )
    finding = pl.format("{} at {}: {}", "kind", pl.col("url").fill_null("the site"), "reason")
    # A finding that was dismissed, or that this run could not look for, has not been fixed.
    silent = [*run.summary["unchecked"], *run.summary["settings"]["dismiss"]]
    open_before = previous.advice.filter(~pl.col("id").is_in(silent), ~pl.col("kind").is_in(silent))
    if any(previous.summary[given] and not run.summary[given] for given in ("lines", "supplied_pages")):
        open_before = open_before.clear()
    return pl.concat(
        [
            _rows(
                "cluster",
                "new",
                _only_in(run.clusters, previous.clusters, "cluster"),
                "cluster",
                pl.col("label"),
            ),
            _rows(
                "cluster",
                "gone",
                _only_in(previous.clusters, run.clusters, "cluster"),
                "cluster",
                pl.col("label"),
            ),
            _rows("advice", "new", _unreported(run.advice, previous.advice), "id", finding),
            _rows("advice", "fixed", _unreported(open_before, run.advice), "id", finding),
            _rows("page", "new", _only_in(now.filter("offered"), then, "key"), "url", pl.col("title")),
            _rows("page", "gone", _only_in(then.filter("offered"), now, "key"), "url", pl.col("title")),
            _rows("page", "moved", moved, "url", pl.format("From “{}” to “{}”", was, became)),
        ]
    )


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
        dataclasses.replace(one, label=labels.get(at, one.label)) for at, one in enumerate(level.descriptions)
    ]
    return dataclasses.replace(level, descriptions=described)


def _keyed(pages: pl.DataFrame, site: Site) -> pl.DataFrame:
    """A page's written URL follows its visitors' spelling, which may differ between runs."""
    rules = UrlRules(params=site.rules.params)
    return pages.with_columns(key=identified(pages["url"], rules)["key"].fill_null(pages["url"]))


def _only_in(frame: pl.DataFrame, other: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame.join(other, on=column, how="anti", maintain_order="left")


def _unreported(advice: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Findings that `other` has neither by id nor, as repeats are grouped, inside another finding."""
    ours, theirs = (frame.select("id", "kind", "urls").explode("urls") for frame in (advice, other))
    regrouped = ours.join(theirs, on=["kind", "urls"], how="semi")
    left = _only_in(advice, other, "id")
    return left.filter(
        pl.col("id").is_in(ours.join(regrouped, on=["id", "urls"], how="anti")["id"].implode())
    )


def _rows(what: str, change: str, frame: pl.DataFrame, item: str, detail: pl.Expr) -> pl.DataFrame:
    rows = frame.with_columns(what=pl.lit(what), change=pl.lit(change), item=pl.col(item), detail=detail)
    return rows.select(CHANGES.names()).cast(CHANGES)
