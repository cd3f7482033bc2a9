"""The pass over the logs themselves: blocks are read side by side, and their rows shelved."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import Workers
from pagekin.errors import PagekinError
from pagekin.logs.identify.url_index import merged
from pagekin.logs.input.analytics_tables import TableRows, parse_rows, table_blocks
from pagekin.logs.input.blocks import Span, Text, blocks
from pagekin.logs.input.files import shares
from pagekin.logs.parse.detect import Dialect, parse_text
from pagekin.logs.passes.encode import Requests, add_requests
from pagekin.logs.passes.spill import Batch, Shelf, batch
from pagekin.logs.rows import NAMES, Filters, as_array

_BATCH_ROWS = 1_000_000
_LOOSE_NAMES = 300_000  # names that may pile up before their repeats are removed

Block = list[Text] | TableRows


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to read a block."""

    dialect: Dialect
    filters: Filters
    columns: tuple[str, ...]
    folder: str | None
    polars: str = pl.__version__


@dataclass
class Scan:
    """What some blocks came to. Scans add up."""

    batches: list[Batch] = field(default_factory=list)
    names: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=NAMES)])
    lines: int = 0
    stored: int = 0  # bytes of the files
    dropped: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)  # by file
    damaged: dict[str, str] = field(default_factory=dict)
    times: list[int] = field(default_factory=list)  # the first and last, wanted or not
    example: tuple[str, str] | None = None

    def add(self, other: "Scan") -> None:
        self.batches += other.batches
        self.names += other.names
        if sum(map(len, self.names[1:])) > max(_LOOSE_NAMES, len(self.names[0])):
            self.names = [merged(self.names)]
        self.lines += other.lines
        self.stored += other.stored
        self.dropped += other.dropped
        self.formats += other.formats
        self.unreadable += other.unreadable
        self.damaged |= other.damaged
        times = self.times + other.times
        self.times = [min(times), max(times)] if times else []
        self.example = self.example or other.example


def scan_logs(files: Sequence[Span], plan: Plan, workers: Workers, shelf: Shelf) -> Scan:
    # A cluster's workers open the files themselves, but pipes, which have no length, are this process's.
    theirs = [file for file in files if workers.client is not None and file.length]
    ours = [file for file in files if workers.client is None or not file.length]
    total = Scan()
    with progress.stage("Reading logs", sum(file.length for file in files) or None) as advance:
        for scans in (
            workers.map(partial(_scan_share, plan), shares(theirs)),
            workers.map(partial(_scan_block, plan), _blocks(ours, plan)),
        ):
            for scan in scans:
                scan.batches = [Batch(shelf.keep(one.rows), one.starts) for one in scan.batches]
                total.add(scan)
                advance(scan.stored)
    return total


def _blocks(spans: Iterable[Span], plan: Plan) -> Iterator[Block]:
    yield from blocks(span for span in spans if not span.is_table)
    for table in (span for span in spans if span.is_table):
        yield from table_blocks(table, plan.columns, plan.dialect.time_format)


def _scan_share(plan: Plan, spans: list[Span]) -> Scan:
    """Blocks' rows are stashed together, as object storage is slow with many small files."""
    total, rows = Scan(), []
    for block in _blocks(spans, plan):
        scan, more = _read(plan, block)
        total.add(scan)
        rows += more
        if sum(map(len, rows)) >= _BATCH_ROWS:
            total.batches += _batched(rows, plan)
            rows = []
    total.batches += _batched(rows, plan)
    total.names = [merged(total.names)]
    return total


def _scan_block(plan: Plan, block: Block) -> Scan:
    scan, rows = _read(plan, block)
    scan.batches = _batched(rows, plan)
    return scan


def _batched(rows: list[pl.DataFrame], plan: Plan) -> list[Batch]:
    return [batch(as_array(pl.concat(rows)), plan.folder)] if sum(map(len, rows)) else []


def _read(plan: Plan, block: Block) -> tuple[Scan, list[pl.DataFrame]]:
    if plan.polars != pl.__version__:
        # Hashes differ between versions, so a visitor would be counted once for each.
        raise PagekinError(
            f"A worker has Polars {pl.__version__}, but this machine has {plan.polars}. "
            "Install the same version on all."
        )
    scan = Scan()
    if isinstance(block, TableRows):
        parsed = parse_rows(block, plan.dialect.time_format, plan.filters.seed)
    else:
        parsed = parse_text(block, plan.dialect, plan.filters.seed)
        scan.stored = sum(text.stored for text in block)
        scan.damaged = {text.name: text.damage for text in block if text.damage}
    requests = Requests()
    for fields in parsed.requests:
        add_requests(fields, plan.filters, requests)
        scan.times += fields.select(first=pl.min("time"), last=pl.max("time")).row(0)
    scan.names += requests.names
    scan.lines, scan.example = parsed.lines, parsed.example
    scan.formats, scan.unreadable = parsed.formats, parsed.unreadable
    scan.dropped = parsed.dropped + requests.dropped
    return scan, requests.rows
