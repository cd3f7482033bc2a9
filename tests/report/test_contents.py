import json
from dataclasses import replace

import polars as pl
from report.simulated import simulated_run, with_dead_links, with_page

from pagekin.advice.finding import Finding, advice_table
from pagekin.report import contents, notebook, packing
from pagekin.report.site import render

PRIVATE = "/k7-secret/invoice"


def test_a_page_that_may_not_be_named_is_counted_but_never_named(run):
    run = with_page(run, "/tea/0", PRIVATE, named=False, title="k7-secret", section="/k7-secret/")
    findings = [
        Finding("x", ["/tea/3", PRIVATE], f"It repeats {PRIVATE}.", 1),
        Finding("y", ["/tea/3", PRIVATE], "It has a copy.", 1),
        Finding("z", ["/gone"], "It does not exist.", 1, source=PRIVATE),
    ]
    run = replace(
        run,
        pages=run.pages.with_columns(copy_of=pl.when(url="/tea/3").then(pl.lit(PRIVATE))),
        advice=pl.concat([run.advice, advice_table(("duplicate", one) for one in findings)]),
        redirects=run.redirects.with_columns(fix=pl.lit(PRIVATE)),
        changes=run.changes.with_columns(item=pl.lit(PRIVATE)),
        summary=run.summary | {"params": {"k7-secret": 1}},
    )
    assert "k7-secret" not in render(run)
    data = contents.contents(run)
    assert data["unnamed"]["pages"] == 1
    assert data["sizes"]["advice"] == {"shown": 3, "withheld": 3, "all": 6}
    assert sum(data["tables"]["pages"]["views"]) == run.summary["views"]
    assert sum(data["tables"]["pages"]["clicks_in"]) == run.steps["clicks"].sum()


def test_settings_are_named_but_their_values_not_given_away(run):
    settings = {"exclude": ["/k7-secret/"], "names": {PRIVATE: "Bills"}, "dismiss": ["orphan-00000005ec"]}
    run = replace(run, summary=run.summary | {"settings": settings | {"alpha": 0.5}})
    assert "k7-secret" not in render(run) and "00000005ec" not in render(run)
    assert contents.contents(run)["settings"] == ["exclude", "dismiss", "names"]


def test_what_does_not_fit_is_the_least_viewed_and_still_counts_in_totals(monkeypatch):
    run = simulated_run(600)
    run = replace(run, links=run.links.clear())
    whole = contents.contents(run)
    monkeypatch.setattr(contents, "PAGES_ROOM", 20_000)
    data = contents.contents(run)
    assert 100 < data["sizes"]["pages"]["shown"] < data["sizes"]["pages"]["all"] == 600
    assert {"/chess/599", "/tea/0"} <= set(data["tables"]["pages"]["url"])  # the busiest, and a typical one
    assert "/tea/30" not in data["tables"]["pages"]["url"]
    for table in ("clusters", "flows", "sections"):
        assert data["tables"][table] == whole["tables"][table]


def test_a_hundred_thousand_dead_links_all_fit(run):
    dead = with_dead_links(run, 1000).advice.filter(kind="broken_link")
    advice = pl.concat(dead.with_columns(pl.col("id", "url", "text") + f"{n:02}") for n in range(100))
    assert contents.contents(replace(run, advice=advice))["sizes"]["advice"]["shown"] == 100_000


def test_missing_links_take_the_room_that_is_spare(run, monkeypatch):
    monkeypatch.setitem(contents.ROOM, "links", 100)
    assert contents.contents(run)["sizes"]["links"]["shown"] == len(run.links)


def test_a_table_is_cut_to_the_bytes_that_it_takes(run):
    table = packing.fitted(with_dead_links(run, 1000).advice, 40_000)
    assert 36_000 < len(json.dumps(packing.packed(table), separators=(",", ":"))) < 41_000


def test_a_notebook_shows_the_main_tables_as_text(run):
    page = notebook.html(replace(run, clusters=run.clusters.with_columns(label=pl.lit("<b>tea</b>"))))
    assert page.count("<table>") == 3 and "(the first 15 of 24)" in page
    assert "&lt;b&gt;tea&lt;/b&gt;" in page and "No page links to it." in page
