from dataclasses import replace

import polars as pl
import pytest
from report.reading import card, downloaded_rows, go, rows, text, wait_for_heading
from report.simulated import simulated_run, with_dead_links

from pagekin.advice.finding import Finding, advice_table
from pagekin.report import contents
from pagekin.report.site import render

pytestmark = pytest.mark.browser


def test_a_fix_leads_with_the_page_to_edit_by_cause_or_by_page(show, run):
    page = show(render(with_dead_links(run, 60)), "fixes")
    assert text(page, ".fixes > li").startswith("60 links lead into /gone/ Broken link Mend the link")
    assert (
        text(page, ".faults > li")
        == "Notes on tea number 0/tea/0 “words 0” → /gone/0 Details Likely fix: /chess/29 Dismiss"
    )
    assert page.locator(".fixes > li").count() == 4
    assert "30 visitors" in text(page, ".fixes > li:nth-child(2)")
    page.get_by_role("button", name="By page").click()
    assert page.locator(".fixes > li").count() == 30
    first = text(page, ".fixes > li")
    assert (
        first.startswith("Notes on tea number 0/tea/0 3 fixes") and "/gone/30" in first and "Orphan" in first
    )
    go(page, "")
    assert text(page, ".fixes > li").startswith(
        "Notes on tea number 0/tea/0 Broken link “words 0” → /gone/0 Likely fix"
    )
    page.get_by_role("link", name="See all").click()
    page.get_by_text("60 of 63 fixes").wait_for()
    assert page.locator(".faults > li").count() == 50


def test_the_last_of_a_findings_many_pages_keeps_it(show):
    run = simulated_run(120)
    urls = run.pages["url"].to_list()
    run = replace(run, advice=advice_table([("duplicate", Finding("all", urls, "They are alike.", 1))]))
    page = show(render(run), f"page?url={urls[-1]}")
    assert "They are alike." in card(page, "What to fix")
    assert "They are alike." in go(page, f"fixes?q={urls[-1]}")
    assert downloaded_rows(page)[0]["urls"].split(" | ") == urls


def test_what_does_not_fit_is_said_and_leaves_every_cause_its_rows(show, run, monkeypatch):
    monkeypatch.setattr(contents, "ALL_ROOM", 30_000)
    page = show(render(with_dead_links(run, 1000)), "fixes")
    assert "of the 1,003 fixes" in text(page, ".notes") and "All are in advice.csv" in text(page, ".notes")
    assert "1,000 links lead into /gone/" in text(page, ".fixes")
    assert text(page, ".fixes").count("Orphan page") == 3
    assert "did not fit" in go(page, "page?url=/chess/29")


def test_a_list_whose_rows_are_all_withheld_does_not_say_that_all_is_well(show, run):
    page = show(render(replace(run, advice=run.advice.with_columns(private=True))), "fixes")
    assert "3 would name a page that may be private" in text(page, "main")
    assert "found nothing" not in text(page, "main")


def test_the_filter_matches_what_is_on_screen(show, run):
    page = show(render(with_dead_links(run, 60)), "fixes")
    queries = {"Orphan page": 3, "sailing number 28": 2, "words 59": 1, "example.org/gone/5/?utm_id=1": 1}
    for query, count in queries.items():
        page.get_by_label("Filter fixes").fill(query)
        assert text(page, "[role=status]") == f"{count} of 63 fixes", query
    page.get_by_label("Find a page").fill("https://example.org/gone/7")
    page.keyboard.press("Enter")
    page.get_by_text("words 7").wait_for()


def test_an_address_for_a_kind_that_is_gone_says_so(show, run):
    page = show(render(run), "fixes?only=buried")
    assert "“buried”, of which there is nothing here now" in text(page, ".warning")
    assert page.locator(".fixes > li").count() == 3
    page.get_by_label("Kind").select_option("orphan")
    assert page.locator(".warning").count() == 0


def test_missing_links_show_their_sentence_and_narrow_to_one_page(show, run):
    page = show(
        render(
            replace(
                run,
                links=run.links.with_columns(
                    fragment=pl.lit("brewing"), context=pl.lit("My footnotes and notes.")
                ),
            )
        ),
        "links",
    )
    assert text(page, "blockquote") == "My footnotes and notes."
    assert page.locator("mark").first.evaluate("mark => [mark.innerText, mark.nextSibling.data]") == [
        "notes",
        ".",
    ]
    page.get_by_label("Only this page: Notes on tea number 6").click()
    page.get_by_text("Those on Notes on tea number 6").wait_for()
    assert [row[1].split()[-1] for row in rows(page)] == ["/tea/12#brewing"]
    go(page, "page?url=/tea/6")
    assert "Link to Notes on tea number 12 #brewing My footnotes" in card(page, "Links to add here")
    assert "Notes on tea number 0" in card(page, "Pages that could link here")


def test_fixes_lead_to_the_redirects_to_make(show, run):
    page = show(render(run), "fixes")
    page.get_by_role("link", name="1 dead address").click()
    wait_for_heading(page, "Redirects")
    assert rows(page) == [["/tee/3", "Notes on tea number 3\n/tea/3", "One letter differs", "2", "4"]]


def test_changes_name_the_period_the_gone_topics_and_how_traffic_moved(show, run):
    page = show(render(run), "changes")
    assert text(page, ".lede").startswith("Since the run for 1 – 28 May 2026: 1 problem fixed, 1 topic gone")
    assert rows(page)[0] == ["chess", "10 (10%)", "255 (35%)", "+24.7 points"]
    assert ["Pages that are gone or left out", "10 (10%)", "0 (0%)", "−10.0 points"] in rows(page)
    assert "Topic gone Knitting" in card(page, "Every change")
    assert "/chess/2 Broken link to /old. It was: Not found." in card(page, "Every change")


def test_changes_say_when_there_was_no_earlier_run(show, run):
    run = replace(run, summary=run.summary | {"previous": None}, changes=run.changes.clear())
    assert "no earlier run to compare with" in text(show(render(run), "changes"), ".lede")
