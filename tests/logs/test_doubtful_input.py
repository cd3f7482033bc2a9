"""Input that would otherwise give wrong numbers, or leak, without a word."""

import pytest
from samples import line, write

from pagekin import PagekinError, read_logs


def proxied(second, url, tail=""):
    return "10.0.0.1 " + line(second, url).partition(" ")[2] + tail


def test_a_forwarded_address_after_timings():
    lines = (proxied(n * 60, f"/p{n}", f' 0.012 - "192.0.2.{n % 3 + 1}"') for n in range(6))
    assert read_logs(write("a.log", *lines)).summary["visitors"] == 3


def test_one_private_address_with_all_the_views_is_a_proxy():
    lines = (proxied(n * n % 977 + n * 400, f"/p{n * n % 53}") for n in range(1200))
    summary = read_logs(write("a.log", *lines)).summary
    assert summary["views"] == 1200 and any("proxy" in warning for warning in summary["warnings"])


@pytest.mark.parametrize(
    "value", ["eyJhbGciOi.e30.k9x2", "https%3A%2F%2Fa.example%2F", "192.0.2.7", "2001:db8::7"]
)
def test_a_personal_value_names_no_page(value):
    traffic = read_logs(write("a.log", line(0, f"/a?id={value}"), line(60, "/a?id=1.2.3")))
    assert traffic.urls["url"].to_list() == ["/a", "/a?id=1.2.3"]


def test_times_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(PagekinError, match="rounded"):
        read_logs(write("views.csv", "user_id,event_timestamp,page_path", "7,1.74194E+15,/a"))
