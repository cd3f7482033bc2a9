import json
import shutil

import pytest
from report.reading import GO, PAINTED
from report.simulated import simulated_run, with_dead_links

from pagekin.report.site import render

pytestmark = pytest.mark.browser

ENTER, RIGHT = "\ue007", "\ue014"  # WebDriver's codes for these keys
SHOWN = {
    "map": "Finer (6)",
    "topics": "How visitors move between topics",
    "topic?id=1": "Typical pages",
    "pages": "90 pages",
    "page?url=/tea/0": "Where visitors come from",
    "fixes": "60 links lead into /gone/",
    "links": "See my notes on that.",
    "changes": "Pages that are gone or left out",
    "data": "They made 20 requests",
    "": "This site's 90 pages fall into 3 topics",
}
COLOURS_ON_MAP = """{
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    new Set(new Uint32Array(data.buffer)).size;
}"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on the PATH")
    from report.firefox import started

    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(render(with_dead_links(simulated_run(90), 60)), encoding="utf-8")
    with started(program, tmp_path_factory.mktemp("profile")) as firefox:
        firefox.open(file.as_uri())
        yield firefox


@pytest.fixture
def firefox(opened):
    yield opened
    assert opened.trouble == []


def go(firefox, view):
    firefox.evaluate(f"({GO})({json.dumps(view)})")
    return text(firefox, "main")


def text(firefox, selector):
    return firefox.evaluate(f"{PAINTED}.then(() => document.querySelector({json.dumps(selector)}).innerText)")


def test_every_main_view_is_drawn(firefox):
    for view, words in SHOWN.items():
        assert words in go(firefox, view), view
    assert firefox.evaluate(COLOURS_ON_MAP) > 100


def test_the_map_opens_a_page_by_keyboard(firefox):
    go(firefox, "map?page=/tea/0")
    firefox.press("canvas", RIGHT + RIGHT + ENTER)
    assert text(firefox, "h1") == "Notes on tea number 3"


def test_back_keeps_the_place_in_a_table(firefox):
    go(firefox, "pages?sort=Page")
    firefox.press(".more", ENTER)
    firefox.press("tbody tr:last-child a", "")
    scroll = firefox.evaluate("scrollY")
    go(firefox, "data")
    go(firefox, None)
    assert firefox.evaluate("scrollY") == scroll > 1000
    assert firefox.evaluate("document.querySelectorAll('tbody tr').length") == 90


def test_edits_survive_a_reload_and_make_a_settings_file(firefox):
    go(firefox, "fixes?by=cause")
    firefox.press(".fixes button", ENTER)
    go(firefox, "topics")
    firefox.press("td button", f"{ENTER}Brews{ENTER}")
    firefox.reload()
    assert "60 fixes dismissed and 1 topic renamed" in go(firefox, "edits")
    assert '" = "Brews"' in text(firefox, "pre")
