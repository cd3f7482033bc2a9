"""Damaged input never crashes, never goes uncounted, and never costs sound lines.

Set PAGEKIN_FUZZ to a number of rounds for a longer run.
"""

import json
import os
import random
from pathlib import Path

import pytest
from samples import line
from stories import GIVEN, IIS, RECOGNISED, told

from pagekin.errors import PagekinError
from pagekin.logs import read_logs
from pagekin.logs.parse.custom_formats import layouts_of
from pagekin.settings import Settings

ROUNDS = int(os.environ.get("PAGEKIN_FUZZ", "4"))
PIECES = [
    *'"\\[]{}() \t\r\n\0%$?&=/:,|#-.*+é𐀀',
    '\\"',
    "\\x",
    "\\u",
    "\\ud800",
    "//",
    "%t",
    "%{",
    "9" * 30,
    "#Fields:",
]


def damaged(text, pick):
    for _ in range(pick.randint(1, 3)):
        at = pick.randrange(len(text) + 1)
        added = pick.choice(PIECES) if pick.random() < 0.7 else text[pick.randrange(at + 1) : at]
        text = text[:at] + added + text[at + pick.choice([0, 0, 1, 5, 500]) :]
    return text


def read(lines, **settings):
    """The traffic of `lines`, all of which must be accounted for."""
    data = "".join(f"{text}\n" for text in lines).encode()
    Path("log").write_bytes(data)
    traffic = read_logs("log", Settings(**settings))
    assert traffic.summary["lines"] == data.count(b"\n")
    assert traffic.summary["lines"] == len(traffic.table()) + sum(traffic.summary["dropped"].values())
    return traffic


# Sound lines of another visitor, in the first format that is tried. No damage elsewhere may cost them.
SOUND = [line(86_400 * 9 + 60 * n, f"/sound/{n}", 77) for n in range(3)]


def sound_views(traffic):
    return traffic.table()["url"].str.contains("/sound/").sum()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damaged_lines_cost_only_themselves(seed):
    pick = random.Random(seed)
    names = pick.sample(sorted(RECOGNISED), [1, 2, len(RECOGNISED)][seed % 3])
    lines = [text for name in names for text in told(RECOGNISED[name])]
    lines = [damaged(pick.choice(lines), pick) for _ in range(pick.choice([3, 1000]))] + SOUND
    pick.shuffle(lines)
    header = damaged(IIS, pick) if seed % 4 == 3 else IIS
    assert sound_views(read([header, *lines], all_statuses=seed % 2 == 0, keep_suspected=True)) == len(SOUND)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("log_format", GIVEN, ids=range(len(GIVEN)))
def test_a_damaged_format_is_refused_by_name_or_leaves_other_lines_alone(log_format, seed):
    lines, text = told(GIVEN[log_format]), damaged(log_format, random.Random(f"{seed}{log_format}"))
    try:
        layouts_of(text)
    except PagekinError as error:
        assert "--log-format" in str(error)
    else:
        assert sound_views(read([*lines, *SOUND], log_format=text, keep_suspected=True)) == len(SOUND)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_json_document_keeps_the_records_before(seed):
    pick = random.Random(seed)
    records = [json.dumps(json.loads(text), indent=1) for text in told(RECOGNISED["ECS"])]
    first = records[0].replace('"/a"', '"/sound/0"')
    Path("log").write_text(f"[{first},\n{damaged(','.join(records), pick)}]", encoding="utf-8")
    traffic = read_logs("log")
    assert sound_views(traffic) == 1
    assert traffic.summary["lines"] == len(traffic.views) + sum(traffic.summary["dropped"].values())
