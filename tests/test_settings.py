import json
from pathlib import Path

import pytest
import samples
from samples import pagekin, write

from pagekin import PagekinError, Settings


def test_the_file_is_read_as_people_type_it():
    text = 'keep-param = "q"\r\nAlpha = 1\r\nsince = 2026-06-01\r\n[names]\r\n3 = "Tea"\r\n'
    Path("pagekin.toml").write_bytes(text.encode("utf-8-sig"))
    assert Settings.load("pagekin.toml") == Settings(
        keep_param=["q"], alpha=1, since="2026-06-01", names={"3": "Tea"}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exclud = ['a']", "Try exclude"),
        ("alpha = 2", "from 0"),
        ("alpha = 'half'", "must be a number"),
        ("prune = 'no'", "true or false"),
        ("timeout = 0", "above 0"),
        ("method = 'best'", "one of graph, card, paper"),
        ("host = [1]", "quoted strings"),
        ("alpha = ", "line 1"),
        ("alpha =\xa00.5", r"alpha =<U\+00A0>0.5"),
        (r'exclude = ["\.pdf"]', "single quotes"),
        ("[names]\ntitle = 'Tea'", r"title is under \[names\]"),
    ],
)
def test_a_bad_setting_is_named(text, message):
    with pytest.raises(PagekinError, match=f"pagekin.toml.*{message}"):
        Settings.load(write("pagekin.toml", text))


def test_options_are_laid_over_the_file():
    write("pagekin.toml", "alpha = 0.9", "prune = false", "exclude = ['/tea/0']")
    pagekin("analyze", "--pages", samples.site(), "--out", "out", "--alpha", "0.8")
    summary = json.loads(Path("out/summary.json").read_bytes())
    assert (summary["settings"]["alpha"], summary["settings"]["prune"], summary["pages"]) == (0.8, False, 7)
