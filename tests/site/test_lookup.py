import samples
from samples import write

from pagekin import Settings, analyze


def test_another_sites_root_is_not_the_home_page():
    write("site/index.html", '<title>Home</title><a href="/tea/0.html">Tea</a>')
    recommender = analyze(pages=samples.site(), settings=Settings(host="example.org")).recommender
    known = ["/", "https://www.example.org", "http://localhost:8000/", "https://preview.example.net/tea/0"]
    unknown = ["", "https://www.google.com/", "http://[bad"]
    assert [url for url in known + unknown if recommender.recommend([url]).fallback] == unknown
