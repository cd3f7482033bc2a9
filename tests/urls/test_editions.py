import polars as pl
import pytest
from samples import prose

from pagekin.urls.editions import find_editions

BLANK = {"title": "", "text": "", "lang": None, "alternates": [], "generated": False, "views": 0}


def editions(pages):
    """key -> (the key of its original, its edition)"""
    pages = dict.fromkeys(pages, {}) if isinstance(pages, list) else pages  # noqa: RUF024
    rows = [{"key": key} | BLANK | page for key, page in pages.items()]
    frame = pl.DataFrame(rows, schema_overrides={"alternates": pl.List(pl.String), "lang": pl.String})
    found = find_editions(frame)
    assert (
        frame["key"]
        .gather(found["original"])
        .equals(frame["key"].reverse().gather(find_editions(frame.reverse())["original"]).reverse())
    )
    return {
        key: (frame["key"][row], edition) for key, (row, edition) in zip(pages, found.rows(), strict=True)
    }


def apart(pages):
    return all(key == original for key, (original, _) in editions(pages).items())


@pytest.mark.parametrize(
    ("first", "second", "edition"),
    [
        ("/en/{}", "/de/{}", "de"),
        ("/{}", "/pt-BR/{}", "pt-br"),
        ("a.org/{}", "fr.a.org/{}", "fr"),
        ("/{}", "/{}?lang=ja", "ja"),
        ("/{}.html.en", "/{}.html.de", "de"),
        ("/docs/2.10/{}", "/docs/2.9/{}", "2.9"),
        ("/docs/15/{}", "/docs/14/{}", "14"),
        ("/docs/current/{}", "/docs/14/{}", "14"),
        ("/{}", "/m/{}", "m"),
        ("a.org/{}", "m.a.org/{}", "m"),
        ("/{}", "/{}/amp", "amp"),
    ],
)
def test_editions_seen_only_in_urls(first, second, edition):
    names = [f"page{n}" for n in range(12)]
    found = editions([form.format(name) for name in names for form in (first, second)])
    assert all(found[second.format(name)] == (first.format(name), edition) for name in names)


@pytest.mark.parametrize(
    "keys",
    [
        [f"/product/{n}/{tab}" for n in range(20) for tab in ("reviews", "photos")],
        [f"/{year}/{month:02}/post{n}" for year in (2014, 2015) for month in (1, 2) for n in range(12)],
        [f"/book/{a}/{b}" for a in range(3) for b in range(20)],
        ["/releases", "/releases/1.0", "/releases/2.0"],
        ["/it", "/hr", "/it/printers", "/hr/leave", "/"],
        ["/authors/m", "/authors/n", "/authors"],
    ],
)
def test_what_only_looks_like_an_edition(keys):
    assert apart(keys)


def test_languages_and_versions_together():
    found = editions(
        [f"/{code}/{version}/{n}" for code in ("de", "en") for version in ("v1", "stable") for n in "ab"]
    )
    assert found["/de/v1/a"] == ("/en/stable/a", "de/v1")


def test_text_can_disprove_a_mark():
    names = ["contact", "team"]
    assert apart(
        {f"/{d}/{n}": {"text": prose("tea", d + n), "lang": "en"} for d in ("it", "hr") for n in names}
    )
    assert apart({f"/{v}/{n}": {"text": prose("tea", v + n)} for v in ("1.1", "1.2") for n in names})


def test_versions_with_small_changes_and_the_most_read_one():
    pages = {f"/{v}/{n}": {"text": f"{prose('tea', n)} {v}", "views": v == 2} for v in (2, 3) for n in "ab"}
    assert editions({key: page | {"views": int(page["views"])} for key, page in pages.items()})["/3/a"] == (
        "/2/a",
        "3",
    )


def test_hreflang_must_be_returned():
    found = editions(
        {
            "/tea": {"text": "tea", "lang": "en", "alternates": ["/tee"]},
            "/cup": {"text": "cup", "lang": "en", "alternates": ["/tee"]},
            "/tee": {"text": "Tee", "lang": "de", "alternates": ["/tea"], "views": 9},
        }
    )
    assert found == {"/tea": ("/tea", ""), "/cup": ("/cup", ""), "/tee": ("/tea", "de")}


def test_an_untranslated_copy_does_not_stand_for_its_work():
    pages = {
        f"/{code}/{n}": {"text": prose("tea", n), "lang": "en"} for code in ("da", "en") for n in range(6)
    }
    assert editions(pages)["/da/0"] == ("/en/0", "da")


def test_copies_and_source_twins():
    text = prose("tea", 0)
    pages = {"/a": {"text": text}, "/old/a": {"text": text, "title": "Old"}, "/g": {"text": "g"}}
    pages |= {"/_sources/g/index.rst.txt": {"text": "rst", "generated": True}, "/a.md": {"text": "md"}}
    pages |= {"/x": {"text": "Soon"}, "/y": {"text": "Soon"}, "/notes.txt": {}}
    originals = [original for original, _ in editions(pages).values()]
    assert originals == ["/a", "/a", "/g", "/g", "/a", "/x", "/y", "/notes.txt"]
