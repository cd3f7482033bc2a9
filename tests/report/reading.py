"""What a reader does with a report, through a Playwright page."""

import csv

import pytest

VIEWS = [
    *("map", "topics", "topic?id=1", "pages", "page?url=/tea/0", "fixes", "fixes?by=page", "redirects"),
    *("links", "changes", "data", "edits", ""),
]
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"
GO = f"""view => new Promise(done => {{
    addEventListener("hashchange", () => done({PAINTED}), {{ once: true }});
    view === null ? history.back() : (location.hash = `#/${{view}}`);
}})"""


def go(page, view):
    """Follow a link to a view, and return its text."""
    page.evaluate(GO, view)
    return text(page, "main")


def back(page):
    return go(page, None)


def text(page, selector):
    return " ".join(page.locator(selector).first.inner_text().split())


def card(page, title):
    return text(page, f".card:has(> h2:text-is('{title}'))")


def bars(page, title):
    """The label and number of each bar of a card, those that were folded away too."""
    holder = page.locator(f".card:has(> h2:text-is('{title}'))")
    for summary in holder.locator("summary").all():
        summary.click()
        holder.locator("details .bars").wait_for()
    pairs = holder.locator(".bars li").evaluate_all(
        "all => all.map(li => [...li.children].map(c => c.innerText))"
    )
    return {label: number(value) for label, value, _ in pairs}


def rows(page, selector="table"):
    cells = "all => all.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(selector).first.locator("tbody tr").evaluate_all(cells)


def number(shown):
    return int(shown.split()[0].replace(",", "").rstrip("%"))


def wait_for_heading(page, name):
    page.get_by_role("heading", name=name, exact=True).wait_for()


def violations(page):
    """The rule and first element of each fault of accessibility that axe-core finds, serious or not."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(pytest.importorskip("axe_playwright_python.sync_playwright").Axe().axe_script)
    found = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(result => result.violations)")
    return [(one["id"], one["nodes"][0]["html"]) for one in found]


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def downloaded_rows(page):
    with download(page, "Download CSV").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
