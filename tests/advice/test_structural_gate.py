"""The gates of `check` and `analyze`: exit statuses, baselines, and what CI systems read."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from samples import line, pagekin, prose, write

GUIDE = Path(__file__).parents[2] / "docs/guides/check.md"


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


def build(*hrefs, folder="site"):
    links = "".join(f'<a href="{href}">see</a>' for href in ("a.html", *hrefs))
    write(f"{folder}/index.html", f"<title>Home</title><p>{prose('tea', 0)}{links}")
    write(f"{folder}/a.html", f"<title>A</title><p>{prose('tea', 1)}<a href=index.html>home</a>")
    write(f"{folder}/lost.html", f"<title>Lost</title><p>{prose('tea', 2)}")


def test_only_dead_targets_fail_unless_more_is_asked():
    build()
    assert "/lost.html  orphan" in pagekin("check", "site").out
    pagekin("check", "site", "--fail-on", "Orphans", status=3)
    assert "must be" in pagekin("check", "site", "--fail-on", "misfiled", status=1).err
    write("pagekin.toml", 'fail_on = ["misfiled"]')
    build("gone")
    assert "/  broken_link  /gone (“see”)" in pagekin("check", "site", status=3).out


@pytest.mark.parametrize("name", ["known.csv", "known.jsonl", "known.parquet"])
def test_a_baseline_hides_old_faults_only(name):
    Path("site/lost.html").parent.mkdir()
    write("site/index.html", "<p>Nothing wrong")
    pagekin("check", "site", "--out", name)
    build("gone", "a.html#no")
    pagekin("check", "site", "--baseline", name, "--out", name, status=3)
    assert "0 new faults, 3 in the baseline" in pagekin("check", "site", "--baseline", name).out
    write("site/b.html", "<a href=gone>the same target from another page</a>")
    said = pagekin("check", "site", "--baseline", name, status=3).out
    assert "/b.html  broken_link" in said and "#no" not in said


@pytest.mark.parametrize(
    "rows",
    [
        ["Source;URL", "https://example.org/index.html;/gone/", "/;/a#no"],
        ["id,kind,url,urls", "broken_link-0123456789,broken_link,/a#no,/a#no | /gone | /"],  # format 1
    ],
)
def test_a_baseline_may_be_typed_or_old(rows):
    build("gone", "a.html#no")
    pagekin("check", "site", "--baseline", write("known.csv", *rows))
    build("gone", "a.html#other")
    pagekin("check", "site", "--baseline", "known.csv", status=3)


def test_a_wrong_baseline_is_an_error():
    build()
    assert "does not exist" in pagekin("check", "site", "--baseline", "none.csv", status=1).err
    assert (
        "column"
        in pagekin("check", "site", "--baseline", write("pages.csv", "url,title", "/,x"), status=1).err
    )
    pagekin(
        "check", "site", "--baseline", write("known.csv", "id", "x"), "--redirects", "known.csv", status=1
    )


@pytest.mark.parametrize(
    ("option", "name", "text"),
    [
        ("--out", "prices.csv", "url,price\n/a,3"),
        ("--redirects", "redirects.csv", "from,to\n/a,/b"),
        ("--junit", "report.xml", '<testsuites name="pytest tests"/>'),
        ("--junit", "pagekin.toml", 'title = "Tea"'),
    ],
)
def test_an_output_replaces_only_its_own_kind(option, name, text):
    build()
    before = Path(write(name, text)).read_bytes()
    assert "would be lost" in pagekin("check", "site", option, name, status=1).err
    assert Path(name).read_bytes() == before
    for _ in range(2):
        pagekin("check", "site", option, f"new-{name}")


def test_analyze_takes_its_own_advice_as_a_baseline():
    build("gone")
    analyze = ("analyze", "--pages", "site", "--out", "out")
    pagekin(*analyze, "--fail-on", "any", status=3)
    pagekin("check", "site", "--baseline", "out/advice.csv", "--fail-on", "any")
    build("gone", "typo")
    assert "1 finding" in pagekin(*analyze, "--baseline", "out/advice.csv", status=3).err


def test_a_gate_that_cannot_run_fails():
    write("docs/a.md", "[b](b.md)")
    assert "the built site's HTML" in pagekin("check", "docs", "--junit", "junit.xml", status=1).err
    assert len(ElementTree.parse("junit.xml").findall(".//error")) == 3
    log = write("access.log", line(0, "/a"), line(9, "/b"))
    assert "orphan" in pagekin("analyze", log, "--out", "out", "--fail-on", "orphan", status=1).err


def test_users_text_stays_text_in_reports():
    build()
    write("site/a,b.html", '<title>B</title><a href="gone">100% &lt;x&gt;\x07\n::error::y</a>')
    lines = pagekin("check", "site", "--github", "--junit", "junit.xml", status=3).out.splitlines()
    error, warning = (one for one in lines if one.startswith("::"))
    assert error.startswith(
        "::error file=site/a%2Cb.html,title=broken_link on /a%2Cb.html::/gone (“100%25 <x>"
    )
    assert warning.startswith("::warning file=site/lost.html,")
    suites = ElementTree.parse("junit.xml")
    assert "100% <x>" in suites.find(".//testcase[@classname='/a,b.html']/failure").text
    assert suites.find("testsuite[@name='orphan']").get("skipped") == "1"


def test_the_ci_job_in_the_guide(monkeypatch):
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1])
    commands = [step.get("run", "") for step in workflow["jobs"]["links"]["steps"]]
    (check,) = (shlex.split(command)[1:] for command in commands if command.startswith("pagekin "))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    build("gone")
    pagekin("check", "site", "--out", "known-faults.csv", status=3)
    pagekin(*check)
    build("gone", "typo")
    assert "::error file=site/index.html" in pagekin(*check, status=3).out
    assert len(ElementTree.parse("links.xml").findall(".//failure")) == 1


def test_one_page_of_a_site_shows_no_link_to_be_dead():
    build()
    said = pagekin("check", "site/index.html", status=1)
    assert "the whole site's pages" in said.err and "broken_link" not in said.out
