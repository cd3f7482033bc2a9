"""The default method gets planted clusters back."""

import random

import polars as pl
import pytest
import samples
from samples import SUBJECTS, line, prose, write

import pagekin
from pagekin.cluster.graph import diffusion_card
from pagekin.content import vectors


def groups(run, level="cluster"):
    return sorted(map(sorted, run.pages.drop_nulls(level).group_by(level).agg("url")["url"].to_list()))


def table(texts):
    return pl.DataFrame({"url": list(texts), "text": list(texts.values())})


def made_up_words(random, count):
    return ["".join(random.choices("bcdfghklmnprtvz", k=8)) for _ in range(count)]


def planted(subjects, each):
    return sorted(sorted(f"/{subject}/{n}" for n in range(each)) for subject in subjects)


@pytest.mark.parametrize("method", ["graph", "card"])
@pytest.mark.parametrize(("count", "each"), [(1, 12), (2, 3), (4, 25), (2, 200)])
def test_subjects_are_neither_split_nor_merged(count, each, method):
    subjects = list(SUBJECTS)[:count]
    pages = table({f"/{s}/{n}": prose(s, n) for s in subjects for n in range(each)})
    run = pagekin.analyze(pages=pages, settings=pagekin.Settings(method=method))
    assert groups(run) == planted(subjects, each)
    for label, typical in run.clusters.select("label", "typical").iter_rows():
        subject = typical[0].split("/")[1]
        assert set(label.lower().split(" & ")) <= {subject, *SUBJECTS[subject].split()}


@pytest.mark.parametrize("method", ["graph", "card"])
def test_many_small_subjects(method, monkeypatch):
    monkeypatch.setattr(diffusion_card, "MOST_FITTED", 345)  # of 360, so that every subject competes
    pick = random.Random(1)
    words = [made_up_words(pick, 30) for _ in range(60)]
    texts = {f"/{s}/{n}": " ".join(pick.choices(words[s], k=50)) for s in range(60) for n in range(6)}
    found = pagekin.PageClusterer(method).fit_predict(list(texts.values())).reshape(60, 6)
    assert (found == found[:, :1]).all() and len(set(found[:, 0]) - {-1}) == 60


