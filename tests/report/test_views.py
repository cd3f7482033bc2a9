from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from report.reading import VIEWS, card, downloaded_rows, go, rows, text, violations, wait_for_heading
from report.simulated import NOTHING, simulated_run, with_dead_links, with_page

from pagekin.analysis.run import Run
from pagekin.report import contents
from pagekin.report.site import render

pytestmark = pytest.mark.browser

HOSTILE = '=1+1 </script><!--<script><img src=x onerror="alert(1)">'
NONSENSE = {"undefined", "null", "NaN", "false", "Infinity"}


def test_the_overview_says_what_visitors_come_for_and_what_to_fix(show, run):
    page = show(render(run))
    assert "Visitors come most often for tea (50%), followed by sailing (33%)" in text(page, ".lede")
    assert "Search engines bring 75% of visits" in text(page, ".lede")
    assert page.locator(".fixes > li").count() == 10
    assert "These visits are simulated." in text(page, "main")
    assert "June 2026" in card(page, "How far to trust this")


def test_search_for_a_page_and_open_its_topic_by_keyboard(show, run):
    page = show(render(run))
    page.get_by_label("Find a page").fill("CHÉSS 14")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Notes on chess number 14").press("Enter")
    wait_for_heading(page, "Notes on chess number 14")
    assert "chess 75% tea 25%" in card(page, "Its topics")
    assert "Notes on chess number 17 6 Left the site 2" in card(page, "Where they go next")
    assert page.get_attribute(".kicker a", "href") == "https://example.org/chess/14"
    page.locator(".bars").get_by_role("link", name="chess", exact=True).press("Enter")
    wait_for_heading(page, "chess")
    assert "/chess/ 10" in card(page, "Where its pages are kept")
    assert "Focus. Whether a topic's pages keep to one subject" in text(page, "main")


def test_search_puts_the_closest_titles_before_the_most_viewed(show, run):
    titles = pl.Series(["Tea", "Green tea", *["Steam"] * 28])
    page = show(render(replace(run, pages=run.pages.with_columns(title=titles))), "pages?q=tea")
    assert page.locator("td.prose a").all_inner_texts()[:3] == ["Tea", "Green tea", "Steam"]
    go(page, "pages?kind=list")
    assert [row[1] for row in rows(page)] == ["List"] * 3


def test_a_pasted_url_is_found_however_it_is_spelled(show, run):
    run = with_page(with_page(run, "/tea/0", "/th%C3%A9/index.html"), "/tea/3", "/th%C3%A9/?id=7")
    page = show(render(run), "pages")
    spellings = {
        "https://www.example.org/thé/?utm_source=mail#top": 0,
        "example.org/th%c3%a9": 0,
        " /the\u0301/index.html ": 0,
        "www.example.org/thé?gclid=1&id=7": 3,
        "http://localhost:8000/tea/6/": 6,
        "tea/6.html": 6,
    }
    for spelling, n in spellings.items():
        page.get_by_label("Filter pages").fill(spelling)
        assert rows(page)[0][0].startswith(f"Notes on tea number {n}\n"), spelling
        page.get_by_label("Find a page").fill(spelling)
        page.keyboard.press("Enter")
        wait_for_heading(page, f"Notes on tea number {n}")
        go(page, "links")
        page.get_by_label("Filter links").fill(spelling)
        assert f"Notes on tea number {n}\n" in "".join(rows(page)[0]), spelling
        go(page, "pages")


def test_a_sorted_and_filtered_table_can_be_shared_and_downloaded(show, run):
    page = show(render(run), "links")
    page.get_by_label("Filter links").fill("/tea/")
    page.get_by_role("button", name="Score").click()
    page.keyboard.press("Enter")
    page.reload()
    assert page.inner_text("th[aria-sort=ascending]") == "Score"
    assert "/tea/21" in rows(page)[0][0]
    assert [row["source"] for row in downloaded_rows(page)] == [f"/tea/{n}" for n in range(21, -1, -3)]


def test_a_topic_with_no_page_to_name_says_why(show, run):
    page = show(
        render(replace(run, pages=run.pages.with_columns(named=pl.col("cluster") != 1))), "topic?id=1"
    )
    assert "None of its pages is named here" in text(page, ".warning")
    assert "Typical pages" not in text(page, "main") and "Rename" not in text(page, "main")


def test_one_of_a_thing_is_singular(show, run):
    ones = dict.fromkeys(("views", "pages", "sessions"), 1)
    page = show(render(replace(run, clusters=run.clusters.with_columns(**ones))), "topic?id=1")
    assert page.locator("dt").all_inner_texts()[:3] == ["page", "view, <1% of all", "visit mainly for it"]


