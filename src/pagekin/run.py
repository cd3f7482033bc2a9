"""The result of an analysis."""

from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True)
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
        advice: `id`, `kind`, `url`, `reason`, `visits`, `urls` (a list of every page concerned).
        related: `url`, `target`, `title`, `score`, best first.
        crawlers: `bot`, `section`, `status`, `hits`.
        changes: Since the previous run: `what` ("page", "cluster" or "advice"), `change` ("new",
            "gone", "moved" or "fixed"), `item` (a URL, cluster or advice id), `detail`.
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
