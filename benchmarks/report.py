"""How long each report takes to open and paint in Chromium, as the median of five: report.py REPORT..."""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def opening(browser, report):
    """Seconds on the clock, and of CPU in the page's main thread."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        start = time.perf_counter()
        page.goto(report.resolve().as_uri())
        page.evaluate(PAINTED)
        wall = time.perf_counter() - start
        metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
        return wall, metrics["TaskDuration"]


if __name__ == "__main__":
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        for report in map(Path, sys.argv[1:]):
            wall, cpu = map(median, zip(*(opening(browser, report) for _ in range(5)), strict=True))
            print(f"{report}: {report.stat().st_size / 1e6:.1f} MB, {wall:.2f} s ({cpu:.2f} s of CPU)")
