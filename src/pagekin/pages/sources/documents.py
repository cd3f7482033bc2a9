"""What every source gives: documents not yet parsed, in bounded batches."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

MAX_PAGE_BYTES = 32 << 20  # twice what Google's crawler is documented to read
# A judgement: large enough that a batch's fixed costs vanish, and small enough to spread over workers.
BATCH_BYTES = 6 << 20
BATCH_ROWS = 5_000
TOO_LARGE, NOT_A_PAGE, NOT_FOUND, UNREADABLE = "too large", "not a page", "not found", "unreadable"
HTML, MARKDOWN, TEXT = "text/html", "text/markdown", "text/plain"
GONE = (404, 410)

_QUOTED_PAGE = re.compile(rb"""["']([\w./%~-]+\.html?)["'#]""")
_SEARCH_INDEX = re.compile("search|lunr", re.IGNORECASE)


class Raw(NamedTuple):
    """A file or a response. `content_type` may carry a charset, and `folder` is None for a response.

    A file on this machine may come as its `path` and `size`, with no `body`. The worker that parses it
    then reads it, which is quicker than being sent it.
    """

    url: str
    body: bytes | None
    content_type: str
    folder: str | None = None
    redirect: str | None = None
    noindex: bool = False
    content_language: str | None = None
    path: bytes | None = None
    size: int = 0


_RAW = pl.Schema(
    dict.fromkeys(Raw._fields, pl.String)
    | {"body": pl.Binary, "noindex": pl.Boolean, "path": pl.Binary, "size": pl.Int64}
)
# A table may also give these, in place of what the body says.
SCHEMA = pl.Schema(
    _RAW
    | dict.fromkeys(["title", "text", "lang", "topics", "label"], pl.String)
    | {"links": pl.List(pl.String)}
)


@dataclass
class Notes:
    """What a source holds besides its pages, what was left out, and what the user should know.

    Attributes:
        skipped: How many files or URLs gave no page, by reason.
        names: Their URLs, by reason.
        statuses: The HTTP status of each of those URLs: 200 for a file, and 0 for no answer.
        partial: Reading stopped before the end.
        is_table: The source is a table, which says nothing of the URLs that it lacks.
        unlisted: Pages that were crawled only because the log named them.
        robots: The text of robots.txt by origin, which is "" for a folder or archive.
        host_files: The host's redirect files, by their paths from the site's root.
        unread_folders: The URLs of hidden folders, whose files were not listed.
        scripted: The pages that each script names, as written, for sites whose menus are drawn by scripts.
        crawled: The URL at which a crawl began, with any password.
    """

    skipped: Counter[str] = field(default_factory=Counter)
    names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    statuses: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    partial: bool = False
    is_table: bool = False
    unlisted: list[str] = field(default_factory=list)
    robots: dict[str, str] = field(default_factory=dict)
    host_files: dict[str, bytes] = field(default_factory=dict)
    unread_folders: list[str] = field(default_factory=list)
    scripted: dict[str, list[str]] = field(default_factory=dict)
    crawled: str | None = field(default=None, repr=False)

    def skip(self, reason: str, name: str, status: int = 200) -> None:
        """Note a file or URL that gave no page."""
        self.skipped[reason] += 1
        self.names[reason].append(name)
        if self.statuses.get(name) != 200:  # an archive may hold several answers
            self.statuses[name] = status

    def read_script(self, url: str, body: bytes) -> None:
        self.scripted[url] = sorted({name.decode() for name in _QUOTED_PAGE.findall(body)})

    def count(self, reason: str, number: int) -> None:
        """Count what was rightly left out."""
        self.skipped += Counter({reason: number})

    def cut_off(self, path: str) -> None:
        self.partial = True
        self.warnings.append(f"{path} is cut off or damaged. The pages before that point were read.")

    def all_warnings(self) -> list[str]:
        """`warnings`, and one for each reason for which pages, unlike images and the like, were lost."""
        return self.warnings + [
            f"Could not read {len(names):,} of the pages ({reason}), such as {min(names)}."
            for reason, names in sorted(self.names.items())
            if names and reason not in (NOT_A_PAGE, NOT_FOUND)
        ]


def media_type(content_type: str | None) -> str | None:
    """HTML, MARKDOWN or TEXT for a Content-Type header, or None for what is not a page."""
    name = (content_type or "").partition(";")[0].strip().lower()
    return HTML if name == "application/xhtml+xml" else name if name in (HTML, MARKDOWN, TEXT) else None


def may_draw_menu(url: str) -> bool:
    """Whether a file is a script, and not a search index, which names pages that no menu shows."""
    return url.partition("?")[0].endswith(".js") and not _SEARCH_INDEX.search(url)


def completed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.match_to_schema(SCHEMA, missing_columns="insert", extra_columns="ignore")


def contents(batch: pl.DataFrame) -> Iterator[bytes]:
    """Each document's bytes. Empty where a table gives only its text."""
    for body, path, size in batch.select("body", "path", "size").iter_rows():
        if path is None:
            yield body or b""
        else:
            with open(path, "rb") as file:  # noqa: PTH123 (quicker than a Path)
                yield file.read(size)


def with_bodies(batch: pl.DataFrame) -> pl.DataFrame:
    """A batch that can be sent to another machine."""
    return batch.with_columns(body=pl.Series(contents(batch), dtype=pl.Binary), path=pl.lit(None, pl.Binary))


def batched(documents: Iterable[Raw]) -> Iterator[pl.DataFrame]:
    def frame(batch: list[Raw]) -> pl.DataFrame:
        return completed(pl.DataFrame(dict(zip(_RAW, zip(*batch, strict=True), strict=True)), _RAW))

    batch: list[Raw] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.body or b"") or document.size
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield frame(batch)
            batch, size = [], 0
    if batch:
        yield frame(batch)
