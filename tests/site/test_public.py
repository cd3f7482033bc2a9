"""Public outputs need proof that a page is public."""

import json
from itertools import chain
from pathlib import Path

import polars as pl
import pytest
import samples
from samples import line, prose, write

from pagekin import Settings, analyze
from pagekin.site.public import safe_to_fetch

GOOGLE = "https://www.google.com/"


def visit(client, *urls, came_from="-", address=None):
    lines = []
    for step, url in enumerate(urls):
        text = line(client * 4000 + step * (37 + client % 11), url, client, referrer=came_from)
        lines.append(f"{address} {text.partition(' ')[2]}" if address else text)
        came_from = f"https://example.org{url}"
    return lines


def log(*visits):
    readers = (visit(n, *(f"/tea/{(n + step) % 4}.html" for step in range(3))) for n in range(1, 41))
    return write("access.log", *(text for lines in (*readers, *visits) for text in lines))


def offered(run):
    return set(run.pages.filter("offered")["url"]) - {
        f"/{s}/{n}.html" for s in ("tea", "sailing") for n in range(4)
    }


@pytest.mark.parametrize("pages", [None, "site"])
def test_neither_one_phone_nor_a_team_makes_a_page_public(pages):
    phone = (visit(100 + n, "/tea/0.html", "/diary/jane", address=f"2001:db8:f:1:{n}::7") for n in range(12))
    team = (visit(200 + n, "/tea/0.html", "/office/john-smith", "/tea/1.html") for n in range(8))
    run = analyze(log(*phone, *team), pages and samples.site(), out="out")
    assert {"/diary/jane", "/office/john-smith"} < set(run.pages["url"]) and offered(run) == set()
    shown = Path("out/related.json").read_text() + Path("out/report.html").read_text()
    shown += json.dumps(run.recommender.recommend("/tea/0.html", 50).to_dict())
    assert "/tea/1.html" in shown and "jane" not in shown and "smith" not in shown


def test_a_link_or_a_search_entrance_is_proof_but_not_for_a_sign_in_page_or_a_token():
    token = "/share/9f8e7d6c5b4a39281706"
    links = "".join(f'<a href="{url}">more</a>' for url in ("/linked", "/login", token))
    write("site/index.html", f"<title>Home</title><p>{prose('chess', 0)}{links}")
    write("site/draft.html", '<meta name="robots" content="noindex"><p>Soon <a href="/unannounced">this</a>')
    crowd = (visit(100 + n, "/linked", "/login", token, "/unannounced", "/unlinked") for n in range(15))
    searches = (
        visit(200 + n, url, came_from=GOOGLE) for n, url in enumerate(["/found", "/found", "/mailed"])
    )
    run = analyze(log(*crowd, *searches), samples.site())
    assert offered(run) == {"/", "/linked", "/found"}
    assert set(run.pages.filter("named", ~pl.col("offered"))["url"]) == {"/unannounced", "/unlinked"}


def test_without_pages_clicks_from_many_networks_stand_in_for_a_link():
    crowd = (visit(100 + n, "/tea/0.html", "/guide", "/user/login", "/help/account/close") for n in range(12))
    few = (visit(200 + n, "/tea/0.html", "/tea/rare") for n in range(5))
    assert offered(analyze(log(*crowd, *few))) == {"/guide", "/tea/rare"}


def test_on_one_network_visitors_are_counted():
    visits = (visit(n, "/news/0", f"/news/{1 + n % 2}", address=f"198.51.100.{n}") for n in range(1, 41))
    assert offered(analyze(write("access.log", *chain(*visits)))) >= {"/news/1", "/news/2"}


def test_withholding_much_is_said_and_the_owner_can_declare_pages_public():
    access = log(*(visit(100 + n, "/tea/0.html", f"/shop/{n}", f"/shop/{n + 50}") for n in range(50)))
    assert "--public" in " ".join(analyze(access).summary["warnings"])
    run = analyze(access, settings=Settings(public="^/shop/"))
    assert len(offered(run)) == 100 and "--public" not in " ".join(run.summary["warnings"])


def test_a_crawl_requests_only_logged_urls_that_many_open():
    urls = pl.DataFrame(
        [
            ("/old-guide", 12, 0),
            ("/found", 2, 1),
            ("/orders/1/refund", 1, 1),
            ("/cart/add", 50, 9),
            ("/x", 3, 0),
        ],
        ["url", "networks", "search_entrances"],
        orient="row",
    ).with_columns(key="url")
    assert urls.filter(safe_to_fetch(urls))["url"].to_list() == ["/old-guide", "/found"]


def test_one_browser_on_many_networks_is_one_person():
    def browsed(client, agent, url):
        return [text.replace("131.0", agent) for text in visit(client, "/tea/0.html", url)]

    others = (browsed(100 + n, f"{120 + n % 5}.0", "/guide") for n in range(30))
    phone = (browsed(200 + n, "119.0", "/diary") for n in range(25))
    run = analyze(write("access.log", *chain(*others, *phone)))
    assert dict(run.pages.select("url", "named").rows()) == {
        "/tea/0.html": True,
        "/guide": True,
        "/diary": False,
    }
    assert offered(run) == {"/guide"}
