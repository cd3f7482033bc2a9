import random
from dataclasses import replace

import polars as pl
import pytest
import samples
from samples import prose, write
from walks import walks

from pagekin.advice.missing_links.candidates import find_candidates
from pagekin.advice.missing_links.suggest import missing_links
from pagekin.analysis.pipeline import analyze
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import read_content
from pagekin.settings import Settings
from pagekin.site.pipeline import read_site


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
        ("tea.brew_time", "Call tea.brew_time() first.", "tea.brew_time()"),
        ("steep(1)", "Then run steep(1) again.", "steep(1)"),
    ],
)
def test_a_mention_gives_the_words_to_link(title, sentence, anchor):
    samples.site()
    page("target", title, "")
    page("source", "Notes", sentence)
    page("linked", "More notes", sentence.replace(anchor, f'<a href="target.html">{anchor}</a>'))
    run = analyze(pages="site")
    assert pairs(run) == [("/source", "/target")]
    assert run.links["anchor", "context"].row(0) == (anchor, sentence)


def test_a_word_inside_another_and_a_private_page_are_not_suggested():
    samples.site()
    page("target", "Cold brew", "")
    page("source", "Notes", "Scold brewers who tell the secret recipe.")
    write(
        "site/draft.html",
        f"<meta name=robots content=noindex><title>Secret recipe</title><p>{prose('tea', 9)}",
    )
    assert pairs(analyze(pages="site")) == []


@pytest.mark.parametrize(
    "body",
    [
        "</p><pre>we start the cold brewing at night.</pre>",
        "</p><h2>We start the cold brewing at night.</h2>",
        'We start the <a href="https://example.net/">cold brewing</a> at night, and cold brewing is slow.',
        'Read <a href="tea/0.html">our notes on cold brewing at night</a> before you start.',
        "We run <code>make cold brewing --fast --now</code> at night.",
        "We keep it in /srv/cold-brewing/notes at night.",
        "</p><ul><li>Cold brewing</li></ul>",
        "</p><p>void pour(const Cold Brewing &amp;pot, int n = 0, int m = 1);",
        "We start the cold brewing at night.</p><h2>Cold brewing</h2>",
        "We start the cold brewing kit at night.",
        "We follow the book Practical Cold Brewing at night.",
        "We wash the counters at night.",
    ],
)
def test_words_that_cannot_be_linked_or_mean_something_else_are_left(body):
    samples.site()
    for name, title in {"target": "Cold brewing", "kit": "Cold brewing kit", "class": "Counters"}.items():
        page(name, title, "")
    page("source", "Notes", body)
    page("control", "More notes", "We start the cold brewing at night.")
    found = pairs(analyze(pages="site"))
    assert ("/control", "/target") in found
    assert not {("/source", "/target"), ("/source", "/class")} & set(found)


def test_it_points_at_the_section_that_a_heading_or_the_sites_own_links_name():
    samples.site()
    page("guide", "Guide", '</p><h2 id="pot">Warming the clay pot</h2><p>So.<h2 id="s2">Time</h2><p>Thus.')
    page("first", "First", "Begin by warming the clay pot, e.g. with steam. Then pour.")
    page("second", "Second", "We never use the <code>STEEP_LIMIT</code> setting.")
    for n in range(3):
        page(
            f"other{n}",
            f"Other {n}",
            'Raise <a href="guide.html#s2"><code>STEEP_LIMIT</code></a> for oolong.',
        )
    links = analyze(pages="site").links.sort("source")
    assert links.select("target", "fragment", "context").rows() == [
        ("/guide.html", "pot", "Begin by warming the clay pot, e.g. with steam."),
        ("/guide.html", "s2", "We never use the STEEP_LIMIT setting."),
    ]


def test_a_home_pages_own_words_get_a_link_but_not_those_that_it_quotes():
    samples.site()
    page("target", "Cold brewing", "")
    page("post", "Post", 'We start the <a href="target.html">cold brewing</a> at night.')
    for sentence, count in {
        "We start the cold brewing at night.": 0,
        "We teach cold brewing to all.": 1,
    }.items():
        page("index", "Home", sentence)
        assert len(analyze(pages="site").links) == count


