from dataclasses import replace

import polars as pl
import pytest

from pagekin.report import contents, notebook
from pagekin.report.site import render

PRIVATE = "/k7-secret/invoice"


def with_page(run, url, **values):
    """The run with /tea/0 renamed to `url` in every table, and given `values`."""

    def renamed(frame):
        texts = pl.col(pl.String).replace("/tea/0", url)
        return frame.with_columns(
            texts, pl.col(pl.List(pl.String)).list.eval(pl.element().replace("/tea/0", url))
        )

    run = replace(
        run, **{name: renamed(one) for name, one in vars(run).items() if isinstance(one, pl.DataFrame)}
    )
    edits = (
        pl.when(url=url).then(pl.lit(value)).otherwise(name).alias(name) for name, value in values.items()
    )
    return replace(run, pages=run.pages.with_columns(edits))


@pytest.mark.parametrize("supplied", [False, True])
def test_a_rarely_opened_page_that_is_not_offered_is_counted_but_never_named(run, supplied):
    secret = {"title": "k7-secret", "section": "/k7-secret/", "edition": "k7-secret"}
    run = with_page(run, PRIVATE, offered=False, supplied=supplied, visitors=2, **secret)
    copy_of = pl.when(url="/tea/3").then(pl.lit(PRIVATE))
    groups = {
        "id": ["x", "y"],
        "kind": "duplicate",
        "url": "/tea/3",
        "visits": 1,
        "private": False,
        "urls": [["/tea/3", PRIVATE]] * 2,
    }
    findings = pl.DataFrame(groups | {"reason": [f"It repeats {PRIVATE}.", "It has a copy."]})
    run = replace(
        run,
        pages=run.pages.with_columns(copy_of=copy_of),
        advice=pl.concat([run.advice, findings], how="diagonal_relaxed"),
        changes=run.changes.with_columns(
            item=pl.Series([PRIVATE, "d"]), detail=pl.Series(["", f"At {PRIVATE}: x"])
        ),
        summary=run.summary | {"params": {"k7-secret": 1}},
    )
    assert "k7-secret" not in render(run)
    data = contents.contents(run)
    assert data["unnamed"] == {"pages": 1, "advice": 2, "visitors": 5}
    assert data["tables"]["advice"]["id"] == ["b", "c", "y"]
    assert sum(data["tables"]["pages"]["views"]) == run.summary["views"]
    assert sum(data["tables"]["steps"]["clicks"]) == run.steps["clicks"].sum()


def test_a_page_that_many_opened_is_named(run):
    assert PRIVATE in render(with_page(run, PRIVATE, offered=False, visitors=5))


def test_a_site_that_is_noindex_throughout_is_still_reported(run):
    assert "/tea/0" in render(replace(run, pages=run.pages.with_columns(offered=False, visitors=0)))


def test_private_links_stay_unnamed_even_when_a_crawl_fetched_nothing_else(run):
    assert "/tea/0" not in render(replace(run, pages=run.pages.with_columns(offered=False, visitors=1)))


def test_excluded_paths_are_not_given_away(run):
    assert "board-minutes" not in render(run)


def test_what_does_not_fit_is_the_least_viewed_and_still_counts_in_totals(make_run, monkeypatch):
    run = make_run(600)
    run = replace(run, links=run.links.clear())
    whole = contents.contents(run)
    monkeypatch.setitem(contents.ROOM, "pages", 20_000)
    data = contents.contents(run)
    assert 100 < data["sizes"]["pages"]["shown"] < data["sizes"]["pages"]["all"] == 600
    assert {"/chess/599", "/tea/0"} <= set(data["tables"]["pages"]["url"])  # the busiest, and a typical one
    assert "/tea/30" not in data["tables"]["pages"]["url"]
    for table in ("clusters", "flows", "sections"):
        assert data["tables"][table] == whole["tables"][table]


def test_the_room_adds_up_to_well_under_25_megabytes():
    assert sum(contents.ROOM.values()) < 22_000_000


def test_a_notebook_shows_the_main_tables_as_text(run):
    page = notebook.html(replace(run, clusters=run.clusters.with_columns(label=pl.lit("<b>tea</b>"))))
    assert page.count("<table>") == 3 and "(the first 15 of 24)" in page
    assert "&lt;b&gt;tea&lt;/b&gt;" in page and "No page links to it." in page
