"""What changed since the previous run, and nothing else."""

import dataclasses
import shutil
from pathlib import Path

import polars as pl
from samples import line, prose, write

from pagekin import Run, Settings, analyze
from pagekin.analysis import migrate


def build(*hrefs, orphans=("lost",)):
    pages = [f"/tea/{n}.html" for n in range(4)]
    write("site/index.html", "<title>Home</title>", *(f'<a href="{url}">x</a>' for url in (*pages, *hrefs)))
    for url in (*pages, *(f"/{name}.html" for name in orphans)):
        write(f"site{url}", f"<title>{url}</title><a href=/>Home</a><p>{prose('tea', url)}")


def listed(run, what="advice"):
    rows = run.changes.filter(what=what)
    return sorted(rows.select("change", pl.coalesce("url", "item")).rows())


def test_a_fault_is_fixed_by_an_edit_and_not_by_a_setting():
    build(
        "/unlinked", "/built", "/shop/a", "/dismissed", "/tea/1.html#no", "/stays", orphans=("lost", "found")
    )
    first = analyze(pages="site")
    build("/built", "/shop/a", "/dismissed", "/stays", "/typo", "/found.html", orphans=("built",))
    dismiss = first.advice.filter(pl.col("url").is_in(["/dismissed", "/lost.html"]))["id"].to_list()
    second = analyze(pages="site", previous=first, settings=Settings(elsewhere=["^/shop/"], dismiss=dismiss))
    fixed = ["/built", "/found.html", "/tea/1.html#no", "/unlinked"]
    assert listed(second) == [*(("fixed", url) for url in fixed), ("new", "/typo")]
    assert second.summary["dismissed"] == {"broken_link": 1, "orphan": 1}
    assert listed(analyze(pages="site", previous=second)) == []


def test_a_shorter_log_fixes_nothing_but_a_deleted_page_is_gone():
    build()
    lines = [line(n * 900, url, n) for n in range(1, 30) for url in ("/lost.html", "/tea/1.html")]
    lines += [line(n * 900, "/app", n, referrer="https://www.google.com/") for n in range(30, 40)]
    first = analyze(write("a.log", *lines, *(line(n, "/old", n, 404) for n in range(40, 60))), "site")
    assert "/old" in first.advice["url"]
    Path("site/lost.html").unlink()
    second = analyze(write("b.log", *lines[:20]), "site", previous=first)
    assert listed(second, "page") == [("gone", "/lost.html")] and listed(second) == [("fixed", "/lost.html")]


def test_findings_that_format_1_merged_are_not_new():
    build("/gone1", "/gone2", orphans=("a", "b"))
    run = analyze(pages="site")
    merged = run.advice.group_by("kind").agg(
        pl.col("url", "reason", "visits", "private").first(),
        id=pl.col("kind").first() + "-0123456789",
        urls="url",
    )
    old = dataclasses.replace(
        run, advice=migrate.advice(merged), site=dataclasses.replace(run.site, audit=None)
    )
    build("/gone2", "/gone3", "/a.html", "/tea/1.html#no", orphans=())
    assert listed(analyze(pages="site", previous=old)) == [("new", "/gone3")]


def test_a_run_of_the_first_release_can_be_the_previous_one():
    old = Run.load(shutil.copytree(Path(__file__).parents[1] / "saved/run-1", "old"))
    build()
    changes = analyze(pages="site", previous=old).changes
    assert ("page", "new", "/lost.html") in changes.select("what", "change", "item").rows()
