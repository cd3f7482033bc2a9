"""HTML to text and links: against the bare parser, from every kind of source, and at 1x, 10x and 100x."""

import io
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl
import wikispeedia
from manuals import manuals
from timing import PAGEKIN, Job
from warcio.warcwriter import WARCWriter

from pagekin.io.tables import write_table

PEER = Path(__file__).parent / "peers" / "bare_selectolax.py"
BASE = 5_000
MENU_PAGES = 3_000


def simulated_pages(count: int) -> Iterator[tuple[str, str]]:
    """Pages of 300 made-up words, with 20 links in a menu and 10 relative ones in the text."""
    pick = random.Random(0)
    words = ["".join(pick.choices("aeioubcdfglmnprst", k=pick.randint(2, 9))) for _ in range(20_000)]
    menu = "".join(f'<li><a href="/s{n}/page-{n}/">Section {n}</a></li>' for n in range(20))
    for number in range(count):
        body = "".join(
            f"<p>{' '.join(pick.choices(words, k=29))} "
            f'<a href="../../s{n % 20}/page-{n}/">{pick.choice(words)}</a>'
            for n in pick.choices(range(count), k=10)
        )
        head = f"<!doctype html><html lang=en><meta charset=utf-8><title>Page {number} | Simulated</title>"
        html = f"{head}<nav><ul>{menu}</ul></nav><h1>Page {number}</h1>{body}<div>A simulated site</div>"
        yield f"/s{number % 20}/page-{number}/", html


def write_source(path: Path, count: int) -> None:
    """The simulated site in the form that `path`'s suffix names."""
    pages = simulated_pages(count)
    if path.suffix in ("", ".zip") or path.name.endswith(".tar.gz"):
        folder = path.with_name(path.name.partition(".")[0])
        for url, html in pages:
            (folder / url[1:]).mkdir(parents=True, exist_ok=True)
            (folder / url[1:] / "index.html").write_text(html, encoding="utf-8")
        if path.suffix:
            shutil.make_archive(str(folder), "zip" if path.suffix == ".zip" else "gztar", folder)
    elif path.name.endswith(".warc.gz"):
        with path.open("wb") as file:
            writer = WARCWriter(file)
            for url, html in pages:
                body = io.BytesIO(f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{html}".encode())
                size = len(body.getvalue())
                writer.write_record(
                    writer.create_warc_record(f"https://example.org{url}", "response", body, size)
                )
    else:
        batches = iter(lambda: list(islice(pages, BASE)), [])
        write_table((pl.DataFrame(batch, ["url", "html"], orient="row") for batch in batches), path)


def write_markdown(folder: Path, count: int) -> None:
    folder.mkdir()
    for number, (_, html) in enumerate(simulated_pages(count)):
        paragraphs = (
            part.removesuffix("</a>").replace('">', " ").split('<a href="')
            for part in html.split("<p>")[1:-1]
        )
        body = "\n\n".join(f"{text}[{link.split()[1]}]({link.split()[0]})" for text, link in paragraphs)
        (folder / f"{number}.md").write_text(f"---\ntitle: Page {number}\n---\n{body}\n", encoding="utf-8")


def write_menus(folder: Path, count: int) -> None:
    """The simulated site with a menu of every page on each, as some documentation themes have."""
    pages = dict(simulated_pages(count))
    menu = "".join(f'<li><a href="../..{url}">Page {n}</a></li>' for n, url in enumerate(pages))
    for url, html in pages.items():
        (folder / url[1:]).mkdir(parents=True)
        (folder / url[1:] / "index.html").write_text(html.replace("<ul>", f"<ul>{menu}"), encoding="utf-8")


def once(write: Callable[..., None], path: Path, *args: object) -> Callable[[], object]:
    return lambda: path.exists() or write(path, *args)


def jobs(data: Path, work: Path) -> list[Job]:
    def ours(
        task: str, tool: str, source: Path, prepare: Callable[[], object] | None, large: bool = False
    ) -> Job:
        command = [*PAGEKIN, "pages", source, "--out", "pages.parquet"]
        return Job(task, tool, command, prepare, figures=lambda out: out.partition(" to ")[0], large=large)

    wiki = work / "wikispeedia"
    real = [(name, folder, None) for name, folder in manuals(data)]
    real.append(("Wikispeedia", wiki / "site", partial(wikispeedia.write, data, wiki)))
    found = []
    for name, folder, prepare in real:
        task = f"HTML to text and links, {name}"
        peer = Job(task, "bare selectolax", [sys.executable, PEER, folder], prepare, figures=str.strip)
        found += [ours(task, "pagekin", folder, prepare), peer]
    menus = work / "simulated-menus"
    task = f"A menu of every page on each of {MENU_PAGES:,} simulated pages"
    prepare = once(write_menus, menus, MENU_PAGES)
    analyze = [*PAGEKIN, "analyze", "--pages", menus, "--out", "menus-out"]
    found += [ours(task, "pagekin pages", menus, prepare), Job(task, "pagekin analyze", analyze, prepare)]

    simulated = partial(ours, f"{BASE:,} simulated pages, by source")
    for suffix in ("", ".zip", ".tar.gz", ".warc.gz", ".csv", ".jsonl", ".parquet"):
        path = work / f"simulated-pages{suffix}"
        found.append(simulated(suffix or "folder", path, once(write_source, path, BASE)))
    path = work / "simulated-markdown"
    found.append(simulated("Markdown", path, once(write_markdown, path, BASE)))
    for count in (BASE, 10 * BASE, 100 * BASE):
        path = work / f"simulated-pages-{count}.parquet"
        prepare = once(write_source, path, count)
        found.append(ours("Simulated pages, by size", f"{count:,}", path, prepare, large=count > 10 * BASE))
    return found
