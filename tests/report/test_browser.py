import csv
import tomllib
from dataclasses import replace

import polars as pl
import pytest

from pagekin.report import contents
from pagekin.report.site import render

VIEWS = ["map", "topics", "topic?id=0", "pages", "page?url=/tea/0", "fixes", "links", "changes", "data", ""]
HOSTILE = '=1+1 </script><!--<script><img src=x onerror="alert(1)">'


def go(page, view):
    """Follow a link to a view, and return its text."""
    page.evaluate(
        """view => new Promise(done => {
            addEventListener("hashchange", () => requestAnimationFrame(() => requestAnimationFrame(done)));
            location.hash = `#/${view}`;
        })""",
        view,
    )
    return page.inner_text("main")


def wait_for_heading(page, text):
    page.get_by_role("heading", name=text, exact=True).wait_for()


def card(page, title):
    return " ".join(page.locator(f".card:has(h2:text-is('{title}'))").inner_text().split())


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_overview_says_what_visitors_come_for_and_what_to_fix(show, run):
    page = show(render(run))
    assert "Visitors come most often for tea (50%), followed by sailing (33%)" in page.inner_text(".lede")
    assert "Search engines bring 75% of visits" in page.inner_text(".lede")
    assert page.locator(".fixes > li").count() == 10
    assert "These visits are simulated." in page.inner_text("main")
    assert "1 problem fixed and 1 new page" in page.inner_text("main")
    assert "June 2026" in card(page, "How far to trust this")


def test_search_for_a_page_and_open_its_topic_by_keyboard(show, run):
    page = show(render(run))
    page.get_by_label("Find a page").fill("CHÉSS 14")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Notes on chess number 14").press("Enter")
    wait_for_heading(page, "Notes on chess number 14")
    assert "chess 75% tea 25%" in card(page, "Its topics")
    assert "Notes on chess number 11 6 Search engines 3" in card(page, "Where visitors come from")
    assert "Notes on chess number 17 6 Left the site 2" in card(page, "Where they go next")
    page.locator(".bars").get_by_role("link", name="chess", exact=True).press("Enter")
    wait_for_heading(page, "chess")
    assert "/chess/ 10" in card(page, "Where its pages are kept")
    assert "tea 18" in card(page, "Topics that they go on to")


def test_search_puts_the_closest_titles_before_the_most_viewed(show, run):
    titles = pl.Series(["Tea", "Green tea", *["Steam"] * 28])
    page = show(render(replace(run, pages=run.pages.with_columns(title=titles))), "pages?q=tea")
    assert page.locator("td.prose a").all_inner_texts()[:3] == ["Tea", "Green tea", "Steam"]


def test_a_pasted_address_opens_its_page(show, run):
    page = show(render(run))
    page.get_by_label("Find a page").fill("https://www.example.org/tea/3#top")
    page.keyboard.press("Enter")
    wait_for_heading(page, "Notes on tea number 3")
    assert page.get_attribute(".kicker a", "href") == "https://www.example.org/tea/3"


def test_a_sorted_and_filtered_table_can_be_shared_and_downloaded(show, run):
    page = show(render(run), "links")
    page.get_by_label("Filter links").fill("/tea/")
    for _ in range(2):
        page.get_by_role("button", name="Score").click()
    page.reload()
    assert page.inner_text("th[aria-sort=ascending]") == "Score"
    assert "/tea/21" in page.locator("tbody tr").first.inner_text()
    assert [row["source"] for row in downloaded(page)] == [f"/tea/{n}" for n in range(21, -1, -3)]


def test_the_map_names_a_dot_zooms_and_opens_it(show, run):
    lone = run.pages.with_columns(
        x=pl.when(url="/tea/0").then(0).otherwise(pl.int_range(pl.len()) % 2 * 20 - 10), y=0
    )
    page = show(
        render(replace(run, pages=lone.with_columns(fine=pl.when(pl.col("x") != 0).then("fine")))),
        "map?level=fine",
    )
    assert "part 5" in card(page, "Key")
    canvas = page.locator("canvas")
    canvas.hover()
    assert "Notes on tea number 0" in page.inner_text(".tip")
    canvas.press("ArrowLeft")
    canvas.press("+")
    box = canvas.bounding_box()
    canvas.click(position={"x": box["width"] / 2 + 90, "y": box["height"] / 2})
    wait_for_heading(page, "Notes on tea number 0")


