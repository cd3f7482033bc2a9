"""What changed since the previous run."""

import polars as pl

from pagekin.analysis.previous import with_keys
from pagekin.analysis.run import Run
from pagekin.site.model import Site

SURE_MEMBERSHIP = 0.6  # a page between two clusters may tip either way, which is no news
CHANGES = pl.Schema(dict.fromkeys(("what", "change", "item", "detail"), pl.String))


def changes(site: Site, run: Run, previous: Run) -> pl.DataFrame:
    """What is new, gone, moved or fixed. Only pages that may be named in public are listed."""
    now, then = with_keys(run.pages, site), with_keys(previous.pages, site)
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
