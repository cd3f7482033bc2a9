"""The second pass over a bucket: what each visitor did, in a few numbers."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin.logs.parse.times import DAY, HOUR, MINUTE, SECOND
from pagekin.logs.passes.spill import Part, load
from pagekin.logs.rows import Kind, was_shown

# Whether the visitor ever had so many views within so long.
PACES = {
    "racing": (120, MINUTE),
    "tireless": (5000, DAY),
    "frantic": (40, 20 * SECOND),
    "hurried": (40, MINUTE),
    "sustained": (200, 10 * MINUTE),
    "persistent": (500, DAY),
    "relentless": (200, HOUR),
    "busy": (50, HOUR),
    "browsing": (10, HOUR),
}


def profile_visitors(parts: list[Part], places: pl.DataFrame) -> pl.DataFrame:
    """A row per visitor, in order. `places` has `asset`, `attack` and `deep`.

    Besides PACES: `address`, `agent`, `traits`, `day` and `section` (where they began), `views`,
    `varied` (not all of one page), `referred` (views with the site's referrer), `deep` (one was not
    the home page), `steady` (views as long after the last as that was after its), `errors`,
    `attacks`, `robots`, `icons` and `fetches` (of assets).
    """
    rows = load(parts, without=("target", "spelling", "location", "outside"))
    rows = rows.with_columns(places.select("asset", "attack")[rows["page"]])
    visitor, time, kind, status = (pl.col(name) for name in ("visitor", "time", "kind", "status"))
    pages = rows.filter(kind == Kind.PAGE, ~pl.col("asset"))
    views = pages.filter(was_shown(status))
    profile = rows.group_by("visitor", maintain_order=True).agg(
        pl.col("address", "agent").min(),
        pl.col("traits").bitwise_or(),
        day=(time.min() // DAY).cast(pl.Int32),
    )
    page = pl.col("page")
    variety = views.group_by("visitor").agg(pl.col("section").min(), varied=page.min() != page.max())

    def count(frame: pl.DataFrame, which: pl.Expr) -> NDArray[np.uint32]:
        visitors = frame.select(visitor.filter(which)).to_series().to_numpy()
        return np.bincount(visitors, minlength=len(profile)).astype(np.uint32)

    gap = time.diff()
    steady = (visitor == visitor.shift(2)) & (gap >= 5 * SECOND) & ((gap - gap.shift()).abs() <= gap // 10)
    refused = status.is_between(400, 499) & (pl.col("referrer") == 0)
    counts = {
        name: count(views, (visitor == visitor.shift(n - 1)) & (time - time.shift(n - 1) <= within)) > 0
        for name, (n, within) in PACES.items()
    }
    profile = profile.join(variety, on="visitor", how="left", maintain_order="left").drop("visitor")
    return profile.with_columns(
        **counts,
        views=count(views, page > 0),
        referred=count(views, (pl.col("referrer") > 0) & (pl.col("referrer") != page)),
        deep=count(views, pl.lit(places["deep"].gather(views["referrer"]))) > 0,
        steady=count(views, steady),
        errors=count(pages, refused),
        attacks=count(pages, refused & pl.col("attack")) > 0,
        robots=count(rows, kind == Kind.ROBOTS) > 0,
        icons=count(rows, kind == Kind.ICON) > 0,
        fetches=count(rows, (kind == Kind.FILES) | (pl.col("asset") & (status < 400))),
    )
