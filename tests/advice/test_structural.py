"""Dead links, orphans, dead ends, depth and titles, from pages alone and with a log."""

from pathlib import Path

import polars as pl
import pytest
from samples import line, prose, write

from pagekin import Settings, analyze, check_site, read_site
from pagekin.advice.checks import broken_links, navigation
from pagekin.advice.checks.broken_visits import dead_targets, elsewhere_warnings
from pagekin.advice.dismissals import Dismissals
from pagekin.advice.finding import advice_table, finding_id
from pagekin.advice.structure import Structure
from pagekin.errors import PagekinError

MENU = '<nav><a href="/">Home</a><a href="/tea/">Tea</a></nav>'
HOST = "https://example.org"


def page(url, *hrefs, title=None, menu=MENU, text=None, head=""):
    links = "".join(f'<a href="{href}">more</a>' for href in hrefs)
    title, text = url if title is None else title, text or prose("tea", url)
    write(
        f"site{url}{'index' * url.endswith('/')}.html", f"<title>{title}</title>{head}{menu}<p>{text} {links}"
    )


def healthy(*hrefs):
    page("/")
    page("/tea/", *(f"/tea/{n}" for n in range(8)), *hrefs)
    for n in range(8):
        page(f"/tea/{n}")


def found(**settings):
    faults = check_site("site", Settings(**settings)).faults
    return sorted((kind, url.removesuffix(".html")) for kind, url in faults.select("kind", "url").rows())


def visits(*walks, start=1):
    """Each walk is (visitors, first referrer, URLs). A URL that starts with "!" is not found."""
    lines, who = [], start
    for count, referrer, *urls in walks:
        for who in range(who + 1, who + 1 + count):  # noqa: B020
            sources = [referrer, *(HOST + url.lstrip("!") for url in urls)]
            for step, (url, source) in enumerate(zip(urls, sources, strict=False)):
                lines.append(
                    line(who * 700 + step * 40, url.lstrip("!"), who, 404 if "!" in url else 200, source)
                )
    return write("access.log", *lines)


def dead(log, pages="site", previous=None):
    site = read_site(log, pages)
    rows = dead_targets(site, previous)
    return advice_table([], broken_links.broken(rows)), broken_links.redirect_list(rows)


def test_pages_that_are_meant_to_stand_apart_are_not_faults():
    healthy("/framed-by")
    page("/framed-by", menu=MENU + "<iframe src=framed.html></iframe><script src=menu.js></script>")
    write("site/menu.js", 'draw(["drawn.html#top"])')
    write("site/robots.txt", "User-agent: *", "Disallow: /closed")
    for url in ("/framed", "/drawn", "/404", "/closed"):
        page(url, menu="")
    page("/hidden", head="<meta name=robots content=noindex>")
    page("/declared", title="/tea/1", head="<link rel=canonical href=/tea/1>")
    page("/copy", title="/tea/2", text=prose("tea", "/tea/2"))
    page("/stub", text="Loading")
    check = check_site("site")
    assert check.faults.is_empty() and check.unchecked == {}


def test_orphans_are_what_the_home_page_does_not_lead_to():
    healthy("/skipped")
    page("/skipped", "/behind")
    for url, hrefs in {"/behind": [], "/sun": ["/moon"], "/moon": ["/sun"], "/tea/lost": []}.items():
        page(url, *hrefs)
    page("/tea/lost-again", title="/tea/lost", text=prose("tea", "/tea/lost"))
    write("site/searchindex.js", 'index(["sun.html"])')
    assert found(exclude=["skipped"]) == [("orphan", url) for url in ("/moon", "/sun", "/tea/lost")]


def test_a_short_page_that_points_on_is_kept_for_its_old_url():
    page("/", "/long", text=prose("tea", 1, 400))
    page("/long", text=prose("tea", 2, 400))
    page("/tea/", text=prose("tea", 3, 400))
    page("/moved", "/long", text=prose("tea", 4, 25))
    page("/short", text=prose("tea", 5, 25))
    assert found() == [("orphan", "/short")]


