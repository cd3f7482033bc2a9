import polars as pl
import pytest

from pagekin.pages.series import find_series


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Kettle 1.{} release notes", "Kettle release notes"),
        ("Kettle Release 3.{0}.1 On 2020-0{0}-11", "Kettle Release"),
        ("E.{0}. Release 15.{0}", "Release"),
        ("Minutes of {} March 2024", "Minutes"),
        ("Weekly #{0}: the week of {0} teas", "Weekly"),
        ("Apollo 1{}", ""),
        ("9.{}. Summary", ""),
        ("200{} harvest", ""),
    ],
)
def test_a_series_differs_by_release_or_date(title, name):
    titles = pl.Series([*(title.format(n) for n in range(1, 7)), "Brewing at 2.5 bar"])
    assert find_series(titles).to_list() == [name] * 6 + [""]


def test_copies_of_one_title_are_no_series():
    assert set(find_series(pl.Series(["Upgrading to 2.4"] * 9))) == {""}
