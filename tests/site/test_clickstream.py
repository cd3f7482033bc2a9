import numpy as np
import polars as pl

from pagekin.site import clickstream
from pagekin.site.clickstream import Clickstream


def test_trails_restore_back_clicks_skip_reloads_and_break_at_entrances():
    rows = [(0, 1, None), (0, 2, 1), (0, 2, None), (0, 3, 1), (0, 7, None), (0, 8, 7), (1, 5, 4)]
    views = pl.DataFrame(rows, dict.fromkeys(("session", "page", "source"), pl.UInt32), orient="row")
    clicks = Clickstream.of(views.with_columns(visitor="session", time=pl.int_range(pl.len())), 9)
    assert clicks.trails.select("trail", "work", "clicked").rows() == [
        *[(0, 1, False), (0, 2, True), (0, 1, False), (0, 3, True)],
        *[(1, 7, False), (1, 8, True)],
        *[(2, 4, False), (2, 5, True)],
    ]
    assert list(zip(*clicks.steps.nonzero(), strict=True)) == [(1, 2), (1, 3), (4, 5), (7, 8)]
    assert list(zip(*clicks.later.nonzero(), strict=True)) == [(1, 3), (2, 3)]


def test_a_visitor_counts_once_for_a_pair_however_the_trails_are_shared_out(monkeypatch):
    monkeypatch.setattr(clickstream, "SHARD_ROWS", 50)
    random = np.random.default_rng(0)
    walks, visitors = random.integers(0, 6, (80, 5)), random.integers(0, 12, 80)
    rows = [(n, visitors[n], work, at > 0) for n, walk in enumerate(walks) for at, work in enumerate(walk)]
    clicks = Clickstream(pl.DataFrame(rows, ["trail", "visitor", "work", "clicked"], orient="row"), 6)
    clicks.count()
    for gaps in clickstream.NEXT, clickstream.SOON, clickstream.LATER, (3,):
        expected = np.zeros((12, 6, 6))
        for visitor, walk in zip(visitors, walks, strict=True):
            for gap in gaps:
                expected[visitor, walk[:-gap], walk[gap:]] = 1
        assert (clicks.reached(gaps).toarray() == expected.sum(axis=0) * (1 - np.eye(6))).all()
