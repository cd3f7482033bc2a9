"""Damaged input may be refused, but never crashes and never goes uncounted.

Set PAGEKIN_FUZZ to a number of rounds for a longer run.
"""

import os
import random
from pathlib import Path

import pytest
from stories import GIVEN, IIS, RECOGNISED, told

from pagekin.errors import PagekinError
from pagekin.logs import read_logs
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


def assert_counted_or_refused(lines, **settings):
    data = "".join(f"{text}\n" for text in lines).encode()
    Path("log").write_bytes(data)
    try:
        traffic = read_logs("log", Settings(**settings))
    except PagekinError:
        return
    assert traffic.summary["lines"] == data.count(b"\n")
    assert traffic.summary["lines"] == len(traffic.table()) + sum(traffic.summary["dropped"].values())


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_lines(seed):
    pick = random.Random(seed)
    names = pick.sample(sorted(RECOGNISED), pick.choice([1, 2, 12]))
    lines = [text for name in names for text in told(RECOGNISED[name])]
    lines = [damaged(pick.choice(lines), pick) for _ in range(pick.choice([1, 3, 1000]))]
    header = damaged(IIS, pick) if seed % 3 == 2 else IIS
    assert_counted_or_refused([header, *lines], all_statuses=seed % 2 == 0)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_format_strings(seed):
    pick = random.Random(seed)
    for log_format, template in GIVEN.items():
        assert_counted_or_refused(told(template), log_format=damaged(log_format, pick))
