"""Wikispeedia (West, Leskovec, Pineau and Precup) as a site, a log, and two measures of clusters.

Text, links and clicks are real. The markup, addresses and times within a game are made up.
The last fifth of the games is kept out of the log.
"""

import html
import json
import lzma
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import polars as pl
from big_site import AGENT
from sklearn.metrics import adjusted_mutual_info_score


def records(data: Path, name: str) -> list[dict]:
    with lzma.open(data / "wikispeedia" / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def clicks(game: dict) -> Iterator[tuple[str | None, str]]:
    """Each page that was fetched, after the page that led to it. "<" is the back button."""
    open_pages: list[str] = []
    for page in game["path"]:
        if page == "<":
            open_pages.pop()
        else:
            yield (open_pages or [None])[-1], page
            open_pages.append(page)


def write(data: Path, folder: Path) -> None:
    """Write `site/` and `access.log`, and `texts.jsonl` for peers that read no HTML."""
    if (folder / "texts.jsonl").exists():
        return
    (folder / "site").mkdir(parents=True, exist_ok=True)
    texts = {}
    for article in records(data, "articles"):
        name = unquote(article["name"])
        blocks = [name.replace("_", " "), *article["paragraphs"][1:]]
        texts[name] = "\n".join(blocks)
        title, *paragraphs = map(html.escape, blocks)
        links = (
            f'<a href="/{link}">{html.escape(unquote(link).replace("_", " "))}</a>'
            for link in article["links"]
        )
        page = f"<meta charset=utf-8><title>{title}</title><header>An encyclopaedia for schools</header>"
        page += f"<h1>{title}</h1><p>{'<p>'.join(paragraphs)}<p>See {', '.join(links)}."
        (folder / "site" / f"{name}.html").write_text(page, encoding="utf-8")
    games = records(data, "paths")
    with (folder / "access.log").open("w", encoding="utf-8") as log:
        for game in games[: len(games) * 4 // 5]:
            client = "2001:db8:{:x}::1".format(game["visitor"])
            pace = min(max(game["seconds"] // len(game["path"]), 2), 60)
            for step, (source, page) in enumerate(clicks(game)):
                when = datetime.fromtimestamp(game["start"] + step * pace, UTC)
                referrer = f"https://example.org/{source}" if source else "-"
                log.write(f'{client} - - [{when:%d/%b/%Y:%H:%M:%S %z}] "GET /{page} HTTP/1.1" 200 1 ')
                log.write(f'"{referrer}" "{AGENT}"\n')
    pl.DataFrame({"url": list(texts), "text": list(texts.values())}).write_ndjson(folder / "texts.jsonl")


def quality(data: Path, pages_csv: Path) -> str:
    """Agreement with the editors' second-level subjects, and modularity of the held-out clicks."""
    found = pl.read_csv(pages_csv, columns=["url", "cluster"], infer_schema=False).drop_nulls()
    cluster = {unquote(url).removeprefix("/").removesuffix(".html"): name for url, name in found.iter_rows()}
    subjects = {unquote(one["name"]): one["subject"] for one in records(data, "articles") if one["subject"]}
    agreement = adjusted_mutual_info_score(
        ["/".join(subject.split("/")[:2]) for subject in subjects.values()],
        [cluster.get(name, "") for name in subjects],
    )
    games = records(data, "paths")
    held_out = (click for game in games[len(games) * 4 // 5 :] for click in clicks(game))
    pairs = [[cluster.get(unquote(name), name) for name in (a, b)] for a, b in held_out if a and a != b]
    chance = sum(
        (count / len(pairs) / 2) ** 2 for count in Counter(end for pair in pairs for end in pair).values()
    )
    modularity = sum(a == b for a, b in pairs) / len(pairs) - chance
    count = len(set(cluster.values()))
    return f"{count} clusters, subject AMI {agreement:.3f}, click modularity {modularity:.3f}"
