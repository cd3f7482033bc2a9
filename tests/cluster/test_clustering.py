"""The default method gets planted clusters back."""

import random

import polars as pl
import pytest
import samples
from samples import SUBJECTS, line, prose, write

import pagekin


def groups(run, level="cluster"):
    return sorted(map(sorted, run.pages.drop_nulls(level).group_by(level).agg("url")["url"].to_list()))


def table(texts):
    return pl.DataFrame({"url": list(texts), "text": list(texts.values())})


def made_up_words(random, count):
    return ["".join(random.choices("bcdfghklmnprtvz", k=8)) for _ in range(count)]


def planted(subjects, each):
    return sorted(sorted(f"/{subject}/{n}" for n in range(each)) for subject in subjects)


@pytest.mark.parametrize(("count", "each"), [(1, 12), (2, 3), (4, 25), (2, 200)])
def test_subjects_are_neither_split_nor_merged(count, each):
    subjects = list(SUBJECTS)[:count]
    run = pagekin.analyze(pages=table({f"/{s}/{n}": prose(s, n) for s in subjects for n in range(each)}))
    assert groups(run) == planted(subjects, each)
    for label, typical in run.clusters.select("label", "typical").iter_rows():
        assert set(label.lower().split(" & ")) <= set(SUBJECTS[typical[0].split("/")[1]].split())


def test_many_small_subjects():
    pick = random.Random(1)
    words = [made_up_words(pick, 30) for _ in range(60)]
    texts = {f"/{s}/{n}": " ".join(pick.choices(words[s], k=50)) for s in range(60) for n in range(6)}
    assert groups(pagekin.analyze(pages=table(texts))) == planted(range(60), 6)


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
    assert len(groups(run, "coarse")) <= 4
    assert run.pages.group_by("fine").agg(pl.col("cluster").n_unique())["cluster"].max() == 1
    assert run.pages.group_by("cluster").agg(pl.col("coarse").n_unique())["coarse"].max() == 1


def test_a_page_on_two_subjects_is_in_both_and_a_stranger_in_none():
    texts = {f"/{s}/{n}": prose(s, n) for s in ("tea", "chess") for n in range(10)}
    texts |= {"/both": f"{prose('tea', 99)} {prose('chess', 99)}", "/stranger": "Xylophones quiver."}
    run = pagekin.analyze(pages=table(texts))
    both = run.memberships.filter(url="/both")["membership"]
    assert len(both) == 2 and both.min() > 0.2 and both.sum() == pytest.approx(1)
    assert run.pages.filter(pl.col("cluster").is_null())["url"].to_list() == ["/stranger"]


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


@pytest.mark.parametrize("method", ["graph", "paper"])
@pytest.mark.parametrize(
    "texts", [{"/": "One page."}, {"/a": "", "/b": ""}, {"/a": "tea cup", "/b": "tea pot"}]
)
def test_the_smallest_sites(texts, method):
    frame = table(texts).with_columns(title=pl.lit("A"))
    run = pagekin.analyze(pages=frame, out="out", settings=pagekin.Settings(method=method))
    assert len(run.pages) == len(texts) and len(run.clusters) <= 1