def test_many_orphans_are_reported_unless_a_script_may_draw_the_menu():
    healthy()
    for n in range(20):
        page(f"/old/{n}")
    assert len(found()) == 20
    page("/", head="<script src=https://cdn.example.org/app.js></script>")
    assert found() == [] and "menus" in check_site("site").unchecked["orphan"]


def test_a_staging_site_is_checked_though_it_is_all_noindex():
    for url in ("/", "/tea/", "/lost"):
        page(url, head="<meta name=robots content=noindex>")
    assert found() == [("orphan", "/lost")]


@pytest.mark.parametrize(("menu", "count"), [(MENU, 6), ('<a href="/">Home</a>', 0)])
def test_dead_ends_stand_out_where_pages_have_a_menu(menu, count):
    page("/", "/tea/", *(f"/{n}" for n in range(20)), menu=menu)
    page("/tea/", menu=menu)
    for n in range(20):
        page(f"/{n}", menu=menu * (n >= 6))
    assert [kind for kind, _ in found()] == ["dead_end"] * count


def test_titles():
    twins = ["/a", "/b", "/de/tea/1", "/tea/page/2/", "/empty"]
    healthy(*twins)
    for url, title in zip(twins, ["Same", " Same\n", "/tea/1", "/tea/", " "], strict=True):
        page(url, title=title)
    assert found() == [("duplicate_title", "/a"), ("duplicate_title", "/b"), ("empty_title", "/empty")]


def test_ids_last_and_dismiss_one_fault_or_one_cause():
    healthy("/gone")
    page("/tea/lost", "/gone")
    faults = check_site("site").faults
    # The ids that the first release gave to the orphan and to the dead target.
    assert {"orphan-16c93a713c", finding_id("broken_link", "/gone")} < {*faults["id"], *faults["cause"]}
    assert len(found(dismiss=[faults["id"][0]])) == 2 and len(found(dismiss=[faults["cause"][0]])) == 1
    check = check_site("site", Settings(dismiss=["Orphans", "orphan-0000000000", "misfiled-0000000000"]))
    assert check.dismissed == {"orphan": 1}
    assert ["orphan-0000" in one and "misfiled" not in one for one in check.warnings] == [True]
    with pytest.raises(PagekinError, match="orphn"):
        Dismissals(["orphn"])


def test_links_into_a_missing_folder_share_a_cause():
    healthy(*(f"/{folder}/{n}0" for n in range(1, 5) for folder in ("old", "tea")))
    causes = check_site("site").faults["cause_text"].value_counts(sort=True)
    assert causes.row(0) == ("references lead into /old/, which does not exist", 4) and len(causes) == 5


def test_check_and_analyze_find_the_same_rows():
    healthy("/gone", "/tea/1#no", "/end")
    page("/end", menu="<img src=no.png>", title="/tea/1")
    page("/lost", title="")
    faults = check_site("site").faults
    advice = analyze(pages="site").advice
    assert faults["kind"].n_unique() == 6 and advice.filter(
        pl.col("id").is_in(faults["id"].implode())
    ).equals(faults)


def test_the_log_counts_who_met_a_fault_and_says_what_lives_elsewhere():
    healthy("/tea/gone", "/shop/unvisited", "/shop/lost", "/login", "/never")
    log = visits((3, "-", "/tea/", "!/tea/gone"), (3, "-", "/tea/", "/login", "/shop/a", "!/shop/lost"))
    rows = dead(log)[0].filter(source="/tea/").select("url", "visits").rows()
    assert sorted(rows) == [("/never", 0), ("/shop/lost", 0), ("/tea/gone", 3)]
    assert "such as /login/ and /shop/." in elsewhere_warnings(read_site(log, "site"))[0]


def test_the_log_shows_a_folder_of_files_to_be_served_elsewhere():
    healthy()
    page("/tea/1", menu=MENU + "<img src=/media/2026/a.png><img src=/lost/a.png><img src=b.png>")
    log = visits((3, "-", "/tea/1", "/media/2025/c.png", "/tea/b.png"))
    assert sorted(dead(log)[0]["url"]) == ["/lost/a.png", "/tea/b.png"]


