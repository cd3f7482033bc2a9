"""Clusters of numbered works, restated as the tables that people read."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import one_hot, row_argmax, row_max, rows_of
from pagekin.cluster.labels import parents
from pagekin.cluster.naming.levels import Level
from pagekin.cluster.pipeline import Clustering
from pagekin.site.model import Site


def pages_table(site: Site, clustering: Clustering, positions: Floats) -> pl.DataFrame:
    works = pl.DataFrame(
        {
            "cluster": _ids(clustering.main, clustering.cluster),
            "membership": row_max(clustering.memberships),
            "coarse": _ids(clustering.coarse, clustering.coarse.cluster),
            "fine": _ids(clustering.fine, clustering.fine.cluster),
            "copy_of": site.works["url"],
            "unplaced": clustering.unplaced,
            "x": positions[:, 0],
            "y": positions[:, 1],
        }
    )
    return site.pages.hstack(works[site.pages["work"]]).select(
        *("url", "title", "views", "cluster", _if_placed("membership"), "visitors"),
        *("entrances", "search_entrances", "exits", "section", "coarse", "fine", "edition"),
        *(pl.when(~pl.col("original")).then("copy_of"), "supplied", "offered", "x", "y", "kind", "unplaced"),
    )


def memberships_table(site: Site, clustering: Clustering) -> pl.DataFrame:
    of_pages = clustering.memberships[site.pages["work"].to_numpy()]
    return _memberships(site.pages["url"], of_pages, clustering.main)


def clusters_table(site: Site, clustering: Clustering) -> pl.DataFrame:
    main, urls = clustering.main, site.works["url"]
    sessions = row_argmax(clustering.session_memberships)
    return _sizes(site, main).with_columns(
        entropy=clustering.entropy,
        sessions=np.bincount(sessions[sessions >= 0], minlength=len(main.ids)),
        keywords=_keywords(main),
        typical=pl.Series(
            [urls.gather(works).to_list() for works in clustering.typical], dtype=pl.List(pl.String)
        ),
        coarse=_parents(main, clustering.coarse),
        named_by=_named_by(main),
    )


def levels_table(site: Site, clustering: Clustering) -> pl.DataFrame:
    def rows(name: str, level: Level, parent: pl.Series | None) -> pl.DataFrame:
        return _sizes(site, level).select(
            pl.lit(name).alias("level"),
            pl.all(),
            parent=pl.lit(parent, pl.Int64),
            keywords=_keywords(level),
            named_by=_named_by(level),
        )

    fine = rows("fine", clustering.fine, _parents(clustering.fine, clustering.main))
    return pl.concat([rows("coarse", clustering.coarse, None), fine])


def sessions_table(site: Site, clustering: Clustering) -> pl.DataFrame:
    memberships = clustering.session_memberships
    sessions = _session_numbers(site).to_frame().hstack(clustering.sessions)
    sessions = sessions.with_columns(
        cluster=_ids(clustering.main, row_argmax(memberships)), membership=row_max(memberships)
    )
    return sessions.with_columns(_if_placed("membership"))


def session_memberships_table(site: Site, clustering: Clustering) -> pl.DataFrame:
    return _memberships(_session_numbers(site), clustering.session_memberships, clustering.main)


def steps_table(site: Site) -> pl.DataFrame:
    steps = site.views.drop_nulls("source").group_by("source", target="page").len("clicks")
    steps = steps.sort("clicks", "source", "target", descending=[True, False, False])
    return steps.with_columns(site.pages["url"].gather(steps[end]).alias(end) for end in ("source", "target"))


def _session_numbers(site: Site) -> pl.Series:
    return site.views["session"].unique(maintain_order=True)


def _ids(level: Level, columns: Ints) -> pl.Series:
    """Public ids for a level's columns, and null for -1."""
    return pl.Series("cluster", [*level.ids.tolist(), None], pl.Int64).gather(np.asarray(columns, np.int64))


def _if_placed(column: str) -> pl.Expr:
    return pl.when(pl.col("cluster").is_not_null()).then(column)


def _memberships(names: pl.Series, matrix: csr_array, level: Level) -> pl.DataFrame:
    rows = rows_of(matrix)
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    clusters, values = _ids(level, matrix.indices[order]), pl.Series("membership", matrix.data[order])
    return pl.DataFrame([names.gather(rows), clusters, values])


def _sizes(site: Site, level: Level) -> pl.DataFrame:
    members = one_hot(level.cluster[site.pages["work"].to_numpy()]).T.astype(np.int64)
    return pl.DataFrame(
        {
            "cluster": level.ids,
            "label": pl.Series([one.label for one in level.descriptions], dtype=pl.String),
            "pages": members.sum(axis=1),
            "views": members @ site.pages["views"].to_numpy(),
        }
    )


def _keywords(level: Level) -> pl.Series:
    return pl.Series([one.keywords for one in level.descriptions], dtype=pl.List(pl.String))


def _named_by(level: Level) -> pl.Series:
    return pl.Series(["user" if one.by_user else "pagekin" for one in level.descriptions], dtype=pl.String)


def _parents(level: Level, above: Level) -> pl.Series:
    return _ids(above, parents(level.cluster, above.cluster))
