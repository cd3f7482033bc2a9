import polars as pl

from pagekin.urls.prefixes import prefix_votes


def test_each_url_votes_once_for_its_shortest_prefix():
    files = pl.Series(["/", "/a", "/g/a", "/b"])
    keys = pl.Series(["/docs/g/a", "/docs/b", "/docs/b", "/docs", "x.org/a", "/other/c", None])
    assert prefix_votes(keys, files).rows() == [("", "/docs", 2), ("x.org", "", 1)]
