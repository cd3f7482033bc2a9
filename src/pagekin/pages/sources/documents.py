"""What every source gives: documents not yet parsed, in bounded batches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

MAX_PAGE_BYTES = 32 << 20  # search engines stop reading at 15 MB
BATCH_BYTES = 4 << 20
BATCH_ROWS = 5_000
TOO_LARGE, NOT_A_PAGE, NOT_FOUND, UNREADABLE = "too large", "not a page", "not found", "unreadable"
HTML, MARKDOWN, TEXT = "text/html", "text/markdown", "text/plain"


class Raw(NamedTuple):
    """A file or a response. `content_type` may carry a charset."""

    url: str
    body: bytes
    content_type: str
    folder: str | None = None
    redirect: str | None = None
    noindex: bool = False


_RAW = {"url": pl.String, "body": pl.Binary, "content_type": pl.String, "folder": pl.String}
_RAW |= {"redirect": pl.String, "noindex": pl.Boolean}
# A table may also give these, in place of what the body says.
SCHEMA = pl.Schema(
    _RAW
    | dict.fromkeys(["title", "text", "lang", "topics", "label"], pl.String)
    | {"links": pl.List(pl.String)}
)


@dataclass
class Notes:
    """What was left out of a source, and what the user should know."""

    skipped: Counter[str] = field(default_factory=Counter)
    names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    warnings: list[str] = field(default_factory=list)
    partial: bool = False  # reading stopped before the end
    unlisted: list[str] = field(default_factory=list)  # crawled only because the log named them

    def skip(self, reason: str, name: str) -> None:
        """Note a file or URL that gave no page."""
        self.skipped[reason] += 1
        self.names[reason].append(name)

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


def completed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.match_to_schema(SCHEMA, missing_columns="insert", extra_columns="ignore")


def batched(documents: Iterable[Raw]) -> Iterator[pl.DataFrame]:
    def frame(batch: list[Raw]) -> pl.DataFrame:
        return completed(pl.DataFrame(dict(zip(_RAW, zip(*batch, strict=True), strict=True)), _RAW))

    batch: list[Raw] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.body)
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield frame(batch)
            batch, size = [], 0
    if batch:
        yield frame(batch)
