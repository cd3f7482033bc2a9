"""The second pass over a bucket: what its visitors did, now that assets are known."""

import polars as pl

from pagekin.logs.bots.baseline import Census, take_census
from pagekin.logs.bots.episodes import by_visitor, describe_episodes
from pagekin.logs.rows import Kind, was_shown
from pagekin.logs.spill import Part, load, spill


def profile(
    bucket: tuple[list[Part], list[Part]], urls: pl.DataFrame, folder: str | None
) -> tuple[Part, Census]:
    """From a bucket's rows and visitors: its episodes, and its share of the baseline."""
    rows, visitors = map(load, bucket)
    episodes = describe_episodes(rows, urls)
    shown = (pl.col("kind") == Kind.PAGE) & was_shown(pl.col("status")) & ~urls["asset"].gather(rows["page"])
    views = rows.select(pl.col("visitor", "page").filter(shown))
    return spill(episodes, folder), take_census(visitors.hstack(by_visitor(episodes, urls)), views)
