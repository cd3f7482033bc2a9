"""The checks that judge what pages say and how visitors take them, on a site with planted faults."""

import random

import pytest
from samples import line, prose, write

from pagekin.advice import STRUCTURAL
from pagekin.advice.pipeline import find_advice
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import read_content
from pagekin.settings import Settings
from pagekin.site.pipeline import read_site

SECTIONS = ("tea", "sailing", "chess")
HOST = "https://example.org"


class Plan:
    """A healthy simulated site and its log, in which a test can plant a fault."""

    def __init__(self):
        self.texts, self.titles, self.links, self.visits = {"/": "Welcome"}, {}, {"/": []}, []
        for subject in SECTIONS:
            self.add(f"/{subject}/", f"All about {subject}")
            for n in range(10):
                self.add(f"/{subject}/{n}", prose(subject, n, 80), f"/{subject}/")
        pick = random.Random(0)
        for subject in SECTIONS * 20:
            self.visit(*(f"/{subject}/{n}" for n in pick.sample(range(10), 3)))

    def add(self, url, text, parent=None, title=None):
        self.texts[url], self.links[url], self.titles[url] = text, [], title
        if parent:
            self.links[parent].append(url)

    def visit(self, *urls, times=1, pause=90, back=False):
        """With `back`, every click is made from the first page."""
        sources = ["-", *(HOST + (urls[0] if back else url) for url in urls)]
        self.visits += [(pause, list(zip(urls, sources, strict=False)))] * times

    def findings(self, **settings):
        menu = "".join(f'<a href="{url}">{url}</a> ' for url in ["/", *(f"/{s}/" for s in SECTIONS)])
        for url, text in self.texts.items():
            links = "".join(f'<li><a href="{href}">{href}</a>' for href in self.links[url])
            html = f"<title>{self.titles.get(url) or url}</title><nav>{menu}</nav><p>{text}<ul>{links}</ul>"
            write(f"site{url}{'index' if url.endswith('/') else ''}.html", html)
        lines = [
            line(who * 700 + step * pause, url, who + 1, referrer=referrer)
            for who, (pause, steps) in enumerate(self.visits)
            for step, (url, referrer) in enumerate(steps)
        ]
        site = read_site([write("access.log", *lines)], "site", Settings(**settings))
        content = read_content(site)
        found = find_advice(site, content, cluster_site(site, content)).findings
        return found.filter(~found["kind"].is_in(STRUCTURAL))


@pytest.fixture
def plan():
    return Plan()


def the_finding(plan, kind):
    findings = plan.findings()
    assert findings["kind"].to_list() == [kind], findings["reason"].to_list()
    found = findings.row(0, named=True)
    return found | {"url": found["url"].removesuffix(".html")}


def test_visitors_who_turn_back(plan):
    plan.visit("/tea/", "/tea/1", "/tea/2", times=15, pause=7, back=True)
    plan.visit("/chess/", "/chess/1", "/chess/2", times=15, pause=200, back=True)  # they read it first
    found = the_finding(plan, "bounce_back")
    assert (found["url"], found["visits"]) == ("/tea/1", 15)


@pytest.mark.parametrize(("edit", "said"), [("", "the same text"), (" and a little more", "of its wording")])
def test_duplicates(plan, edit, said):
    plan.add("/tea/again", plan.texts["/tea/1"] + edit, "/tea/")
    found = the_finding(plan, "duplicate")
    assert len(found["urls"]) == 2 and said in found["reason"]


def test_versions_are_not_duplicates(plan):
    for url, text in list(plan.texts.items())[2:12]:
        plan.add(f"/1.0{url}", text, url)
    assert plan.findings().is_empty()


def test_a_misfiled_page(plan):
    plan.add("/tea/knots", prose("sailing", 99, 80), "/tea/")
    found = the_finding(plan, "misfiled")
    assert found["url"] == "/tea/knots" and "lives in /sailing/" in found["reason"]


def scatter(plan):
    urls = [f"/{SECTIONS[n % 3]}/garden{n}" for n in range(9)]
    for n, url in enumerate(urls):
        plan.add(url, prose("garden", n, 80), f"/{SECTIONS[n % 3]}/")
    return urls


def test_a_scattered_topic(plan):
    scatter(plan)
    assert len(the_finding(plan, "scattered")["urls"]) == 9


def test_a_topic_with_an_index_is_not_scattered(plan):
    plan.links["/"] = scatter(plan)
    assert plan.findings().is_empty()


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_page_with_no_focus(plan, shuffled):
    words = " ".join(prose(subject, 99, 30) for subject in SECTIONS).split()
    if shuffled:
        random.Random(0).shuffle(words)
    plan.add("/odds", " ".join(words), "/")
    assert the_finding(plan, "unfocused")["url"] == "/odds"


def test_a_series_is_neither_duplicate_nor_misfiled_nor_unfocused(plan):
    plan.add("/tea/v1", plan.texts["/tea/1"], "/tea/")
    plan.add("/tea/v2", prose("sailing", 99, 80), "/tea/")
    plan.add("/tea/v3", " ".join(prose(subject, 99, 30) for subject in SECTIONS), "/tea/")
    assert {"duplicate", "misfiled", "unfocused"} <= set(plan.findings()["kind"])
    assert plan.findings(kinds={r"/v\d": "series"}).is_empty()


@pytest.mark.parametrize(("names", "uses"), [(("TeaReader", "TeaWriter"), 0), (("pour", "steep"), 3)])
def test_reference_pages_written_to_one_pattern_are_not_duplicates(plan, names, uses):
    for name in names:
        plan.add(f"/tea/{name}", f"{name} " * uses + prose("tea", 99, 200), "/tea/", title=name)
    plan.texts[f"/tea/{names[0]}"] += " cup"
    assert plan.findings().is_empty()


def test_an_earlier_draft_that_the_page_links_to_is_kept_on_purpose(plan):
    plan.add("/tea/draft", plan.texts["/tea/1"] + " " + prose("tea", 99, 12), "/tea/")
    assert the_finding(plan, "duplicate")
    plan.links["/tea/1"].append("/tea/draft")
    assert plan.findings().is_empty()


def test_a_page_that_its_neighbours_cite_is_not_misfiled(plan):
    plan.add("/tea/knots", prose("sailing", 99, 80), "/tea/1")
    plan.links["/tea/2"].append("/tea/knots")
    assert plan.findings().is_empty()


def test_a_site_arranged_by_genre_has_no_scattered_topics_or_misfiled_pages(plan):
    plan.add("/tea/knots", prose("sailing", 99, 80), "/tea/")
    scatter(plan)
    for n in range(12):
        plan.add(f"/{SECTIONS[n % 3]}/more{n}", prose("garden", 20 + n, 80), f"/{SECTIONS[n % 3]}/")
    assert plan.findings().is_empty()


def test_copies_that_nothing_leads_to_are_left_to_be_orphans(plan):
    for name in ("legend", "key"):
        plan.add(f"/tea/{name}", prose("tea", 99, 80))
    assert plan.findings().is_empty()
