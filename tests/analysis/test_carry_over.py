"""From run to run."""

import shutil
from pathlib import Path

import polars as pl
import samples
from samples import prose, write

from pagekin import Run, Settings, analyze


def clusters(run):
    return {
        row["typical"][0].split("/")[1]: (row["cluster"], row["label"]) for row in run.clusters.to_dicts()
    }


def test_ids_and_labels_last_and_changes_are_listed():
    first = analyze(pages=samples.site(("tea", "sailing", "garden"), 6), out="one")
    shutil.rmtree("site/garden")
    samples.site(("chess",), 9)
    write("site/tea/5.html", f"<title>Moved</title><p>{prose('sailing', 77)}")
    second = analyze(pages="site", previous="one")

    before, after = clusters(first), clusters(second)
    assert (after["tea"], after["sailing"]) == (before["tea"], before["sailing"])
    assert after["chess"][0] == 4
    changes = set(second.changes.select("what", "change", "item").iter_rows())
    assert changes >= {
        ("cluster", "new", "4"),
        ("cluster", "gone", str(before["garden"][0])),
        ("page", "new", "/chess/0.html"),
        ("page", "gone", "/garden/0.html"),
        ("page", "moved", "/tea/5.html"),
    }
    assert len(second.changes.filter(change="moved")) == 1


def test_advice_is_fixed_only_when_it_is_gone():
    def run(orphans, previous=None):
        linked = [
            f"/{s}/{n}.html" for s in ("tea", "sailing") for n in range(20) if s == "tea" or n >= orphans
        ]
        write("site/index.html", *(f'<a href="{url}">{url}</a>' for url in linked))
        return analyze(pages="site", previous=previous)

    def fixed(run):
        return run.changes.filter(pl.col("detail").str.starts_with("orphan"), change="fixed").height

    samples.site(each=20)
    two = run(2)
    assert two.advice.filter(kind="orphan").height == 2
    assert (fixed(run(6, two)), fixed(run(1, two))) == (0, 1)


def test_a_name_goes_to_the_cluster_of_its_page_and_lasts():
    names = {"https://example.org/tea/1": "Hot drinks", "/tea/2.html": "Brews", "7": "By number"}
    run = analyze(pages=samples.site(), settings=Settings(names=names))
    assert clusters(run)["tea"][1] == "Hot drinks"
    assert [
        name for name in names.values() for warning in run.summary["warnings"] if f'"{name}" ' in warning
    ] == [
        "Brews",
        "By number",
    ]
    samples.site(("chess", "garden"), 9)
    assert clusters(analyze(pages="site", previous=run))["tea"] == clusters(run)["tea"]


def test_the_first_night_has_no_previous_run():
    assert not analyze(pages=samples.site(), out="out", previous="./out").summary["previous"]
    assert analyze(pages="site", out="out", previous="./out").summary["previous"]


def test_a_name_lasts_while_its_words_do():
    def run(word, previous=None):
        for n in range(4):
            write(f"site/tea/{n}.html", f"<title>{word} {n}</title><p>{prose('tea', n)}")
        return analyze(pages="site", previous=previous)

    samples.site(("sailing",))
    first = run("Samovar")
    second = run("Samovar or urn, urn", first)
    write("site/tea/9.html", f"<title>Urn</title><p>{prose('tea', 9)}")
    assert clusters(run("Samovar or urn", second))["tea"] == clusters(first)["tea"]
    assert clusters(run("Samovar or urn"))["tea"][1] != "Samovar"
    number, name = clusters(run("Urn", second))["tea"]
    assert number == clusters(first)["tea"][0] and name in ("Tea", "Urn")


def test_a_format_1_run_hands_on_its_ids_but_not_its_lists_of_keywords():
    old = Run.load(Path(__file__).parents[1] / "saved" / "run-1")
    pages = old.site.pages.filter("supplied").select("url", "title", "text")
    new = analyze(pages=pages, previous=old)
    assert old.clusters["label"].str.contains(", ").all()
    assert set(new.clusters["cluster"]) == set(old.clusters["cluster"])
    assert not new.clusters["label"].str.contains(", ").any()
