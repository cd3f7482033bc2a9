"""The whole analysis: on Wikispeedia beside peers, on texts that were not used in design, and at scale."""

import lzma
import os
import sys
from functools import partial
from pathlib import Path

import big_site
import logs
import polars as pl
import wikispeedia
from manuals import manuals
from sklearn.metrics import adjusted_mutual_info_score
from timing import PAGEKIN, Job

PEER = Path(__file__).with_name("peers") / "text_clusters.py"
# BERTopic needs PyTorch, so it may live in an environment of its own.
BERTOPIC_PYTHON = os.environ.get("BERTOPIC_PYTHON")


def peers(task: str, texts: Path, prepare, quality) -> list[Job]:
    out = texts.with_name("peer.csv")

    def figures(_: str) -> str:
        return quality(out)

    return [
        Job(task, "scikit-learn, k-means", (sys.executable, PEER, "kmeans", texts, out), prepare, figures),
        Job(
            task,
            "BERTopic",
            (BERTOPIC_PYTHON or sys.executable, PEER, "bertopic", texts, out),
            prepare,
            figures,
            needs=BERTOPIC_PYTHON or "bertopic",
            large=True,
        ),
    ]


def on_wikispeedia(data: Path, folder: Path) -> list[Job]:
    task, prepare, quality = (
        "Wikispeedia",
        partial(wikispeedia.write, data, folder),
        partial(wikispeedia.quality, data),
    )
    command = (
        *PAGEKIN,
        "analyze",
        folder / "access.log",
        "--pages",
        folder / "site",
        "--out",
        folder / "out",
    )
    return [
        Job(task, tool, (*command, *options), prepare, lambda _: quality(folder / "out" / "pages.csv"))
        for tool, options in (
            ("pagekin", ()),
            ("pagekin `--no-prune`", ("--no-prune",)),
            ("pagekin `--alpha 1`", ("--alpha", 1)),
            ("pagekin `--alpha 0`", ("--alpha", 0)),
            ("pagekin `--method card`", ("--method", "card")),
            ("pagekin `--method paper`", ("--method", "paper")),
        )
    ] + peers(task, folder / "texts.jsonl", prepare, quality)


def on_texts(task: str, source: Path, folder: Path) -> list[Job]:
    texts = folder / "texts.jsonl"

    def labelled() -> pl.DataFrame:
        frame = pl.read_ndjson(lzma.decompress(source.read_bytes()))
        return frame.select("text", "label", url=pl.format("/{}", pl.int_range(pl.len())))

    def prepare() -> None:
        folder.mkdir(exist_ok=True)
        labelled().drop("label").write_ndjson(texts)

    def quality(pages_csv: Path) -> str:
        both = (
            labelled()
            .join(pl.read_csv(pages_csv, columns=["url", "cluster"]), on="url", how="left")
            .fill_null(-1)
        )
        agreement = adjusted_mutual_info_score(both["label"], both["cluster"])
        return f"{both['cluster'].filter(both['cluster'] >= 0).n_unique()} clusters, AMI {agreement:.3f}"

    command = (*PAGEKIN, "analyze", "--pages", texts, "--out", folder / "out")
    ours = Job(task, "pagekin", command, prepare, lambda _: quality(folder / "out" / "pages.csv"))
    return [ours, *peers(task, texts, prepare, quality)[:1]]


def at_scale(pages: int, folder: Path) -> Job:
    def quality(_: str) -> str:
        found = pl.read_csv(folder / "out" / "pages.csv", columns=["section", "cluster"]).fill_null(-1)
        return f"planted subjects' AMI {adjusted_mutual_info_score(*found):.3f}"

    command = (
        *PAGEKIN,
        "analyze",
        folder / "access.log",
        "--pages",
        folder / "pages.jsonl",
        "--out",
        folder / "out",
    )
    task = f"{pages:,} pages, {pages * big_site.SESSIONS_A_PAGE:,} sessions (simulated)"
    return Job(
        task, "pagekin", command, partial(big_site.write_site, folder, pages), quality, large=pages > 5000
    )


def six_pages(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(
        ["oak ash elm", "oak yew elm", "ash yew oak", "cod eel ray", "cod ray bass", "eel bass"]
    ):
        (folder / f"{number}.html").write_text(f"<title>{text}</title><p>{text}", encoding="utf-8")


def jobs(data: Path, work: Path) -> list[Job]:
    six = (*PAGEKIN, "analyze", "--pages", work / "six", "--out", work / "six-out")
    nasa = (*PAGEKIN, "analyze", data / "logs" / "nasa-1995.log.gz", "--out", work / "nasa-out")
    manual = (*PAGEKIN, "analyze", "--out", work / "manual-out", "--pages")
    shop = (*PAGEKIN, "analyze", work / "urls.log.zst", "--out", work / "urls-out")
    write_shop = partial(logs.write_views, work / "urls.log.zst", count=2_000_000, urls=2_000_003)
    return [
        Job("`--help`", "pagekin", (*PAGEKIN, "--help")),
        Job("Six pages", "pagekin", six, partial(six_pages, work / "six")),
        Job("`demo`", "pagekin", (*PAGEKIN, "demo", "--out", work / "demo")),
        Job("NASA's log alone", "pagekin", nasa),
        *(Job(name, "pagekin", (*manual, folder)) for name, folder in manuals(data)),
        Job("A log of 2M distinct URLs (simulated)", "pagekin", shop, write_shop, large=True),
        *on_wikispeedia(data, work / "wikispeedia"),
        *on_texts(
            "20 Newsgroups, test part", data / "newsgroups" / "test.jsonl.xz", work / "newsgroups-texts"
        ),
        *on_texts("ODP descriptions, test part", data / "odp" / "test.jsonl.xz", work / "odp-texts"),
        *(at_scale(pages, work / f"site-{pages}") for pages in (5_000, 50_000, 500_000)),
    ]
