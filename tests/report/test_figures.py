"""The report's figures against the CSV files of a real run."""

import random
from types import SimpleNamespace

import polars as pl
import pytest
import samples
from report.reading import bars, card, downloaded_rows, go, number, rows, text

from pagekin.analysis.pipeline import analyze

pytestmark = pytest.mark.browser

SITE = "https://example.org"
PRIVATE = "/reset/9f8e7d6c5b4a39281706f5e4d3c2b1a0"


def simulated_log():
    """Visits that go by the home page and a private one, reload, and go on from a page left open."""
    choose = random.Random(0).choice
    for client in range(150):
        subject, referrer = (
            choose(["tea", "sailing", "chess"]),
            choose(["https://www.google.com/", "-", f"{SITE}/"]),
        )
        path = [f"/{subject}/{choose(range(6))}.html" for _ in range(4)]
        path += [choose(["/", "/tea/1.html", PRIVATE]), "/tea/0.html"]
        for step, url in enumerate(path[: choose(range(1, 7))]):
            yield samples.line(5000 * client + 40 * step, url, client, referrer=referrer)
            referrer = SITE + url
        yield samples.line(
            5000 * client, "/gone", 1000, choose([200, 404]), agent=choose(["Googlebot", "bingbot"])
        )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    site = samples.site(("tea", "sailing", "chess"), 6, folder / "site")
    links = (f'<a href="/{page.relative_to(site)}">{page.stem}</a>' for page in sorted(site.rglob("*.html")))
    samples.write(site / "index.html", "<title>Home</title>", *links, '<a href="/nowhere.html">More</a>')
    run = analyze(samples.write(folder / "access.log", *simulated_log()), site, out=folder / "out")
    tables = {path.stem: pl.read_csv(path) for path in (folder / "out").glob("*.csv")}
    return SimpleNamespace(
        **tables, summary=run.summary, report=(folder / "out/report.html").read_text("utf-8")
    )


@pytest.fixture(scope="module")
def flows(files):
    """Clicks between topics, by their names."""
    labels = files.pages.join(files.clusters, on="cluster", how="left").fill_null("No topic")
    steps = files.steps.with_columns(
        pl.col("source", "target").replace_strict(labels["url"], labels["label"])
    )
    return steps.group_by("source", "target").agg(pl.col("clicks").sum())


def test_topics_and_the_pages_in_none_add_up_to_the_site(show, files):
    page = show(files.report)
    unplaced = files.pages["cluster"].null_count()
    placed = f"{len(files.pages) - unplaced} fall into {len(files.clusters)} topics, and {unplaced} into none"
    assert placed in text(page, ".lede")
    generated = len(files.pages.filter(unplaced="generated"))
    assert (f"of which {generated} are lists" in text(page, ".lede")) == (generated > 1)
    assert sum(bars(page, "What visitors come for").values()) == pytest.approx(100, abs=2)
    go(page, "topics")
    sums = [sum(number(row[column]) for row in rows(page)) for column in (1, 2, 3)]
    assert sums == [len(files.pages), files.pages["views"].sum(), len(files.sessions)]
    go(page, "topic?id=none")
    reasons = files.pages.drop_nulls("unplaced")["unplaced"].value_counts()["count"]
    assert sorted(bars(page, "Why they are in none").values()) == sorted(reasons)


def test_a_topics_flows_count_the_pages_in_no_topic(show, files, flows):
    page = show(files.report, "topics")
    crossings = flows.filter(pl.col("source") != pl.col("target"))
    listed = [(source, target, number(clicks)) for source, target, clicks, _ in rows(page, ".flows ~ table")]
    assert sorted(listed) == sorted(crossings.rows()) and "No topic" in crossings["source"]
    assert listed == sorted(listed, key=lambda flow: -flow[2])
    for cluster, label, views in files.clusters.select("cluster", "label", "views").rows():
        shown = go(page, f"topic?id={cluster}")
        arrivals = dict(crossings.filter(target=label).select("source", "clicks").rows())
        assert bars(page, "Topics that visitors come from") == arrivals
        clicks, stay = (
            flows.filter(source=label)["clicks"].sum(),
            flows.filter(source=label, target=label)["clicks"].sum(),
        )
        assert f"of its {clicks} clicks stayed in it {stay / clicks:.0%}" in shown
        assert sum(bars(page, "Most read").values()) == views


def test_where_a_pages_visitors_come_from_adds_up_to_its_views(show, files):
    page = show(files.report, "page?url=/tea/0.html")
    figures = files.pages.row(by_predicate=pl.col("url") == "/tea/0.html", named=True)
    sources = bars(page, "Where visitors come from")
    assert sum(sources.values()) == figures["views"]
    assert sources["Home"] == files.steps.filter(source="/", target="/tea/0.html")["clicks"].sum()
    assert sources["Search engines"] == figures["search_entrances"]
    assert sources["No link of the site, mid-visit (a reload, Back or a bookmark)"] > 0
    hidden = files.steps.filter(source=PRIVATE, target="/tea/0.html")["clicks"].sum()
    assert sources["Pages that this report does not name or list"] == hidden
    clicks = files.steps.filter(source="/tea/0.html")["clicks"].sum()
    assert sum(bars(page, "Where they go next").values()) == clicks + figures["exits"]


def test_the_logs_lines_and_the_robots_add_up(show, files):
    page = show(files.report, "data")
    lines, hits = files.summary["lines"], files.crawlers["hits"].sum()
    assert sum(bars(page, f"The log\\'s {lines:,} lines").values()) == lines
    assert f"They made {hits} requests" in card(page, "Robots")
    assert sum(bars(page, "Robots").values()) == hits == 150


def test_the_downloads_hold_the_rows_of_the_files(show, files):
    page = show(files.report, "fixes")
    advice = files.advice.filter(~pl.col("private")).select("id", "source", "url").fill_null("")
    assert [(row["id"], row["source"], row["url"]) for row in downloaded_rows(page)] == advice.rows() != []
    go(page, "pages")
    views = {row["url"]: int(row["views"]) for row in downloaded_rows(page)}
    assert views == dict(files.pages.filter("named").select("url", "views").rows())