def test_a_missing_image_has_the_visitors_who_lacked_it():
    healthy()
    page("/tea/1", menu=MENU + "<img src=cup.png>")
    advice = dead(visits((3, "-", "/tea/1", "!/tea/cup.png")))[0]
    assert advice.select("kind", "source", "visits").rows() == [("broken_file", "/tea/1", 3)]


def test_a_misspelt_link_to_a_redirect_is_dead_under_analyze_too():
    healthy("/old/")
    write("site/old.html", '<meta http-equiv=refresh content="0; url=/tea/1">')
    assert dead([])[0]["url"].to_list() == ["/old/"]


def test_a_stale_canonical_does_not_keep_a_moved_page_alive():
    healthy("/tea/old")
    page("/tea/new", head='<link rel=canonical href="/tea/old">')
    assert dead([])[0]["url"].to_list() == ["/tea/old"]


def test_a_page_deleted_since_it_was_logged_is_dead():
    healthy()
    Path("site/tea/3.html").unlink()
    assert dead(visits((3, "-", "/tea/", "/tea/3")))[0]["url"].to_list() == ["/tea/3"]


def test_a_url_that_only_the_log_knows_needs_visitors_and_may_be_private():
    healthy()
    write("site/_redirects", "/mended /tea/1")
    log = visits(
        (1, "-", "/tea/1", "!/slip"),
        (2, "-", "/tea/1", "!/invoice/k9x2"),
        (12, "https://forum.example.net/t/1", "!/old"),
        (12, "-", "!/share/9f8e7d6c5b4a39281706f5e4"),
        (12, "-", "!/mended"),
    )
    advice = dead(log)[0]
    private = dict(advice.select("url", "private").rows())
    assert private == {"/old": False, "/invoice/k9x2": True, "/share/9f8e7d6c5b4a39281706f5e4": True}
    assert "12 came from forum.example.net" in advice.filter(url="/old")["reason"].item()


@pytest.mark.parametrize(("urls", "count"), [(("/a", "!/a"), 1), (("!/a", "/a"), 0)])
def test_the_latest_answer_decides(urls, count):
    assert len(dead(visits(*((12, "-", url) for url in urls)), pages=None)[0]) == count


def test_redirects_come_from_the_previous_run_and_from_visitors():
    healthy()
    previous = read_site(pages="site")
    Path("site/tea/3.html").unlink()
    page("/guide", title="Renamed", text=prose("tea", "/tea/3") + " and more")
    log = visits((20, "-", "!/promo", "/tea/5"), (15, "-", "!/nothing", "/"), (2, "-", "/tea/", "!/tea/3"))
    assert dead(log, previous=previous)[1].select("url", "fix", "visits", "evidence").rows() == [
        ("/promo", "/tea/5", 20, "visitors went there next"),
        ("/tea/3", "/guide.html", 2, "holds what it held"),
    ]
    site = read_site(pages="site")
    assert dead_targets(site, site, dead(log, previous=previous)[1])["fix"].to_list() == ["/guide.html"]


def test_visitors_show_hidden_links_and_buried_pages():
    healthy("/a")
    for url, href in {"/a": "/b", "/b": "/c", "/c": "/", "/clicked": "/", "/lost": "/"}.items():
        page(url, href)
    structure = Structure.of_site(read_site(visits((4, "-", "/tea/1", "/clicked"), (12, "-", "/c")), "site"))
    assert [one.urls for one in navigation.orphans(structure)] == [["/lost.html"]]
    assert [(one.urls, "4 clicks" in one.reason) for one in navigation.buried(structure)] == [(["/c"], True)]


def test_check_takes_the_users_kinds():
    healthy("/tea/a", "/tea/b")
    page("/tea/a", title="Members")
    page("/tea/b", title="Members")
    page("/lost")
    assert [kind for kind, _ in found()] == ["duplicate_title", "duplicate_title", "orphan"]
    assert found(kinds={"^/tea/[ab]": "list", "/lost": "stray"}) == []


def test_a_source_listing_may_have_the_title_of_its_reference_page():
    healthy("/tea/api", "/tea/code")
    page("/tea/api", title="kettle.brew")
    page("/tea/code", title="kettle.brew", text=f"Source<pre>{'leaves = steep(leaves); ' * 20}</pre>")
    assert found() == []
