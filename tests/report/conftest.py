import shutil

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from pagekin.analysis.map.layout import place
from pagekin.analysis.run import Run

SUBJECTS = ["tea", "sailing", "chess"]


def simulated_run(count=30):
    """A finished run whose every figure is known: page n is /SUBJECT/n, in cluster n % 3."""
    n, subject = pl.col("n"), pl.col("cluster").replace_strict(dict(enumerate(SUBJECTS)))
    shares = sparse.csr_array((np.ones(count), (np.arange(count), np.arange(count) % 3)))
    places = place(np.zeros((count, 1), np.float32), shares)
    pages = (
        pl.DataFrame({"n": range(count), "x": places[:, 0], "y": places[:, 1]})
        .with_columns(cluster=n % 3, coarse=n % 3 // 2, fine=n % 6, views=10 + n, membership=0.75)
        .with_columns(
            url=pl.format("/{}/{}", subject, n),
            title=pl.format("Notes on {} number {}", subject, n),
            section=pl.format("/{}/", subject),
            visitors=8,
            entrances=4,
            search_entrances=3,
            exits=2,
            edition=pl.lit(""),
            copy_of=pl.lit(None, pl.String),
            supplied=True,
            offered=True,
        )
        .drop("n")
    )
    urls = pages["url"]
    clusters = pages.group_by("cluster", maintain_order=True).agg(
        pl.col("views").sum(), pages=pl.len(), typical=pl.col("url").head(3)
    )
    fine = pages.group_by(cluster="fine").agg(pl.col("views").sum(), pages=pl.len()).sort("cluster")
    return Run(
        summary={
            "site": "www.example.org",
            "hosts": ["www.example.org"],
            "version": "0",
            "settings": {"names": {"/chess/2": "chess"}, "exclude": ["/board-minutes/*"]},
            "period": {"start": "2026-06-01T00:00:00Z", "end": "2026-06-28T00:00:00Z"},
            "lines": pages["views"].sum() + 70,
            "views": pages["views"].sum(),
            "dropped": {"asset": 50, "bot": 20},
            "sessions": 120,
            "visitors": 100,
            "params": {"utm_source": 40},
            "supplied_pages": count,
            "matched": 1.0,
            "unchecked": {},
            "warnings": ["These visits are simulated."],
        },
        pages=pages,
        memberships=pl.concat(
            [
                pages.select("url", "cluster", "membership"),
                pages.select("url", (pl.col("cluster") + 1) % 3, membership=0.25),
            ]
        ),
        clusters=clusters.with_columns(
            label=subject,
            keywords=pl.concat_list(subject),
            entropy=0.2,
            sessions=60 - 20 * pl.col("cluster"),
            coarse=pl.col("cluster") // 2,
        ),
        levels=fine.with_columns(
            level=pl.lit("fine"), label=pl.format("part {}", "cluster"), parent=pl.col("cluster") % 3
        ),
        recommender=None,
        site=None,
        sessions=pl.DataFrame(),
        session_memberships=pl.DataFrame(),
        steps=pl.concat(
            pl.DataFrame({"source": urls[:-gap], "target": urls[gap:], "clicks": 2 * gap}) for gap in (1, 3)
        ),
        links=pl.DataFrame({"source": urls[:-6], "target": urls[6:]}).with_columns(
            score=100 / (pl.int_range(pl.len()) + 1),
            anchor=pl.lit("notes"),
            reason=pl.lit("It is mentioned."),
        ),
        advice=pl.DataFrame({"url": urls[:3], "id": ["a", "b", "c"], "visits": [30, 20, 10]}).with_columns(
            kind=pl.lit("orphan"),
            reason=pl.lit("No page links to it."),
            urls=pl.concat_list("url"),
            private=False,
        ),
        related=pl.DataFrame({"url": urls[:-3], "target": urls[3:], "title": "", "score": 0.5}),
        crawlers=pl.DataFrame(
            {"bot": "Googlebot", "section": "/tea/", "status": [200, 404], "hits": [15, 5]}
        ),
        changes=pl.DataFrame(
            [("page", "new", urls[1], ""), ("advice", "fixed", "d", "broken_link at /old: Not found.")],
            schema=["what", "change", "item", "detail"],
            orient="row",
        ),
    )


@pytest.fixture
def make_run():
    return simulated_run


@pytest.fixture
def run():
    return simulated_run()


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Open a document. The test fails on any console message, script error, dialog or request."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(15_000)
    page = context.new_page()
    file = tmp_path / "report.html"
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))

    def show(document, view=""):
        file.write_text(document, encoding="utf-8")
        page.goto(f"{file.as_uri()}#/{view}")
        return page

    yield show
    context.close()
    assert trouble == []
