"""Pages and logs meet under one identity."""

import polars as pl
import pytest
import samples
from samples import line, prose, write

from pagekin import PagekinError, Settings, read_site


def visits(*urls, visitors=1, before=""):
    return [before + line(v * 7 + i * 60, url, v + 1) for v in range(visitors) for i, url in enumerate(urls)]


def views(site):
    return dict(site.pages.filter(pl.col("views") > 0).select("url", "views").iter_rows())


def test_a_page_is_written_as_its_visitors_spell_it():
    site = read_site(write("a.log", *visits("/tea/0", "/tea/1.html?utm_source=x")), samples.site())
    assert views(site) == {"/tea/0": 1, "/tea/1.html": 1}
    assert len(site.pages) == 8 and site.summary["matched"] == 1


def test_a_folder_served_under_a_prefix_is_matched_to_its_log():
    log = write("a.log", *visits("/docs/tea/0.html", "/docs/tea/1.html", "/docs/sailing/2.html"))
    site = read_site(log, samples.site())
    assert site.summary["prefix"] == "/docs/" and site.summary["matched"] == 1
    assert site.pages["section"].unique().sort().to_list() == ["/docs/sailing/", "/docs/tea/"]


def test_a_poor_match_is_said_with_examples_but_no_private_url():
    log = write("a.log", *visits("/leaf-0", "/leaf-1", visitors=10), line(0, "/reset/k9x2", 99))
    site = read_site(log, samples.site())
    warning = next(warning for warning in site.summary["warnings"] if "Only 0%" in warning)
    assert "/leaf-0" in warning and "/sailing/0.html" in warning and "--rewrite" in warning
    assert "k9x2" not in warning
    mended = read_site(log, "site", Settings(rewrite=[r"^/leaf-(\d)=/tea/\1"]))
    assert mended.summary["matched"] > 0.9


def test_a_folder_joins_the_host_that_serves_it():
    docs = visits("/tea/0.html", "/tea/1.html", before="docs.example.org:443 ")
    shop = visits("/tea/0.html", "/basket", "/till", before="shop.example.org:443 ")
    site = read_site(write("a.log", *docs, *shop), samples.site())
    assert site.pages.filter("supplied")["url"].str.starts_with("https://docs.example.org/").all()
    assert views(site)["https://shop.example.org/tea/0.html"] == 1


def test_one_host_is_left_out_whatever_each_side_calls_it():
    pages = pl.DataFrame(
        {"url": ["https://example.org/a", "https://example.org/b"], "text": ["tea", "chess"]}
    )
    site = read_site(write("a.log", *visits("/a", "/b", before="origin.example.net:80 ")), pages)
    assert views(site) == {"/a": 1, "/b": 1}


def test_editions_pool_their_traffic():
    for version in ("1.0", "2.0"):
        for n in range(3):
            write(f"site/{version}/{n}.html", f"<title>Tea {n}</title><p>{prose('tea', n)} {version}")
    site = read_site(write("a.log", *visits("/1.0/0.html", "/2.0/0.html")), "site")
    assert sorted(site.works["views"]) == [0, 0, 2]


def test_nothing_given():
    with pytest.raises(PagekinError, match="--pages"):
        read_site()


def test_kinds_reach_pages_known_only_from_the_log_and_an_unused_rule_is_said():
    settings = Settings(kinds={"/offers": "list", "^/typo/": "list"})
    site = read_site(write("a.log", *visits("/tea/0", "/offers")), samples.site(), settings)
    assert site.pages.filter("generated")["url"].to_list() == ["/offers"]
    assert [one for one in site.summary["warnings"] if "[kinds]" in one] == [
        "[kinds] has ^/typo/, which matches no page."
    ]
