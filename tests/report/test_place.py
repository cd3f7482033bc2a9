"""Keeping the reader's place, in lists and on the map."""

from dataclasses import replace

import polars as pl
import pytest
from report.reading import PAINTED, back, card, go, text, wait_for_heading
from report.simulated import simulated_run, with_dead_links

from pagekin.report.site import render

pytestmark = pytest.mark.browser

# Notes where each piece of text is painted on a canvas.
WATCH_TEXT = """() => {
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    window.painted = {};
    prototype.fillText = function (text, x, y) {
        painted[text] = [x, y, this.measureText(text).width];
        fillText.call(this, text, x, y);
    };
}"""


def pointed_at(page, right=0):
    """The tip for the dot at the middle of the map, or so many pixels to its right."""
    page.evaluate(PAINTED)
    box = page.locator("canvas").bounding_box()
    page.mouse.move(0, 0)
    page.mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2)
    return text(page, ".tip")


@pytest.mark.parametrize(("view", "row"), [("pages", "tbody tr"), ("fixes", ".faults > li")])
def test_back_and_a_reload_keep_a_lists_length_scroll_and_focus(show, view, row):
    page = show(render(with_dead_links(simulated_run(90), 90)), view)
    page.get_by_role("button", name="Show more").click()
    link = page.locator(row).nth(80).get_by_role("link").first
    link.focus()
    title, scroll = link.inner_text(), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    wait_for_heading(page, title)
    assert page.evaluate("scrollY") == 0
    for action in (lambda: back(page), page.reload):
        action()
        assert page.locator(row).count() == 90
        assert page.evaluate("scrollY") == scroll > 1000
        assert text(page, ":focus") == title


def test_back_keeps_what_was_unfolded(show, run):
    page = show(
        render(replace(run, steps=run.steps.with_columns(target=pl.lit("/tea/0")))), "page?url=/tea/0"
    )
    page.locator("summary").click()
    link = page.locator("details a").last
    title = link.inner_text()
    link.click()
    wait_for_heading(page, title)
    back(page)
    assert text(page, "details[open] :focus") == title


def test_the_maps_zoom_outlasts_back_a_change_of_level_a_resize_and_a_reload(show, run):
    page = show(render(run), "map?page=/tea/0")
    page.get_by_label("Zoom in").click()
    pointed_at(page)
    page.mouse.down()
    page.mouse.move(500 - 150, page.locator("canvas").bounding_box()["y"] + 225, steps=3)
    page.mouse.up()
    assert "#/map" in page.url  # a drag is no click
    actions = [
        lambda: (go(page, "data"), back(page)),
        page.get_by_role("button", name="Finer").click,
        lambda: page.set_viewport_size({"width": 800, "height": 800}),
        page.reload,
    ]
    for action in actions:
        action()
        assert "/tea/3 " in pointed_at(page) and "/tea/9 " in pointed_at(page, 300)
    assert "part 5" in card(page, "Key")


def test_the_far_end_of_a_title_opens_its_own_page(show, run):
    page = show(render(run), "data")
    page.evaluate(WATCH_TEXT)
    go(page, "map?page=/tea/6")
    title, (x, y, width) = next(one for one in page.evaluate("painted").items() if one[0].startswith("Notes"))
    page.locator("canvas").click(position={"x": x + width / 2 - 1, "y": y})
    wait_for_heading(page, title)


def test_a_dot_is_chosen_and_opened_by_keyboard(show, run):
    page = show(render(run), "map?page=/tea/0")
    page.locator("canvas").focus()
    for key, url in [("Down", "/tea/0"), ("Right", "/tea/3"), ("Down", "/tea/18"), ("Left", "/tea/15")]:
        page.keyboard.press(f"Arrow{key}")
        assert f"{url} " in text(page, ".tip[role=status]")
    page.keyboard.press("Enter")
    wait_for_heading(page, "Notes on tea number 15")
    back(page)
    for _ in range(9):  # from where it was, across a gap, and past the edge of the window
        page.keyboard.press("ArrowRight")
    assert "/sailing/28 " in text(page, ".tip")
    assert 0 < page.locator(".tip").bounding_box()["x"] < 950
