import polars as pl

from pagekin.pages import documents
from pagekin.settings import Settings


def test_every_row_comes_back_with_its_number():
    html = [
        '<meta http-equiv="refresh" content="0; url=/new">Moved',
        "",
        "<div>" * 30_000,
        "<a href=../b#c>b</a>",
    ]
    table = pl.DataFrame({"url": ["/0", "/1", "/2", "/x/3"], "html": html})
    found = pl.concat(documents(table, links=True))
    assert found.select("number", "text", "redirect", "links").rows() == [
        (1, "Moved", True, []),
        (2, "", False, []),
        (3, "", False, []),
        (4, "b", False, ["/b"]),
    ]
    assert next(documents(table, Settings(exclude=["/0"])))["number"].to_list() == [2, 3, 4]
