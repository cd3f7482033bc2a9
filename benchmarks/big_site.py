"""A seeded, simulated site of any size, with planted subjects: a table of pages and a log."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

WORDS_A_PAGE = 200
LINKS_A_PAGE = 10
SESSIONS_A_PAGE = 10
AT_ONCE = 20_000
AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:131.0) Gecko/20100101 Firefox/131.0"
LINE = '2001:db8:{}:{}::1 - - [{} +0000] "GET {} HTTP/1.1" 200 9000 "{}" ' + f'"{AGENT}"'


def subject_count(pages: int) -> int:
    return round(pages**0.5 / 4)


def write_site(folder: Path, pages: int) -> None:
    """Page i is on subject i mod the number of subjects. Half of all visits start on the home page."""
    if (folder / "access.log").exists():
        return
    folder.mkdir(exist_ok=True)
    random, subjects = np.random.default_rng(0), subject_count(pages)
    syllables = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
    words = pl.Series(["".join(parts) for parts in random.choice(syllables, (200_000, 4))])
    urls = pl.Series(["/", *(f"/s{page % subjects}/p{page}" for page in range(1, pages))])
    page = np.arange(pages)[:, None]
    near = (page + subjects * random.integers(1, 60, (pages, LINKS_A_PAGE))) % (pages - pages % subjects)
    links = np.where(
        random.random(near.shape) < 0.8, near, (pages * random.random(near.shape) ** 3).astype(int)
    )
    links[0] = np.arange(1, LINKS_A_PAGE + 1)

    def lists(values: pl.Series, rows: np.ndarray) -> pl.Series:
        return values.gather(rows.ravel()).reshape(rows.shape).arr.to_list()

    with (folder / "pages.jsonl").open("wb") as file:
        for at in range(0, pages, AT_ONCE):
            own = page[at : at + AT_ONCE]
            # Words are common to the site, to a subject, or to a run of its pages.
            chance, rank = random.random((2, len(own), WORDS_A_PAGE))
            of_subject = 20_000 + own % subjects * 500 + 500**rank
            of_run = 120_000 + (own % subjects * 7919 + own // subjects // 40 * 31) % 79_000 + 30**rank
            drawn = np.select([chance < 0.2, chance < 0.3], [of_subject, of_run], 20_000**rank).astype(int)
            text = lists(words, drawn)
            pl.DataFrame(
                {
                    "url": urls.slice(at, AT_ONCE),
                    "title": text.list.head(4).list.join(" "),
                    "text": text.list.join(" "),
                    "links": lists(urls, links[at : at + AT_ONCE]),
                }
            ).write_ndjson(file)
    _write_log(folder / "access.log", urls, links, random)


def _write_log(path: Path, urls: pl.Series, links: np.ndarray, random: np.random.Generator) -> None:
    draft, count = path.with_suffix(".partial"), 10 * AT_ONCE
    with draft.open("wb") as file:
        for first in range(0, len(urls) * SESSIONS_A_PAGE, count):
            who = np.arange(first, min(first + count, len(urls) * SESSIONS_A_PAGE))
            at = (len(urls) * random.random(len(who)) ** 2).astype(int) * (random.random(len(who)) < 0.5)
            time, referrer = random.integers(0, 28 * 86_400, len(who)), pl.Series(["-"] * len(who))
            while len(who):
                stamp = pl.lit(datetime(2026, 5, 1)) + pl.duration(seconds="time")
                pl.DataFrame({"who": who, "time": time, "url": urls[at], "referrer": referrer}).select(
                    pl.format(
                        LINE,
                        *(pl.col("who") // 10_000, pl.col("who") % 10_000),
                        *(stamp.dt.strftime("%d/%b/%Y:%H:%M:%S"), "url", "referrer"),
                    )
                ).write_csv(file, include_header=False, quote_style="never")
                going = random.random(len(who)) < 0.7
                who, at, time = who[going], at[going], time[going] + random.integers(5, 200, going.sum())
                referrer = "https://example.org" + urls[at]
                at = links[at, (LINKS_A_PAGE * random.random(len(at)) ** 2).astype(int)]
    draft.rename(path)
