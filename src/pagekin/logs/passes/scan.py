"""The pass over the logs themselves: blocks are read side by side, and their rows spilled."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import Workers
from pagekin.errors import PagekinError
from pagekin.logs.identify.url_index import merged
from pagekin.logs.input.blocks import Span, Text, blocks
from pagekin.logs.input.files import split_work
from pagekin.logs.parse.analytics_tables import TableRows, parse_rows, table_blocks
from pagekin.logs.parse.detect import Dialect, parse_text
from pagekin.logs.passes.encode import Requests, add_requests
from pagekin.logs.rows import Filters
from pagekin.logs.spill import SLOTS, Accumulator, Batch, SpillStore, batch

_BATCH_ROWS = 1_000_000  # that a worker spills at once: under 100 MB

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

    batches: list[Batch] = field(default_factory=list)  # by visitor
    crawls: list[Batch] = field(default_factory=list)  # declared bots' requests, by line
    names: Accumulator = field(default_factory=lambda: Accumulator(merged))
    lines: int = 0
    without_status: int = 0
    stored: int = 0  # bytes of the files
    dropped: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)  # by file
    damaged: dict[str, str] = field(default_factory=dict)
    times: list[int] = field(default_factory=list)  # the first and last, wanted or not
    example: tuple[str, str] | None = None
    strays: list[Text] = field(default_factory=list)  # lines that were put aside

    def add(self, other: "Scan") -> None:
        self.batches += other.batches
        self.crawls += other.crawls
        self.names.add(*other.names.frames)
        self.lines += other.lines
        self.without_status += other.without_status
        self.stored += other.stored
        self.dropped += other.dropped
        self.formats += other.formats
        self.unreadable += other.unreadable
        self.damaged |= other.damaged
        times = self.times + other.times
        self.times = [min(times), max(times)] if times else []
        self.example = self.example or other.example
        self.strays += other.strays


def scan_logs(files: Sequence[Span], plan: Plan, workers: Workers, store: SpillStore) -> Scan:
    # A cluster's workers open the files themselves, but pipes, which have no length, are this process's.
    theirs = [file for file in files if workers.client is not None and file.length]
    ours = [file for file in files if workers.client is None or not file.length]
    total = Scan()
    with progress.stage("Reading logs", sum(file.length for file in files) or None) as advance:
        for scan in chain(
            workers.map(partial(_scan_share, plan), split_work(theirs)),
            workers.map(partial(_scan, plan), ([block] for block in _blocks(ours, plan))),
            _scan_strays(plan, total),
        ):
            scan.batches = list(map(store.keep_batch, scan.batches))
            scan.crawls = list(map(store.keep_batch, scan.crawls))
            total.add(scan)
            advance(scan.stored)
    return total


def _scan_strays(plan: Plan, total: Scan) -> Iterator[Scan]:
    while strays := total.strays:
        total.strays = []
        yield _scan(plan, [strays])


def _blocks(spans: Iterable[Span], plan: Plan) -> Iterator[Block]:
    yield from blocks(span for span in spans if not span.is_table)
    for table in (span for span in spans if span.is_table):
        yield from table_blocks(table, plan.columns, plan.dialect.time_format)


def _scan_share(plan: Plan, spans: list[Span]) -> Scan:
    scan = _scan(plan, _blocks(spans, plan))
    if scan.names.frames:
        scan.names.add(scan.names.total())  # less to send back
    return scan


def _scan(plan: Plan, blocks_: Iterable[Block]) -> Scan:
    """Blocks' rows are spilled together, as object storage is slow with many small files."""
    total, held = Scan(), Requests()
    for block in blocks_:
        scan, requests = _read(plan, block)
        total.add(scan)
        held.rows += requests.rows
        held.crawls += requests.crawls
        if sum(map(len, held.rows + held.crawls)) >= _BATCH_ROWS:
            _spill(held, total, plan.folder)
    _spill(held, total, plan.folder)
    return total


def _spill(held: Requests, scan: Scan, folder: str | None) -> None:
    for frames, key, batches in ((held.rows, "visitor", scan.batches), (held.crawls, "line", scan.crawls)):
        if sum(map(len, frames)):
            rows = pl.concat(frames, rechunk=True)
            batches.append(batch(rows, (rows[key].to_numpy() % SLOTS).astype(np.uint16), folder))
        frames.clear()


def _read(plan: Plan, block: Block) -> tuple[Scan, Requests]:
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
    scan.names.add(*requests.names)
    scan.without_status = requests.without_status
    scan.lines, scan.example, scan.strays = parsed.lines, parsed.example, parsed.strays
    scan.formats, scan.unreadable = parsed.formats, parsed.unreadable
    scan.dropped = parsed.dropped + requests.dropped
    return scan, requests
