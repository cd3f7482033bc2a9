"""Visits as runs of clicks, and as sparse counts of the moves between works."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.parallel import LOCAL, Workers

Gaps = tuple[int, ...]  # how many moves apart two works of a trail may be

NEXT, SOON = (1,), (1, 2)
LATER = (2, 3, 4)  # a judgement: a visitor who is further on has usually changed their goal
SHARD_ROWS = 2_000_000  # 26 MB to send to a worker, and under a second's work


@dataclass(frozen=True)
class Clickstream:
    """A site's visits. Each matrix has shape (works, works) and counts a visitor once for each pair.

    Attributes:
        trails: A row for each page of each unbroken run of clicks: `trail` (numbered in order of their
            start), `visitor`, `work` and `clicked`. A return through the browser's cache, which no log
            shows but the next referrer implies, is put back as a row that is not `clicked`.
        works: How many works the site has.
    """

    trails: pl.DataFrame
    works: int
    _counts: dict[Gaps, csr_array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, views: pl.DataFrame, works: int) -> Self:
        """From views like `Site.work_views`. Reloads are dropped, and an entrance starts a new trail."""
        page, source = pl.col("page"), pl.col("source")
        opens = (pl.col("session") != pl.col("session").shift()).fill_null(True)
        views = views.filter(opens | (source.fill_null(page.shift()) != page))
        views = views.with_columns(source=pl.when(source != page).then(source))
        views = views.with_columns(
            opens=opens | source.is_null(), returned=(opens | (source != page.shift())) & source.is_not_null()
        )
        rank = views.filter("opens")["time"].rank("ordinal") - 1
        views = views.select(
            "visitor", "page", "source", "returned", trail=rank.gather(views["opens"].cum_sum() - 1)
        )
        views = views.sort("trail", maintain_order=True)
        rows = np.repeat(np.arange(len(views)), 1 + views["returned"].to_numpy())
        implied = pl.lit(pl.Series(rows == np.append(rows[1:], -1)))
        trails = views[rows].select(
            "trail",
            "visitor",
            work=pl.when(implied).then(source).otherwise(page),
            clicked=~implied & source.is_not_null(),
        )
        return cls(trails, works)

    @property
    def steps(self) -> csr_array:
        """Visitors who clicked straight from one work to another."""
        return self.reached(NEXT)

    @property
    def later(self) -> csr_array:
        """Visitors who got from one work to another in a few moves, but not in one."""
        return self.reached(LATER)

    def reached(self, gaps: Sequence[int]) -> csr_array:
        """Visitors who clicked through to each work, one of `gaps` moves after being at another."""
        self.count([tuple(gaps)])
        return self._counts[tuple(gaps)]

    def count(self, kinds: Iterable[Gaps] = (NEXT, SOON, LATER), workers: Workers = LOCAL) -> None:
        """Count these kinds of move now, on `workers`, and keep the counts for `reached`."""
        if not (kinds := [gaps for gaps in kinds if gaps not in self._counts]):
            return
        parts = workers.map(partial(_count_moves, kinds, self.works), self._shards())
        totals = reduce(lambda total, part: list(map(operator.add, total, part)), parts)
        self._counts.update(zip(kinds, totals, strict=True))

    def _shards(self) -> Iterator[pl.DataFrame]:
        """The trails, with all of a visitor's in one part, so that the parts' counts add up."""
        count = len(self.trails) // SHARD_ROWS + 1
        shard = self.trails["visitor"] % count
        return (self.trails.filter(shard == number) for number in range(count))


def _count_moves(kinds: Sequence[Gaps], works: int, trails: pl.DataFrame) -> list[csr_array]:
    work, trail = pl.col("work"), pl.col("trail")

    def moves(gap: int) -> pl.LazyFrame:
        return (
            trails.lazy()
            .with_columns(source=work.shift(gap))
            .filter("clicked", trail == trail.shift(gap), pl.col("source") != work)
            .select(pl.col("source", "work").cast(pl.Int32), "visitor")
        )

    def count(gaps: Gaps) -> csr_array:
        pairs = pl.concat(map(moves, gaps)).unique().collect()
        at = (pairs["source"].to_numpy(), pairs["work"].to_numpy())
        return csr_array((np.ones(len(pairs), np.float32), at), shape=(works, works))

    return list(map(count, kinds))
