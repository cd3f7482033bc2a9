"""Recommending, serving and evaluating (mostly on simulated sites). The analysis jobs time the learning."""

import json
import sys
from functools import partial
from pathlib import Path

import polars as pl
import wikispeedia
from big_site import write_site
from timing import PAGEKIN, Job, measure

LOAD = (sys.executable, Path(__file__).with_name("recommend_load.py"))
LINKS = (sys.executable, Path(__file__).with_name("recommend_links.py"))
PAGES, VISITS = 5_000, 20_000


def prepare(folder: Path, pages: int) -> None:
    """Analyse a site, and write the starts of its own sessions as batches of visits."""
    if (folder / f"visits-{10 * VISITS}.jsonl").exists():
        return
    write_site(folder, pages)
    measure([*PAGEKIN, "analyze", "access.log", "--pages", "pages.jsonl", "--out", "out"], folder)
    measure([*PAGEKIN, "sessions", "access.log", "--out", "views.parquet"], folder)
    views = pl.read_parquet(folder / "views.parquet")
    visits = views.group_by("session", maintain_order=True).agg(history="url").select("history")
    for count in (VISITS, 10 * VISITS):
        visits.sample(count, with_replacement=True, seed=0).write_ndjson(folder / f"visits-{count}.jsonl")


def prepare_wikispeedia(data: Path, folder: Path) -> None:
    wikispeedia.write(data, folder)
    if not (folder / "whole").exists():
        measure([*PAGEKIN, "analyze", "access.log", "--pages", "site", "--out", "whole"], folder)


def hit_rates(stdout: str) -> str:
    rows = json.loads(stdout)["recommendations"][:2]
    return "hit rate at 10: " + ", ".join(f"{row['method']} {row['hit_at_10']:.3f}" for row in rows)


def jobs(data: Path, work: Path) -> list[Job]:
    found = []
    for pages in (PAGES, 10 * PAGES):
        folder = work / f"recommend-{pages}"
        out, visits = folder / "out", folder / f"visits-{VISITS}.jsonl"
        batch = (*PAGEKIN, "recommend", out, "--out", folder / "answers.jsonl", "--batch")
        tasks = [
            ("One `recommend`", (*PAGEKIN, "recommend", out, "/s1/p1"), None),
            (f"Batch of {VISITS:,} visits", (*batch, visits), None),
            (f"Batch of {10 * VISITS:,} visits", (*batch, folder / f"visits-{10 * VISITS}.jsonl"), None),
            (f"{VISITS:,} single library calls", (*LOAD, "library", out, visits), str.strip),
            ("`serve` under load for 10 s", (*LOAD, "server", out, visits), str.strip),
            ("`evaluate`", (*PAGEKIN, "evaluate", out, "--json"), hit_rates),
        ]
        ready = partial(prepare, folder, pages)
        found += [
            Job(f"{task}, {pages:,} pages", "pagekin", command, ready, figures, large=pages > PAGES)
            for task, command, figures in tasks
        ]
    wiki = work / "wikispeedia"
    ready = partial(prepare_wikispeedia, data, wiki)
    evaluate, links = (*PAGEKIN, "evaluate", wiki / "whole", "--json"), (*LINKS, wiki / "whole")
    return [
        *found,
        Job("`evaluate`, Wikispeedia", "pagekin", evaluate, ready, hit_rates),
        Job("Hidden links, Wikispeedia", "pagekin", links, ready, str.strip),
    ]