def test_a_run_with_no_log_neither_speaks_of_visitors_nor_downloads_their_columns(show, run):
    traffic = ("views", "visitors", "entrances", "search_entrances", "exits")
    run = replace(
        run,
        summary=run.summary
        | dict.fromkeys(("lines", "views", "sessions", "visitors"), 0)
        | {"warnings": [], "matched": None},
        pages=run.pages.with_columns(**dict.fromkeys(traffic, 0)),
        clusters=run.clusters.with_columns(views=0, sessions=0),
        advice=run.advice.with_columns(visits=0),
        steps=run.steps.clear(),
        crawlers=run.crawlers.clear(),
    )
    page = show(render(run))
    for view in VIEWS:
        go(page, view)
        assert "visit" not in text(page, "body").lower(), view
        if view in ("topics", "pages", "fixes", "redirects"):
            assert not {*traffic, "sessions", "visits"} & downloaded_rows(page)[0].keys(), view


def test_hostile_text_stays_text_in_every_view_and_download(show, run):
    def poisoned(table, *columns):
        return table.with_columns(pl.lit(HOSTILE).alias(name) for name in columns)

    run = replace(
        run,
        summary=run.summary | {"site": HOSTILE, "warnings": [HOSTILE]},
        pages=poisoned(run.pages, "title", "section"),
        clusters=poisoned(run.clusters, "label"),
        links=poisoned(run.links, "anchor", "context", "reason"),
        advice=poisoned(with_dead_links(run, 4).advice, "reason", "text", "fix", "cause_text"),
        changes=poisoned(run.changes, "detail"),
    )
    page = show(render(run))
    page.get_by_role("button", name="Dismiss").nth(1).click()
    page.get_by_role("button", name="Dismiss all").click()
    for view in VIEWS:
        assert HOSTILE in go(page, view), view
        assert page.locator("img").count() == 0
    go(page, "pages")
    assert {row["title"] for row in downloaded_rows(page)} == {f"'{HOSTILE}"}


def test_every_view_fits_a_phone_also_while_renaming(show, run):
    run = with_dead_links(replace(run, pages=run.pages.with_columns(title=pl.lit("unbroken" * 20))), 40)
    page = show(render(replace(run, summary=run.summary | {"settings": {"title": "x"}})), width=340)
    page.get_by_role("button", name="Dismiss").last.click()
    for view in VIEWS:
        go(page, view)
        if view.startswith("topic"):
            page.get_by_role("button", name="Rename").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view


@pytest.mark.parametrize(
    ("scheme", "width", "views"), [("light", 1000, VIEWS), ("dark", 390, ["links", "edits", ""])]
)
def test_axe_finds_no_violation(show, scheme, width, views):
    page = show(render(with_dead_links(simulated_run(9), 4)), "fixes", width=width)
    page.emulate_media(color_scheme=scheme)
    page.get_by_role("button", name="Dismiss").last.click()
    found = []
    for view in views:
        go(page, view)
        found += [(view, *one) for one in violations(page)]
    page.emulate_media(color_scheme="light")
    assert found == []


@pytest.mark.parametrize("is_named", [True, False])
def test_one_page_and_no_cluster_make_a_report(show, run, is_named):
    empty = {name: table.clear() for name, table in vars(run).items() if isinstance(table, pl.DataFrame)}
    unplaced = (NOTHING.cast(pl.Int64).alias(name) for name in ("cluster", "membership", "coarse", "fine"))
    alone = run.pages.head(1).with_columns(unplaced, named=is_named)
    page = show(render(replace(run, **empty | {"pages": alone})))
    assert "too little evidence" in text(page, ".lede")
    for view in ["topic?id=none", *VIEWS]:
        assert not NONSENSE & set(go(page, view).split()), view


def test_a_run_saved_in_format_1_makes_a_report(show):
    run = Run.load(Path(__file__).parents[1] / "saved" / "run-1")
    run.save("out")
    page = show(Path("out/report.html").read_text(encoding="utf-8"))
    assert run.clusters["label"][0] in text(page, "main")
    for view in [f"page?url={run.pages['url'][1]}", *VIEWS]:
        assert not NONSENSE & set(go(page, view).split()), view


def test_a_report_that_was_cut_says_so(show, monkeypatch):
    monkeypatch.setattr(contents, "PAGES_ROOM", 20_000)
    page = show(render(simulated_run(600)))
    assert "of the 600 pages" in card(page, "How far to trust this")
    assert "did not fit. All are in steps.csv." in go(page, "data")


def test_a_preview_that_runs_no_script_shows_topics_and_fixes(browser, run):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.set_content(render(run))
    assert "sailing (pages: 10)" in page.inner_text("main")
    assert "/tea/0 No page links to it." in page.inner_text("main")
    page.close()
