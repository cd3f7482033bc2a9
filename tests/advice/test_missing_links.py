import random

import polars as pl
import pytest
import samples
from samples import prose, write
from walks import walks

from pagekin.analysis.pipeline import analyze


def page(name, title, body, subject="tea"):
    write(
        f"site/{name}.html",
        f"<meta charset=utf-8><title>{title}</title><p>{prose(subject, name)}. {body}</p>",
    )


def pairs(run):
    return [
        (s.removesuffix(".html"), t.removesuffix(".html")) for s, t in run.links["source", "target"].rows()
    ]


@pytest.mark.parametrize(
    ("title", "sentence", "anchor"),
    [
        ("Cold brewing | Tea Club", "In summer (Cold Brewing), wait.", "Cold Brewing"),
        ("Gongfu ceremony", "We hold two gongfu ceremonys a week.", "gongfu ceremonys"),
        ("Чайная церемония", "Здесь чайная церемония, как всегда.", "чайная церемония"),
        ("茶道入門", "まず茶道入門を読む。", "茶道入門"),
        ("tea.brew_time", "Call tea.brew_time() first.", "tea.brew_time"),
    ],
)
def test_a_mention_gives_the_words_to_link(title, sentence, anchor):
    samples.site()
    page("target", title, "")
    page("source", "Notes", sentence)
    page("linked", "More notes", sentence.replace(anchor, f'<a href="target.html">{anchor}</a>'))
    run = analyze(pages="site")
    assert pairs(run) == [("/source", "/target")]
    assert run.links["anchor"][0] == anchor and f'mentions "{anchor}"' in run.links["reason"][0]


def test_a_word_inside_another_and_a_private_page_are_not_suggested():
    samples.site()
    page("target", "Cold brew", "")
    page("source", "Notes", "Scold brewers who tell the secret recipe.")
    write(
        "site/draft.html",
        f"<meta name=robots content=noindex><title>Secret recipe</title><p>{prose('tea', 9)}",
    )
    assert pairs(analyze(pages="site")) == []


def test_a_long_way_round_is_evidence_and_ranks_first():
    page("start", "Start", '<a href="middle.html">On</a> to other things, such as cold brewing.')
    page("middle", "Middle", '<a href="goal.html">On</a>', "chess")
    page("goal", "Moorings", "", "sailing")
    page("cold", "Cold brewing", "")
    run = analyze(walks(*[["/start.html", "/middle.html", "/goal.html"]] * 41), "site")
    assert pairs(run) == [("/start", "/goal"), ("/start", "/cold")]
    assert run.links["reason"][0].startswith("41 visitors") and run.links["anchor"][0] == "Moorings"


def test_from_a_log_alone_a_step_that_was_taken_is_a_link():
    run = analyze(walks(*[["/a", "/b", "/c"], ["/x", "/y", "/z"]] * 9, ["/x", "/z"]))
    assert pairs(run) == [("/a", "/c")]


def test_it_learns_which_mentions_this_site_links():
    # Names of the first kind are linked wherever they are mentioned, those of the second never.
    chance, subjects = random.Random(0), list(samples.SUBJECTS)
    names = [f"Topic {a}{b}ium" for a in "bcdfghjklm" for b in "aeiouy" + "r"]
    forgotten = set()
    for number, name in enumerate(names):
        linked = chance.sample([n for n in range(0, len(names), 2) if n != number], 9)
        forgotten.add((f"/{number}", f"/{linked[0]}"))
        words = [f'<a href="{n}.html">{names[n]}</a>' for n in linked[1:]] + [names[linked[0]]]
        words += chance.sample(names[1::2], 6)
        page(number, name, " and ".join(chance.sample(words, len(words))), subjects[number // 2 % 4])
    run = analyze(pages="site")
    assert len(forgotten & set(pairs(run)[: len(forgotten)])) >= 0.9 * len(forgotten)
    assert len(run.links) < 1.5 * len(forgotten)
    assert run.links["score"].is_sorted(descending=True)
    assert run.links.group_by("source").len()["len"].max() <= 5


def test_links_stay_in_one_version():
    for version in ("1.0", "2.0"):
        samples.site(folder=f"site/{version}")
        write(f"site/{version}/cold.html", f"<title>Cold brewing</title><p>{prose('tea', 'cold')}")
        write(f"site/{version}/notes.html", f"<title>Notes</title><p>{prose('tea', 'notes')} by cold brewing")
    links = analyze(pages="site").links
    assert links.select(pl.col("source", "target").str.head(5)).rows() == [("/2.0/", "/2.0/")]
