import polars as pl
import samples
from samples import prose, write
from walks import walks

from pagekin.analysis.pipeline import analyze
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import read_content
from pagekin.recommend.overrides import Overrides
from pagekin.recommend.related import related_pages
from pagekin.settings import Settings
from pagekin.site.pipeline import read_site


def related(run, url):
    return sorted(target for source, target, *_ in run.related.iter_rows() if source == url)


def test_related_pages_share_a_subject_and_are_not_home_menu_or_private():
    menu = '<nav><a href="/">Home</a> <a href="/tea/3.html">Our best tea</a></nav>'
    for subject in ("tea", "sailing"):
        for n in range(4):
            write(f"site/{subject}/{n}.html", f"<title>{subject} {n}</title>{menu}<p>{prose(subject, n)}")
    write("site/index.html", f"<title>All about tea</title>{menu}<p>{prose('tea', 8)}")
    write("site/draft.html", f"<meta name=robots content=noindex>{menu}<p>{prose('tea', 9)}")
    run = analyze(pages="site")
    assert related(run, "/tea/0.html") == ["/tea/1.html", "/tea/2.html"]
    assert related(run, "/draft.html") == []


def test_traffic_alone_does_not_make_a_page_related():
    run = analyze(walks(*[["/tea/0.html", "/sailing/0.html"]] * 20), samples.site())
    assert related(run, "/tea/0.html") == ["/tea/1.html", "/tea/2.html", "/tea/3.html"]


def test_without_text_visits_decide():
    run = analyze(walks(*[["/alpha", "/beta"], ["/gamma", "/delta"]] * 6))
    assert (related(run, "/beta"), related(run, "/gamma")) == (["/alpha"], ["/delta"])


def test_a_sidebar_that_lists_every_page_hides_none():
    urls = {f"/{subject}/{n}.html": prose(subject, n) for subject in samples.SUBJECTS for n in range(4)}
    sidebar = "".join(f'<a href="{url}">{url}</a>' for url in urls)
    for url, text in urls.items():
        write(f"site{url}", f"<nav>{sidebar}</nav><p>{text}")
    assert related(analyze(pages="site"), "/tea/0.html") == ["/tea/1.html", "/tea/2.html", "/tea/3.html"]


def overridden(**settings):
    samples.site()
    write("site/draft.html", f"<meta name=robots content=noindex><title>Draft</title><p>{prose('tea', 9)}")
    site = read_site([], "site")
    content, overrides = read_content(site), Overrides.of(site, Settings(**settings))
    found = related_pages(site, content, cluster_site(site, content), overrides)
    lists = found.group_by("url").agg(pl.col("target").str.strip_suffix(".html"))
    return {url.removesuffix(".html"): targets for url, targets in lists.rows()}, overrides.warnings


def test_pins_come_first_in_their_order_and_a_pages_own_before_its_folders():
    pin = {"/tea/*": ["/sailing/0", "/tea/3"], "https://example.org/tea/0?utm_source=x": ["sailing/2.html"]}
    lists, warnings = overridden(pin=pin)
    assert lists["/tea/0"][:3] == ["/sailing/2", "/sailing/0", "/tea/3"] and len(lists["/tea/0"]) == 5
    assert lists["/tea/3"][0] == "/sailing/0" and "/tea/3" not in lists["/tea/3"]
    assert warnings == []


def test_a_block_holds_on_one_page_or_everywhere_and_beats_a_pin():
    block = {"*": ["/tea/3"], "/tea/0": "/tea/1", "/sailing/0": ["*"]}
    lists, _ = overridden(block=block, pin={"/tea/0": ["/tea/3"]})
    assert lists["/tea/0"] == ["/tea/2"] and sorted(lists["/tea/2"]) == ["/tea/0", "/tea/1"]
    assert "/sailing/0" not in lists and "/sailing/0" in lists["/sailing/1"]


def test_a_pin_publishes_no_private_page_and_an_idle_entry_is_named():
    lists, warnings = overridden(pin={"/tea/0": ["/draft", "/typo"]}, block={"/old/*": ["/tea/1"]})
    assert lists == overridden()[0]
    assert [warning.split("'")[1] for warning in warnings] == ["/draft", "/typo", "/old/*"]


def test_readers_stay_in_their_language_without_translations():
    for lang, filler in {"en": "the and with this that", "de": "der und mit das ist nicht"}.items():
        for subject in ("tea", "sailing"):
            for n in range(3):
                text = f"{prose(subject, (lang, n))} {filler}"
                write(
                    f"site/{lang}{subject}{n}.html",
                    f"<html lang={lang}><title>{lang}{subject}{n}</title><p>{text}",
                )
    run = analyze(pages="site")
    assert related(run, "/detea0.html") == ["/detea1.html", "/detea2.html"]
    assert {page.url[:3] for page in run.recommender.recommend("/detea0").pages} == {"/de"}