def test_renaming_gives_lines_that_toml_reads_and_keeps_earlier_names(show, run):
    page = show(render(run), "topic?id=0")
    page.get_by_text("Rename this topic").click()
    page.get_by_label("New name").fill('Tea \\ "chai" 茶')
    page.keyboard.press("Enter")
    assert tomllib.loads(page.inner_text("pre")) == {
        "names": {"/tea/0": 'Tea \\ "chai" 茶', "/chess/2": "chess"}
    }
    assert "茶" in go(page, "topics")


def test_changes_read_as_words(show, run):
    page = show(render(run), "changes?only=advice-fixed")
    assert page.inner_text("tbody").split("\t") == [
        "Problem fixed",
        "/old",
        "Broken link. It was: Not found.",
    ]


def test_hostile_text_stays_text_in_every_view_and_download(show, run):
    def poisoned(table, *columns):
        return table.with_columns(pl.lit(HOSTILE).alias(name) for name in columns)

    run = replace(
        run,
        summary=run.summary | {"site": HOSTILE, "warnings": [HOSTILE]},
        pages=poisoned(run.pages, "title", "section"),
        clusters=poisoned(run.clusters, "label"),
        links=poisoned(run.links, "anchor", "reason"),
        advice=poisoned(run.advice, "reason"),
        changes=poisoned(run.changes, "detail"),
    )
    page = show(render(run))
    for view in VIEWS:
        assert HOSTILE in go(page, view), view
        assert page.locator("img").count() == 0
    go(page, "pages")
    assert {row["title"] for row in downloaded(page)} == {f"'{HOSTILE}"}


def test_every_view_fits_a_phone(show, run):
    page = show(render(replace(run, pages=run.pages.with_columns(title=pl.lit("unbroken" * 20)))))
    page.set_viewport_size({"width": 340, "height": 700})
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view


@pytest.mark.parametrize("is_named", [True, False])
def test_one_page_and_no_cluster_make_a_report(show, run, is_named):
    empty = {
        name: table.clear()
        for name, table in vars(run).items()
        if name not in ("summary", "pages", "recommender", "site")
    }
    alone = run.pages.head(1).with_columns(
        pl.lit(None, pl.Int64).alias(name) for name in ("cluster", "membership", "coarse", "fine")
    )
    alone = alone.with_columns(offered=is_named, supplied=is_named, visitors=1)
    page = show(render(replace(run, pages=alone, **empty)))
    assert "too little evidence" in page.inner_text(".lede")
    for view in VIEWS:
        assert not {"undefined", "null", "NaN", "false"} & set(go(page, view).split()), view


def test_a_report_that_was_cut_says_so(show, make_run, monkeypatch):
    monkeypatch.setitem(contents.ROOM, "pages", 20_000)
    page = show(render(make_run(600)))
    assert "of the 600 pages. All are in pages.csv." in card(page, "How far to trust this")


def test_a_preview_that_runs_no_script_shows_topics_and_fixes(browser, run):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(render(run))
    assert "sailing (pages: 10)" in page.inner_text("main")
    assert "/tea/0 No page links to it." in page.inner_text("main")
    page.close()


def test_dragging_the_map_opens_no_page(show, run):
    page = show(render(run), "map?page=/tea/0")
    page.locator("canvas").hover()
    assert "/tea/0" in page.inner_text(".tip")
    box = page.locator("canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2 + 200, box["y"] + box["height"] / 2
    page.mouse.down()
    page.mouse.move(x, y, steps=3)
    page.mouse.up()
    page.mouse.move(x + 1, y)
    assert "/tea/0" in page.inner_text(".tip") and "#/map" in page.url
