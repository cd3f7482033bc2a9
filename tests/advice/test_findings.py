import random
from pathlib import Path

import pytest
from samples import line, prose, write

from pagekin import analyze
from pagekin.advice import KINDS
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
        self.texts, self.links, self.visits, self.bare = {"/": "Welcome"}, {"/": []}, [], set()
        for subject in SECTIONS:
            self.add(f"/{subject}/", f"All about {subject}")
            for n in range(10):
                self.add(f"/{subject}/{n}", prose(subject, n, 80), f"/{subject}/")
        pick = random.Random(0)
        for subject in SECTIONS * 20:
            self.visit(*(f"/{subject}/{n}" for n in pick.sample(range(10), 3)))

    def add(self, url, text, parent=None):
        self.texts[url], self.links[url] = text, []
        if parent:
            self.links[parent].append(url)

    def visit(self, *urls, times=1, pause=90, outside="-", back=False):
        """With `back`, every click is made from the first page."""
        for _ in range(times):
            sources = [HOST + (urls[0] if back else url) for url in urls]
            self.visits.append((pause, list(zip(urls, [outside, *sources], strict=False))))

    def read(self, logs=True, pages=True, **settings):
        menu = "".join(f'<a href="{url}">{url}</a> ' for url in ["/", *(f"/{s}/" for s in SECTIONS)])
        for url, text in self.texts.items():
            links = "".join(f'<li><a href="{href}">{href}</a>' for href in self.links[url])
            html = (
                f"<title>{url}</title><nav>{'' if url in self.bare else menu}</nav><p>{text}<ul>{links}</ul>"
            )
            write(f"site{url}{'index' if url.endswith('/') else ''}.html", html)
        lines = [
            line(who * 700 + step * pause, url, who + 1, 200 if url in self.texts else 404, referrer)
            for who, (pause, steps) in enumerate(self.visits)
            for step, (url, referrer) in enumerate(steps)
        ]
        site = read_site(
            [write("access.log", *lines)] if logs else [], "site" if pages else None, Settings(**settings)
        )
        content = read_content(site)
        return site, content, cluster_site(site, content)

    def advice(self, **given):
        return find_advice(*self.read(**given))


@pytest.fixture
def plan():
    return Plan()


def the_finding(plan, kind, **given):
    findings = plan.advice(**given).findings
    assert findings["kind"].to_list() == [kind], findings["reason"].to_list()
    found = findings.row(0, named=True)
    return found | {"url": found["url"].removesuffix(".html")}


def test_excluded_pages_still_link(plan):
    plan.add("/tea/list", "A list", "/tea/")
    plan.add("/tea/listed", prose("tea", 99, 80), "/tea/list")
    assert plan.advice(exclude=["/list(.html)?$"]).findings.is_empty()


def test_a_page_deleted_since_it_was_logged_is_a_broken_link_and_not_offered(plan):
    plan.read()
    Path("site/tea/3.html").unlink()
    site = read_site("access.log", "site")
    content = read_content(site)
    findings = find_advice(site, content, cluster_site(site, content)).findings
    assert findings.select("kind", "url").rows() == [("broken_link", "/tea/3")]
    assert not site.pages.filter(url="/tea/3")["offered"].item()


@pytest.mark.parametrize(("statuses", "gone"), [((200, 404), True), ((404, 200), False)])
def test_the_latest_answer_says_whether_a_page_is_gone(statuses, gone):
    asked = [
        line(day * 86_400 + v, "/a", v, status) for day, status in enumerate(statuses) for v in range(12)
    ]
    run = analyze(write("access.log", *asked))
    assert ("broken_link" in run.advice["kind"], run.pages["offered"].item()) == (gone, not gone)


def test_a_broken_url_that_few_asked_for_stays_out_of_the_report(plan):
    plan.visit("/tea/1", "/invoice/k9x2", times=2)
    plan.read()
    run = analyze("access.log", "site", out="out")
    assert run.advice.select("url", "private").rows() == [("/invoice/k9x2", True)]
    assert "k9x2" not in Path("out/report.html").read_text(encoding="utf-8")


