import json
import pickle
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import samples
from samples import prose, write
from walks import walks

from pagekin.analysis.pipeline import analyze
from pagekin.errors import PagekinError
from pagekin.recommend.recommender import load_recommender


def urls(answer):
    return [page.url.removesuffix(".html") for page in answer.pages]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        site = samples.site()
        write("site/index.html", "<title>Welcome</title><p>Tea and sailing, for everyone.")
        write(
            "site/draft.html", f"<meta name=robots content=noindex><title>Draft</title><p>{prose('tea', 9)}"
        )
        paths = [["/tea/0.html", "/sailing/2.html"]] * 6 + [["/tea/0.html", "/"]] * 9
        log = walks(*paths, *[["/tea/0.html", "/draft.html"]] * 7, *[["/tea/0.html", "/reset/k3v9q7"]] * 2)
        analyze(log, site, out="out")
    return folder / "out"


def test_steps_come_first_and_say_so(out):
    first = load_recommender(out).recommend("https://www.example.org/tea/0?utm_source=x").pages[0]
    assert (first.url, first.title) == ("/sailing/2.html", "sailing 2")
    assert first.reason == "6 visitors went there next"


def test_a_page_nobody_visited_gets_and_gives_recommendations(out):
    answer = load_recommender(out).recommend(["/tea/3"], top=3)
    assert sorted(urls(answer)) == ["/tea/0", "/tea/1", "/tea/2"]
    assert not answer.fallback


def test_seen_and_private_pages_are_left_out_and_home_comes_last(out):
    offered = urls(load_recommender(out).recommend(["/sailing/2", *["/tea/1", "/tea/0"] * 8], top=50))
    assert sorted(offered[:-1]) == ["/sailing/0", "/sailing/1", "/sailing/3", "/tea/2", "/tea/3"]
    assert offered[-1] in ("/", "/index")


def test_an_unknown_page_gets_its_section_as_a_fallback(out):
    recommender = load_recommender(out)
    answer = recommender.recommend(["/sailing/new"], top=5)
    assert answer.fallback and urls(answer)[0] == "/sailing/2" and urls(answer)[4] == "/tea/0"
    assert all("Fallback" in page.reason for page in answer.pages)
    for odd in ([], [""], ["mailto:a@example.org"], ["http://[", "\ud800"]):
        assert recommender.recommend(odd).pages
    partly = recommender.recommend(["/tea/0", "/nowhere"])
    assert (partly.pages, partly.unknown) == (recommender.recommend("/tea/0").pages, ["/nowhere"])


def test_for_the_public_a_private_page_is_like_one_that_does_not_exist(out):
    recommend = load_recommender(out).recommend
    assert not recommend("/draft").fallback
    assert recommend("/draft", public_only=True).to_dict() == recommend("/absent").to_dict()
    assert recommend(["/tea/0", "/draft"], public_only=True).pages == recommend("/tea/0").pages


def test_a_batch_gives_what_single_calls_do(out):
    recommender, chance = load_recommender(out), random.Random(0)
    pages = [f"/{subject}/{n}" for subject in ("tea", "sailing", "none") for n in range(4)]
    histories = [chance.choices(pages, k=chance.randrange(9)) for _ in range(150)]
    assert list(recommender.recommend_many(histories, 4)) == [recommender.recommend(h, 4) for h in histories]


@pytest.mark.parametrize("wrong", [None, 7, [b"/tea/0"], {"/tea/0": 1}, pl.DataFrame({"/tea/0": [1]})])
def test_what_is_no_list_of_urls_is_refused(out, wrong):
    recommender = load_recommender(out)
    with pytest.raises(PagekinError, match="list of URLs"):
        recommender.recommend(wrong)
    with pytest.raises(PagekinError, match="list of"):
        list(recommender.recommend_many(wrong))


def test_a_used_recommender_can_be_sent_to_another_process(out):
    recommender = load_recommender(out)
    answer = recommender.recommend("/tea/0")
    assert pickle.loads(pickle.dumps(recommender)).recommend("/tea/0") == answer


def test_the_command_answers_one_visit(out):
    answer = json.loads(samples.pagekin("recommend", out, "/tea/0", "--top", 2, "--json").out)
    assert [list(page) for page in answer["pages"]] == [["url", "title", "score", "reason"]] * 2
    shown = samples.pagekin("recommend", out, "/nowhere")
    assert "Fallback" in shown.out and "/nowhere is not a page" in shown.err
    assert "no saved run" in samples.pagekin("recommend", "absent", "/tea/0", status=1).err


def test_the_command_answers_every_line_of_a_batch_in_order(out):
    histories = [["/tea/0"], [], ["/nowhere"], ["/tea/1", "/tea/0"]]
    write("asked.jsonl", *(json.dumps({"history": history}) for history in histories))
    done = samples.pagekin("recommend", out, "--batch", "asked.jsonl", "--top", 2, "--out", "a.jsonl")
    recommender = load_recommender(out)
    written = [json.loads(row) for row in Path("a.jsonl").read_text(encoding="utf-8").splitlines()]
    assert written == [recommender.recommend(history, 2).to_dict() for history in histories]
    assert "2 of 4 visits" in done.err
    samples.pagekin("recommend", out, "--batch", "asked.jsonl", "--top", 2, "--out", "a.csv")
    assert pl.read_csv("a.csv").select("visit", "rank").rows() == [
        (v, r) for v in (1, 2, 3, 4) for r in (1, 2)
    ]


def test_it_learns_that_this_sites_visitors_turn_by_where_they_came_from():
    # Everyone passes one junction, then changes subject: against the prior, and unseen by single steps.
    chance = random.Random(0)
    turns = [("tea", "sailing"), ("sailing", "tea")] * 400
    paths = [
        [f"/{a}/{chance.randrange(4)}.html", "/junction", f"/{b}/{chance.randrange(4)}.html"]
        for a, b in turns
    ]
    recommender = analyze(walks(*paths), samples.site()).recommender
    for came, goes in turns[:2]:
        answer = recommender.recommend([f"/{came}/0", "/junction"], top=4)
        assert sorted(urls(answer)) == [f"/{goes}/{n}" for n in range(4)]
        assert np.isclose(sum(page.score for page in answer.pages), 1, atol=0.1)


def test_a_log_alone_is_enough():
    recommender = analyze(walks(*[["/a", "/b"]] * 15, *[["/a", "/c"]] * 11)).recommender
    assert urls(recommender.recommend("/a")) == ["/b", "/c"]


def test_one_page_has_nothing_to_offer():
    run = analyze(pages=samples.site(["tea"], each=1))
    assert run.recommender.recommend("/tea/0").pages == []
    assert run.related.is_empty() and run.links.is_empty()


def test_a_reader_stays_in_their_version():
    for version in ("1.0", "2.0", "3.0"):
        samples.site(folder=f"site/{version}")
    write("site/3.0/tea/new.html", f"<title>New tea</title><p>{prose('tea', 7)}")
    run = analyze(pages="site")
    for history in (["/2.0/tea/0"], ["/1.0/tea/1", "/2.0/tea/0"], ["/2.0/tea/unknown"]):
        offered = urls(run.recommender.recommend(history, top=20))
        assert len(offered) >= 6 and all(url.startswith("/2.0/") for url in offered)
    assert "/3.0/tea/new" in urls(run.recommender.recommend("/3.0/tea/0", top=4))
    assert (run.related["url"].str.head(5) == run.related["target"].str.head(5)).all()
