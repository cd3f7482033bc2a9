"""Dismissing, renaming, and the pagekin.toml that makes them last."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import samples
from report.reading import download, downloaded_rows, go, text
from report.simulated import with_dead_links

from pagekin.analysis.run import Run
from pagekin.report.site import render

pytestmark = pytest.mark.browser

NAME = 'Tea \\ "chai" #1 茶'
# Each has names for tea, which the test renames, and for chess.
PRESENT_FILES = {
    "as in the guide": """\
# Ours
exclude = ["^/board/", '[#]']  # not for the report
dismiss = [
  "buried",  # on purpose
]

[names]
"https://example.org/tea/3/" = "tea"
"/chess/2" = "tea"

[pin]
"/tea/3" = ["/tea/6"]
""",
    "saved on Windows": '\ufeffDismiss = "buried"\r\n[ "names" ]\r\n\'/tea/3\' = "tea"\r\n"/chess/2" = "tea"',
    "inline": 'names = { "/tea/3" = "tea", "/chess/2" = "tea" }\ndismiss = ["buried"] # why\n[pin]\n',
    "dotted": 'title = """\n[names]\ndismiss = ["""\nnames."/chess/2" = "tea"\nnames."/not/here" = "tea"\n',
    "tables only": '[names]\n"/chess/2" = "tea"\n[kinds]\ndismiss = "listing"\n',
}


def rename(page, label, name):
    page.get_by_role("button", name=f"Rename {label}", exact=True).press("Enter")
    page.keyboard.insert_text(name)
    page.keyboard.press("Enter")


def choose_file(page, content):
    file = {"name": "pagekin.toml", "mimeType": "text/plain", "buffer": content}
    page.get_by_label("Your present pagekin.toml").set_input_files(file)
    page.locator("[role=status] > *").first.wait_for()


def test_edits_are_made_on_the_row_survive_a_reload_and_can_be_undone(show, run):
    page = show(render(with_dead_links(run, 60)), "fixes")
    page.get_by_role("button", name="Dismiss all").press("Enter")
    assert text(page, ":focus") == "Undo"
    page.get_by_label("Dismiss: Orphan page: /sailing/1").click()
    go(page, "links")
    page.get_by_role("button", name="Dismiss").first.click()
    go(page, "topics")
    rename(page, "tea", "Brews")
    page.reload()
    assert text(page, ".edits").startswith("61 fixes dismissed, 1 link dismissed and 1 topic renamed.")
    assert "Visitors come most often for Brews" in go(page, "")
    assert "/gone/" not in go(page, "fixes")
    assert [row["url"] for row in downloaded_rows(page)] == ["/tea/0", "/chess/2"]
    go(page, "edits")
    page.get_by_label("Undo: 60 links").click()
    page.get_by_label("Undo: Brews").click()
    assert text(page, ".lede") == "1 fix dismissed and 1 link dismissed, in this browser only."


def test_a_browser_that_stores_nothing_still_gives_the_file_and_says_so(show, run):
    page = show(render(run), "fixes")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('Full'); }; }")
    page.get_by_role("button", name="Dismiss").first.click()
    assert "until you close this page" in go(page, "edits")
    assert run.advice["id"][0] in text(page, "pre")


def test_correcting_one_name_drops_no_other(show, run):
    page = show(render(run), "topics")
    for label, name in [("tea", "Same"), ("chess", "Other"), ("Other", "Same")]:
        rename(page, label, name)
    go(page, "topic?id=2")
    rename(page, "Same", "Games")
    go(page, "edits")
    saved = tomllib.loads(download(page, "Download pagekin.toml").read_text(encoding="utf-8"))
    assert saved == {"names": {"/tea/0": "Same", "/chess/2": "Games"}}


def test_edits_join_a_present_file_however_it_is_written_and_it_loses_nothing(show, run):
    page = show(render(replace(run, summary=run.summary | {"settings": {"exclude": ["^/board/"]}})), "fixes")
    page.get_by_role("button", name="Dismiss").first.click()
    go(page, "topics")
    rename(page, "tea", NAME)
    for n, (style, present) in enumerate(PRESENT_FILES.items()):
        assert "Download pagekin.toml" not in go(page, f"edits?{n}")
        choose_file(page, present.encode())
        saved = download(page, "Download pagekin.toml").read_text(encoding="utf-8")
        old, new = (
            {key.lower(): value for key, value in tomllib.loads(one).items()}
            for one in (present.lstrip("\ufeff"), saved)
        )
        dismiss = [run.advice["id"][0], *["buried"] * ("dismiss" in old)]
        assert new == old | {"dismiss": dismiss, "names": {"/tea/0": NAME, "/chess/2": "tea"}}, style
        assert all(comment.strip() in saved for comment in re.findall(r"(?m)# .*$", present)), style


@pytest.mark.parametrize(
    ("content", "cause"), [(b"id,kind\n", "not TOML"), ("a=1".encode("utf-16"), "not UTF-8")]
)
def test_a_file_that_is_no_settings_file_is_refused(show, run, content, cause):
    page = show(render(replace(run, summary=run.summary | {"settings": {"title": "Ours"}})), "fixes")
    page.get_by_role("button", name="Dismiss").first.click()
    go(page, "edits")
    choose_file(page, content)
    assert cause in text(page, ".warning") and "Download pagekin.toml" not in text(page, "main")
    page.get_by_role("button", name="I have none").click()
    assert "This lacks what the run had for title." in text(page, ".warning")


def test_the_downloaded_file_has_the_effect_promised(show):
    def analyze():
        samples.pagekin("analyze", "--pages", "site", "--out", "out")
        return Run.load("out"), Path("out/report.html").read_text(encoding="utf-8")

    samples.site(("tea", "sailing", "chess"), 6)
    for n in range(3):
        with Path(f"site/tea/{n}.html").open("a") as file:
            file.write(f'<p><a href="/tea/gone-{n}.html">Part {n}</a>')
    present = samples.write(
        "pagekin.toml",
        'exclude = ["^/chess/"]',
        "[names]",
        '"/tea/5.html" = "Brews"',
        '"/sailing/5.html" = "Boats"',
    )
    before, report = analyze()
    page = show(report, "fixes?q=gone-1")
    page.get_by_role("button", name="Dismiss").click()
    go(page, "topics")
    rename(page, "Brews", NAME)
    go(page, "edits")
    choose_file(page, present.read_bytes())
    assert "pagekin analyze --pages SITE --out OUT" in text(page, "main")
    assert page.locator(".warning").count() == 0
    present.write_bytes(download(page, "Download pagekin.toml").read_bytes())

    after, report = analyze()
    assert set(before.advice["url"]) - set(after.advice["url"]) == {"/tea/gone-1.html"}
    assert set(after.clusters["label"]) == {NAME, "Boats"} and len(after.pages) == 12
    assert after.summary["warnings"] == before.summary["warnings"]
    page = show(report, "fixes")
    assert "Dismissed in pagekin.toml, and not shown: broken links (1)." in text(page, "main")
    assert text(page, ".edits") == ""
