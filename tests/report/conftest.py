import shutil

import pytest
from report.reading import PAINTED
from report.simulated import simulated_run

DESKTOP = {"width": 1000, "height": 720}
NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def run():
    return simulated_run()


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", *NO_BACKGROUND_TRAFFIC]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="package")
def tab(browser):
    """One page for all tests, and its console messages, script errors, dialogs and requests."""
    page, trouble = browser.new_page(offline=True), []
    page.set_default_timeout(30_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    return page, trouble


@pytest.fixture
def show(tab, tmp_path):
    """Open a document. Each test's has a path, and so stored edits, of its own."""
    page, trouble = tab
    file = tmp_path / "report.html"

    def show(document, view="", **size):
        file.write_text(document, encoding="utf-8")
        if page.url.startswith(file.as_uri()):
            page.goto("about:blank")
        page.set_viewport_size(DESKTOP | size)
        page.goto(f"{file.as_uri()}#/{view}")
        page.evaluate(PAINTED)
        return page

    trouble.clear()
    yield show
    assert trouble == []
