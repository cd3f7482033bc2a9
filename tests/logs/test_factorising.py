import numpy as np
import polars as pl
import pytest

from pagekin._utils.frames import first_equal, number


@pytest.mark.parametrize(("count", "among"), [(0, 1), (1, 1), (5000, 7), (5000, 10**6)])
def test_values_are_numbered_as_a_dictionary_would(count, among):
    values = [value and str(value) for value in np.random.default_rng(0).integers(among, size=count).tolist()]
    values, seen = [value or None for value in values], {}
    ids, each = number(pl.Series(values, dtype=pl.String))
    assert ids.tolist() == [seen.setdefault(value, len(seen)) for value in values]
    assert each.to_list() == list(seen)


def test_hashes_that_share_a_slot_are_told_apart():
    assert first_equal(np.array([3, 1, 3, 2, 1, 0], np.uint64)).tolist() == [0, 1, 0, 3, 1, 5]