def test_the_reason_counts_only_the_words_that_it_quotes():
    samples.site()
    page("guide", "Cold brewing", '</p><h2 id="pot">Warming the clay pot</h2><p>So.')
    page("source", "Notes", "We like cold brewing. It needs cold brewing jars, and warming the clay pot.")
    link = analyze(pages="site").links.row(0, named=True)
    times = {"cold brewing": " 2 times", "warming the clay pot": ""}[link["anchor"]]
    assert link["reason"] == f'This page mentions "{link["anchor"]}"{times}.'


def test_a_long_sentence_is_cut_between_words():
    page("target", "Cold brewing", "")
    page("source", "Notes", f"{'Thé à côté ' * 40}cold brewing{' à côté' * 60}.")
    context = analyze(pages=samples.site()).links["context"].item()
    assert context[0] == context[-1] == "…" and len(context) < 400
    assert set(context[1:-1].split()) == {"Thé", "à", "côté", "cold", "brewing"}


def test_an_id_outlasts_other_changes_and_dismisses_its_link():
    samples.site()
    page("target", "Cold brewing", "")
    page("source", "Notes", "We start the cold brewing at night.")
    first = analyze(pages="site").links["id"].item()
    page("another", "More notes", "In summer, cold brewing takes longer.")
    assert pairs(analyze(pages="site", settings=Settings(dismiss=[first]))) == [("/another", "/target")]


def test_no_link_is_suggested_to_or_on_a_page_that_is_not_content():
    samples.site()
    page("target", "Cold brewing", "")
    page("source", "Notes", "We start the cold brewing at night.")
    for url in ("/source.html", "/target.html"):
        assert pairs(analyze(pages="site", settings=Settings(kinds={url: "print"}))) == []


def test_a_short_menu_is_a_link_but_a_table_of_contents_is_not():
    urls = ["/target.html", *(f"/tea/{n}.html" for n in range(12))]
    samples.site(["tea"], each=12)
    page("target", "Cold brewing", "")
    for name, menu in {"short": urls[:2], "long": urls}.items():
        items = "".join(f'<a href="{url}">{url}</a>' for url in menu)
        page(name, name, f"We start the cold brewing on a {name} night.</p><nav>{items}</nav>")
    assert pairs(analyze(pages="site")) == [("/long", "/target")]


def test_a_page_needs_no_link_to_its_own_sections_front_page_if_any_menu_has_one():
    samples.site(["tea"], each=12)
    page("cold/index", "Cold brewing", "")
    menu = "".join(f'<a href="{url}">{url}</a>' for url in ["/cold/", *(f"/tea/{n}.html" for n in range(12))])
    page("cold/jars", "Jars", f"We start the cold brewing at night.</p><nav>{menu}</nav>")
    page("pots", "Pots", f"In summer, cold brewing takes longer.</p><nav>{menu}</nav>")
    assert [source for source, _ in pairs(analyze(pages="site"))] == ["/pots"]


def test_advice_is_withheld_where_the_sources_hide_their_links():
    page("target", "Cold brewing", "")
    page("source", "Notes", "We start the cold brewing at night.")
    site = read_site([], samples.site())
    content = read_content(site)
    found = content, cluster_site(site, content)
    hidden = replace(site, summary=site.summary | {"links_known": False})
    assert [len(missing_links(one, *found, find_candidates(one))) for one in (site, hidden)] == [1, 0]


def test_a_long_way_round_is_evidence_and_ranks_first():
    page("start", "Start", '<a href="middle.html">On</a> to other things, such as cold brewing.')
    page("middle", "Middle", '<a href="goal.html">On</a>', "chess")
    page("goal", "Moorings", "", "sailing")
    page("cold", "Cold brewing", "")
    run = analyze(walks(*[["/start.html", "/middle.html", "/goal.html"]] * 41), "site")
    assert pairs(run) == [("/start", "/goal"), ("/start", "/cold")]
    assert run.links["reason"][0].startswith("41 visitors") and run.links["anchor"][0] == "Moorings"


def test_from_a_log_alone_a_step_that_was_taken_is_a_link():
    run = analyze(walks(*[["/a", "/b", "/c"], ["/x", "/y", "/z"]] * 12, ["/x", "/z"]))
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