def test_levels_nest():
    pick = random.Random(2)
    broad = [made_up_words(pick, 30) for _ in range(4)]
    narrow = [made_up_words(pick, 12) for _ in range(16)]
    texts = {
        f"/{s}/{n}": " ".join(pick.choices(broad[s // 4], k=60) + pick.choices(narrow[s], k=12))
        for s in range(16)
        for n in range(10)
    }
    run = pagekin.analyze(pages=table(texts))
    assert groups(run, "fine") == planted(range(16), 10)
    broad_subjects = [{int(url.split("/")[1]) // 4 for url in group} for group in groups(run, "coarse")]
    assert len(broad_subjects) <= 6 and max(map(len, broad_subjects)) == 1
    assert run.pages.group_by("fine").agg(pl.col("cluster").n_unique())["cluster"].max() == 1
    assert run.pages.group_by("cluster").agg(pl.col("coarse").n_unique())["coarse"].max() == 1


def test_a_page_on_two_subjects_is_in_both_and_a_stranger_in_none():
    texts = {f"/{s}/{n}": prose(s, n) for s in ("tea", "chess") for n in range(10)}
    texts |= {"/both": f"{prose('tea', 99)} {prose('chess', 99)}", "/stranger": "Xylophones quiver."}
    run = pagekin.analyze(pages=table(texts))
    both = run.memberships.filter(url="/both")["membership"]
    assert len(both) == 2 and both.min() > 0.1 and both.sum() == pytest.approx(1)
    assert run.pages.filter(pl.col("cluster").is_null()).select("url", "unplaced").rows() == [
        ("/stranger", "no_evidence")
    ]


@pytest.fixture
def crosswise_log():
    """Visitors keep to the even or the odd pages, whatever the subject."""
    pick = random.Random(0)
    urls = [[f"/{s}/{n}" for s in ("tea", "sailing") for n in range(odd, 8, 2)] for odd in (0, 1)]
    visits = (pick.sample(urls[visitor % 2], 4) for visitor in range(200))
    return write(
        "access.log",
        *(line(v * 99 + i * 40, url, v) for v, visit in enumerate(visits) for i, url in enumerate(visit)),
    )


@pytest.mark.parametrize(("alpha", "part"), [(0, lambda url: int(url[-1]) % 2), (1, lambda url: url[1])])
def test_alpha_is_the_dial_between_use_and_content(crosswise_log, alpha, part):
    run = pagekin.analyze(crosswise_log, samples.site(each=8), settings=pagekin.Settings(alpha=alpha))
    assert [(len(group), len(set(map(part, group)))) for group in groups(run)] == [(8, 1), (8, 1)]


def test_scattered_sessions_are_pruned_and_all_get_a_cluster():
    visits = [[f"/{s}/{n}" for n in range(3)] for s in ("tea", "sailing")] * 12 + [
        ["/tea/0", "/sailing/0", "/tea/1"]
    ] * 2
    log = write(
        "access.log",
        *(line(v * 200 + i * 40, url, v) for v, visit in enumerate(visits) for i, url in enumerate(visit)),
    )
    run = pagekin.analyze(log, samples.site())
    assert run.sessions["pruned"].to_list() == [False] * 24 + [True] * 2
    tea = run.pages.filter(url="/tea/0")["cluster"].item()
    assert run.sessions["cluster"][[0, 25]].to_list() == [tea, tea]
    assert run.sessions["membership"][25] == pytest.approx(2 / 3, abs=0.05)
    assert not pagekin.analyze(log, "site", settings=pagekin.Settings(prune=False)).sessions["pruned"].any()


@pytest.mark.parametrize("home", ["/", "/welcome"])
def test_a_home_page_draws_no_cluster_to_itself(home):
    visits = [
        [home, *(f"/{s}/{(v + n) % 8}" for n in range(2))]
        for v in range(30)
        for s in ("tea", "sailing", "chess")
    ]
    lines = (line(v * 200 + i * 40, url, v) for v, visit in enumerate(visits) for i, url in enumerate(visit))
    run = pagekin.analyze(write("access.log", *lines))
    assert groups(run) == planted(("tea", "sailing", "chess"), 8)
    assert run.pages.filter(url=home)["unplaced"].item() == "hub"
    assert run.clusters["sessions"].to_list() == [30, 30, 30]


def test_the_designers_topics_place_pages_that_have_no_text():
    for subject in ("red", "blue"):
        for n in range(4):
            write(
                f"site/{subject}/{n}.html",
                f'<title>x{n}{subject}</title><meta name="topics" content="{subject}">',
            )
    assert [len({url.split("/")[1] for url in group}) for group in groups(pagekin.analyze(pages="site"))] == [
        1,
        1,
    ]


@pytest.mark.parametrize("method", ["graph", "card", "paper"])
@pytest.mark.parametrize(
    "texts", [{"/": "One page."}, {"/a": "", "/b": ""}, {"/a": "tea cup", "/b": "tea pot"}]
)
def test_the_smallest_sites(texts, method):
    frame = table(texts).with_columns(title=pl.lit("A"))
    run = pagekin.analyze(pages=frame, out="out", settings=pagekin.Settings(method=method))
    assert len(run.pages) == len(texts) and len(run.clusters) <= 1


def test_a_series_is_one_topic_and_draws_no_other_page_in():
    subjects = list(SUBJECTS)
    rows = [
        (f"/{s}/{n}", f"{s} {word}", prose(s, n))
        for s in subjects
        for n, word in enumerate(SUBJECTS[s].split()[:6])
    ]
    rows += [(f"/news/{n}", f"Acme 2.{n}.1 release notes", prose(subjects[n % 4], 50 + n)) for n in range(24)]
    run = pagekin.analyze(pages=pl.DataFrame(rows, ["url", "title", "text"], orient="row"))
    assert groups(run) == sorted(planted(subjects, 6) + planted(["news"], 24))
    assert run.clusters.filter(pages=24)["label"].item().lower().endswith("release notes")


def test_short_texts_are_not_leftovers_for_being_short():
    pick = random.Random(0)
    subjects = [made_up_words(pick, 400) for _ in range(12)]
    texts = {
        f"/{number}-{n}": " ".join(pick.choices(words, k=8))
        for number, words in enumerate(subjects)
        for n in range(150)
    }
    assert pagekin.analyze(pages=table(texts)).pages["cluster"].null_count() < 0.05 * len(texts)


def test_leftovers_are_unplaced_as_mixed():
    """A chain of pages, each of which shares one word with the next, is connected but has no subject."""
    pick = random.Random(3)
    words = made_up_words(pick, 12)
    texts = {f"/{s}{n}": prose(s, n) for s in SUBJECTS for n in range(20)}
    odd = {
        f"/odd{n}": " ".join([words[n], words[n - 1], words[n - 5], *made_up_words(pick, 3) * 9])
        for n in range(12)
    }
    run = pagekin.analyze(pages=table(texts | odd))
    assert set(run.pages.filter(unplaced="mixed")["url"]) == set(odd)
    assert len(run.clusters) == 4 and not set(run.memberships["url"]) & set(odd)
    named = pagekin.analyze(pages=table(texts | odd), settings=pagekin.Settings(names={"/odd1": "Odds"}))
    assert "Odds" in named.clusters["label"]


def test_a_long_tail_of_pages_seen_once_is_clustered_by_its_folders(monkeypatch):
    monkeypatch.setattr(vectors, "MOST_UNSUPPLIED", 600)
    lines = (line(v * 9 + i * 40, f"/c/{v % 40}/{v * 4 + i + 1000}", v) for v in range(600) for i in range(4))
    run = pagekin.analyze(write("access.log", *lines))
    assert sorted((len(g), len({url.split("/")[2] for url in g})) for g in groups(run)) == [(60, 1)] * 40
