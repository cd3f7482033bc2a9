"""Names that an owner would put in a menu."""

import polars as pl
import pytest
from samples import SUBJECTS, line, prose, write

import pagekin


def analysed(pages, **settings):
    """`pages` maps each URL to its title and text."""
    rows = [(url, *page) for url, page in pages.items()]
    frame = pl.DataFrame(rows, ["url", "title", "text"], orient="row")
    return pagekin.analyze(pages=frame, settings=pagekin.Settings(**settings))


def titled(**titles):
    return {
        f"/{subject}{n}": (title, prose(subject, n))
        for subject, own in titles.items()
        for n, title in enumerate(own)
    }


def names(run):
    return sorted(run.clusters["label"])


def test_a_name_is_the_phrase_that_titles_share_without_the_sites_name_or_numbering():
    places = ["at dawn", "by night", "in winter", "on foot"]
    run = analysed(
        titled(
            tea=[f"3.{n}. Acme Hong Kong {place}" for n, place in enumerate(places)],
            chess=[f"Acme pg_dump {place}" for place in places],
            garden=["Acme: a red kite", "Acme: red kites", "Acme: one red kite", "Acme: the red kite"],
        )
    )
    assert names(run) == ["Hong Kong", "Red kites", "pg_dump"]


def test_class_names_are_read_as_words():
    kinds = ["Bounded", "Broken", "Closed", "Tagged"]
    run = analysed(titled(tea=[f"{k}InputStream" for k in kinds], chess=[f"{k}FileFilter" for k in kinds]))
    assert names(run) == ["File Filter", "Input Stream"]


def test_breadcrumbs_name_a_chapter():
    for subject, chapter in (("tea", "Chapter 2. Hot drinks"), ("chess", "Chapter 3. Games of skill")):
        for n, title in enumerate(["Basics", "History", "Tools", "Questions"]):
            trail = f'<a href="/">Home</a> <a href="/{subject}">{chapter}</a>'
            body = f'<nav class="breadcrumb">{trail}</nav><p>{prose(subject, n)}'
            write(f"site/{subject}{n}.html", f"<title>{title}</title>{body}")
    assert names(pagekin.analyze(pages="site")) == ["Games of skill", "Hot drinks"]


def test_two_subjects_in_one_topic_are_both_named():
    run = analysed(
        titled(tea=["Oak", "Oak bark", "Oak wood", "Elm", "Elm leaf", "Elm seed"], chess=["Rooks"] * 3)
    )
    assert {"Oak & Elm", "Elm & Oak"} & set(names(run))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            [
                f"Das Paket ist für die {w} und das Paket wird mit der Quelle gebaut."
                for w in ("Uhr", "Maus", "Welt")
            ]
            + [
                f"Der Drucker ist in der {w} und der Drucker hat auch das Papier."
                for w in ("Ecke", "Küche", "Halle")
            ],
            ["Drucker", "Paket"],
        ),
        (
            [f"{city}の天気予報は晴れのち雨" for city in ("東京", "大阪", "京都")]
            + [f"野球選手が{what}" for what in ("試合で本塁打", "決勝で三振", "大会で優勝")],
            ["天気予報", "野球選手"],
        ),
        (
            [f"Forum 174afeae5734d42d 174afeae5734d42d {n}." for n in range(3)]
            + [f"Kettle {n}." for n in range(3)],
            ["Forum", "Kettle"],
        ),
    ],
)
def test_names_are_in_the_sites_language_without_stop_words_or_hashes(texts, expected):
    assert sorted(pagekin.PageClusterer().fit(texts).names_) == expected


def test_names_differ_within_a_level_and_a_users_holds_wherever_the_group_is_the_same():
    pages = titled(**{subject: [f"Notes {n}" for n in range(4)] for subject in SUBJECTS})
    run = analysed(pages, names={"/tea1": "Hot drinks"})
    assert run.clusters["label"].n_unique() == 4
    assert run.levels.select("level", "label").is_unique().all()
    assert run.levels.filter(label="Hot drinks", named_by="user")["level"].to_list() == ["coarse", "fine"]
    assert set(run.clusters.filter(label="Hot drinks")["keywords"][0]) & set(SUBJECTS["tea"].split())


def test_a_log_alone_is_named_by_the_urls_that_are_public():
    def visits(folder, client, referrer):
        return [
            line(v * 9000 + i * 40, f"/{folder}/{(v + i) % 4}", client + v, referrer=referrer)
            for v in range(4)
            for i in range(3)
        ]

    search = "https://www.google.com/"
    log = (
        visits("apollo-13", 10, search)
        + visits("green-tea", 20, search)
        + visits("jane-doe", 30, "-")
        + visits("17", 40, search)
    )
    run = pagekin.analyze(write("access.log", *log))
    assert names(run)[:3] == ["/17/", "Apollo-13", "Green tea"]
    assert names(run)[3].startswith("Unnamed topic")
    assert "jane" not in str(run.clusters.select("label", "keywords").rows() + run.levels.rows()).lower()


def test_a_serials_part_number_is_no_part_of_its_name():
    parts = {"tea": "Brewing Oolong Part {}: Step {}", "chess": "Rook Endings, Teil {}"}
    run = analysed(titled(**{key: [title.format(n, n) for n in range(1, 5)] for key, title in parts.items()}))
    assert names(run) == ["Brewing Oolong", "Rook Endings"]
