import random
from urllib.parse import urljoin

import polars as pl
import pytest

from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified, resolved


def test_links_resolve_as_the_standard_library_resolves_them():
    pick = random.Random(0)
    hrefs = ["/".join(pick.choices(["a", "b.c", ".", "..", "..d"], k=pick.randint(1, 5))) for _ in range(500)]
    hrefs = [pick.choice(["", "/"]) + href + pick.choice(["", "/", "?q=../x"]) for href in hrefs] + ["?a=1"]
    bases = pick.choices(["https://a.org/", "https://a.org/x/y/z?p=/1", "https://a.org/x/"], k=len(hrefs))
    assert resolved(pl.Series(hrefs), pl.Series(bases)).to_list() == list(map(urljoin, bases, hrefs))


@pytest.mark.parametrize("rules", [UrlRules(), UrlRules(params=("Doc", "f[x]")), UrlRules(exclude=("b",))])
def test_a_column_is_identified_as_each_url_is(rules):
    pick = random.Random(0)
    origins = ["", "", "https://www.a.org", "//a.org.", "HTTP://A.org:80", "a.org", "ftp://a.org"]
    names = [
        "a",
        "B.HTML",
        "c.htm",
        ".html",
        "index",
        "Index",
        "INDEX.html",
        "index.php",
        "..",
        "%41",
        "a%20",
        "%C3%A9",
        "%c3%a9",
        "e%CC%81",
        "%D0%B9%E4%B8%AD",
        "",
        "é",
    ]
    pairs = [
        "id=7",
        "ID=x",
        "id=",
        "id",
        "doc=a,b",
        "p=a+b",
        "%69d=1",
        "f[x]=1",
        "f%5Bx%5D=1",
        "title=T",
        "c=red",
    ]
    pairs += ["page=2", "id=1.2.3.4", "id=a=b", "xid=3", ""]
    urls = [
        pick.choice(origins)
        + "".join(f"/{name}" for name in pick.choices(names, k=pick.randint(0, 3)))
        + pick.choice(["", "?" + "&".join(pick.choices(pairs, k=pick.randint(1, 3)))])
        for _ in range(5_000)
    ]
    assert identified(pl.Series(urls), rules).rows() == [rules.identify(url) or (None, None) for url in urls]
