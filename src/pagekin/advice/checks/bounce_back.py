"""Pages that visitors open and back straight out of."""

from collections.abc import Iterator

import polars as pl

from pagekin.advice.finding import Finding, need_logs
from pagekin.site.model import Site

# Judgements.
QUICKEST, SLOWEST = 2, 30  # seconds: quicker is opening several tabs, and slower is reading
MIN_VISITORS, MIN_SHARE = 8, 0.4  # who go back; fewer are not worth an editor's time
TIMES_USUAL = 2
STANDARD_ERRORS = 3  # by which the share must clear the site's usual one, as many pages are tested


def turning_back(site: Site) -> Iterator[Finding]:
    """Pages from which far more visitors than usual return, within seconds, to where they came from."""
    need_logs(site)
    source, after = pl.col("source"), pl.all().shift(-1)
    views = site.work_views.select("session", "visitor", "time", "page", "source")
    views = views.with_columns(after.name.prefix("next_"))
    seconds = (pl.col("next_time") - pl.col("time")).dt.total_seconds()
    # The Back button is served from the cache, so it often shows only as another click from the same page.
    returned = (pl.col("next_page") == source) | (
        (pl.col("next_source") == source) & (pl.col("next_page") != pl.col("page"))
    )
    back = (pl.col("next_session") == pl.col("session")) & returned & seconds.is_between(QUICKEST, SLOWEST)
    clicks = views.filter(source != pl.col("page")).select(
        "visitor", "page", "source", back=back.fill_null(False)
    )
    # Each visitor has one say on each page.
    clicks = clicks.filter(
        (pl.col("visitor").cast(pl.UInt64) * (1 << 32) + pl.col("page")).is_first_distinct()
    )
    pages = clicks.group_by("page").agg(came=pl.len(), backs=pl.col("back").sum())
    came, backs = pl.col("came"), pl.col("backs")
    pages = pages.with_columns(usual=((backs.sum() - backs) / (came.sum() - came)).fill_nan(0))
    share, usual = backs / came, pl.col("usual")
    least = pl.max_horizontal(MIN_SHARE, TIMES_USUAL * usual, usual + STANDARD_ERRORS * (0.25 / came).sqrt())
    pages = pages.filter(backs >= MIN_VISITORS, share >= least)

    origins = clicks.filter("back").join(pages, on="page", how="semi").group_by("page", "source").len()
    origins = origins.sort("len", "source", descending=[True, False]).unique("page", keep="first")
    for row in pages.join(origins, on="page").iter_rows(named=True):
        page, origin = (site.works.row(row[name], named=True) for name in ("page", "source"))
        if page["generated"] or not page["offered"] or not origin["offered"]:
            continue
        reason = (
            f"{row['backs']:,} of the {row['came']:,} visitors who clicked through to it went back within "
            f"{SLOWEST} seconds ({row['usual']:.0%} do on other pages), "
            f"{row['len']:,} of them to {origin['url']}."
        )
        group = f"pages linked from {origin['url']} send many visitors straight back to it"
        yield Finding(page["key"], [page["url"], origin["url"]], reason, row["backs"], group)