def test_a_healthy_site_stays_quiet(plan):
    plan.visit("/tea/1", "/tea/mistyped")
    plan.visit("/apple-touch-icon.png", times=20)
    plan.add("/404", "Not found")
    advice = plan.advice()
    assert advice.findings.is_empty() and advice.unchecked == {}


def test_a_broken_link_that_visitors_follow(plan):
    plan.links["/tea/1"].append("/tea/gone")
    plan.visit("/tea/1", "/tea/gone", times=3)
    found = the_finding(plan, "broken_link")
    assert (found["url"], found["visits"]) == ("/tea/gone", 3) and "linked from /tea/1" in found["reason"]


def test_a_broken_link_from_another_site(plan):
    plan.visit("/old", times=6, outside="https://forum.example.net/t/1")
    assert "6 came from forum.example.net" in the_finding(plan, "broken_link", pages=False)["reason"]


def test_a_broken_link_with_no_log(plan):
    plan.links["/tea/1"] += ["/tea/gone.html", "/login"]
    assert the_finding(plan, "broken_link", logs=False)["url"] == "/tea/gone"


def test_an_orphan(plan):
    plan.add("/tea/lost", prose("tea", 99))
    assert the_finding(plan, "orphan")["url"] == "/tea/lost"


def test_a_page_that_visitors_click_to_is_no_orphan(plan):
    plan.add("/tea/lost", prose("tea", 99))
    plan.visit("/tea/1", "/tea/lost", times=4)
    assert plan.advice().findings.is_empty()


def test_a_dead_end(plan):
    plan.add("/tea/end", prose("tea", 99), "/tea/")
    plan.bare.add("/tea/end")
    assert the_finding(plan, "dead_end")["url"] == "/tea/end"


def test_a_popular_page_buried_deep(plan):
    for n, parent in enumerate(["/tea/1", "/tea/deep0", "/tea/deep1"]):
        plan.add(f"/tea/deep{n}", prose("tea", 90 + n), parent)
    plan.visit("/tea/deep2", times=30, outside="https://www.google.com/")
    found = the_finding(plan, "buried")
    assert found["url"] == "/tea/deep2" and "5 clicks" in found["reason"]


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
    assert plan.advice().findings.is_empty()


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
    assert plan.advice().findings.is_empty()


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_page_with_no_focus(plan, shuffled):
    words = " ".join(prose(subject, 99, 30) for subject in SECTIONS).split()
    if shuffled:
        random.Random(0).shuffle(words)
    plan.add("/odds", " ".join(words), "/")
    assert the_finding(plan, "unfocused")["url"] == "/odds"


def test_repeats_are_grouped_and_traffic_ranks(plan):
    for n in range(5):
        plan.add(f"/tea/lost{n}", prose("tea", 90 + n))
    plan.add("/chess/lost", prose("chess", 99))
    plan.visit("/chess/lost", times=2)
    findings = plan.advice().findings
    assert findings["visits"].to_list() == [2, 0, 0, 0, 0, 0]
    assert findings["cause"].rle_id().to_list() == [0, 1, 1, 1, 1, 1]


def test_what_could_not_be_checked(plan):
    assert plan.advice(logs=False).unchecked == dict.fromkeys(["buried", "bounce_back"], "access logs")
    assert set(plan.advice(pages=False).unchecked) == {*KINDS[3:6], *KINDS[9:]}


def test_link_advice_is_withheld_for_part_of_a_site(plan):
    plan.add("/tea/lost", prose("tea", 99))
    plan.links["/tea/"] += [f"/elsewhere/{n}" for n in range(30)]
    advice = plan.advice(logs=False)
    assert advice.findings.is_empty() and advice.unchecked["orphan"] == "the whole site's pages"


def test_menus_drawn_by_script_make_no_orphans(plan):
    plan.links["/tea/"] = plan.links["/chess/"] = []
    advice = plan.advice()
    assert advice.findings.is_empty() and "menus" in advice.unchecked["orphan"]
