"""Rows wait here between passes: in memory while they are few, and then on disk.

They are numbers only. On one machine they go to a file that has no name, which the system removes
however the process ends. A cluster's workers write to a shared scratch folder if there is one.
"""

import contextlib
import io
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from fsspec.core import url_to_fs
from numpy.typing import NDArray

from pagekin._utils.parallel import CORES, Workers
from pagekin.errors import PagekinError

SLOTS = 1024  # rows are filed under this many values of a key, and a bucket is a range of them
# Judgements that keep a run under a gigabyte before its result: each core works on one bucket.
BUCKET_ROWS = max(800_000 // max(CORES, 2), 100_000)
HELD_BYTES = 200 << 20
_REQUESTS = 16  # reads in flight at once, since object storage answers each slowly

Records = NDArray[np.void]


@dataclass(frozen=True)
class Stored:
    """Rows in a file, as records: a `url` that any worker can open, or None for the store's own."""

    url: str | None
    start: int
    count: int
    dtype: np.dtype[np.void]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: slice) -> "Stored":
        start = self.start + rows.start * self.dtype.itemsize
        return Stored(self.url, start, rows.stop - rows.start, self.dtype)


Part = pl.DataFrame | Stored  # a frame has only numbers, and no nulls


@dataclass(frozen=True)
class Batch:
    """Rows in order of slot, with the position at which each slot starts."""

    rows: Part
    starts: NDArray[np.int32]


def batch(rows: pl.DataFrame, slots: NDArray[np.uint16], folder: str | None) -> Batch:
    """File rows by slot. Those of one slot keep their order."""
    starts = np.append(0, np.bincount(slots, minlength=SLOTS).cumsum()).astype(np.int32)
    return Batch(spill(rows[np.argsort(slots, kind="stable")], folder), starts)


def buckets(batches: Sequence[Batch]) -> list[list[Part]]:
    """The rows again, in groups of a workable size that each hold all of a slot's."""
    starts = sum((one.starts for one in batches), np.zeros(SLOTS + 1, np.int64))
    total = int(starts[-1])
    # Every core gets as many, unless there is too little to be worth sharing.
    count = min(-(-total // (BUCKET_ROWS * CORES)) * CORES, total // (BUCKET_ROWS // 10) + 1)
    cuts = sorted({0, *np.searchsorted(starts, np.arange(1, count) * total / count), SLOTS})
    groups = (
        [
            one.rows[int(one.starts[a]) : int(one.starts[b])]
            for one in batches
            if one.starts[a] < one.starts[b]
        ]
        for a, b in pairwise(cuts)
    )
    return [group for group in groups if group]


def spill(rows: pl.DataFrame, folder: str | None) -> Part:
    """On a worker: put rows in the shared folder, if there is one, rather than send them back."""
    if folder is None or rows.is_empty():
        return rows
    # A task that is run again after its worker died writes a file of its own.
    url, records = f"{folder}/{secrets.token_hex(8)}", rows.to_numpy(structured=True)
    with _using(folder):
        system, path = url_to_fs(url)
        system.pipe_file(path, records.tobytes())
    return Stored(url, 0, len(rows), records.dtype)


def load(parts: Sequence[Part]) -> pl.DataFrame:
    """Parts that `SpillStore.take` gave, as one frame. The order of the parts may change."""
    frames = [part for part in parts if isinstance(part, pl.DataFrame)]
    if stored := [part for part in parts if isinstance(part, Stored)]:
        with ThreadPoolExecutor(_REQUESTS) as threads:
            frames.append(_frame(np.concatenate(list(threads.map(_fetched, stored)))))
    return pl.concat(frames, rechunk=True)


def _fetched(part: Stored) -> Records:
    assert part.url
    with _using(part.url.rpartition("/")[0]):
        system, path = url_to_fs(part.url)
        data = system.cat_file(path, start=part.start, end=part.start + part.count * part.dtype.itemsize)
        return np.frombuffer(data, part.dtype, part.count)


def _frame(records: Records) -> pl.DataFrame:
    return pl.DataFrame({name: records[name].copy() for name in records.dtype.names or ()})


class SpillStore:
    """The calling process's store of parts. `folder` is where workers should spill theirs."""

    def __init__(self, folder: str | None, spill_in: str | None) -> None:
        self.folder = folder
        self._spill_in = spill_in
        self._file: io.BufferedRandom | None = None
        self._held = 0

    def keep(self, part: Part) -> Part:
        if isinstance(part, Stored) or part.is_empty():
            return part
        if self._held + part.estimated_size() <= HELD_BYTES:
            self._held += int(part.estimated_size())
            return part
        records = part.to_numpy(structured=True)
        with _using(self._spill_in or tempfile.gettempdir()):
            self._file = self._file or tempfile.TemporaryFile(dir=self._spill_in)  # noqa: SIM115
            start = self._file.seek(0, 2)
            self._file.write(records.view(np.uint8).data)
            self._file.flush()
        return Stored(None, start, len(part), records.dtype)

    def keep_batch(self, one: Batch) -> Batch:
        return Batch(self.keep(one.rows), one.starts)

    def take(self, *parts: Part) -> list[Part]:
        """Parts in a form that can be sent to a worker: those in the store's own file are read."""
        own = [part for part in parts if isinstance(part, Stored) and part.url is None]
        ready = [part for part in parts if not (isinstance(part, Stored) and part.url is None)]
        if self._file is None or not own:
            return ready
        records, start = np.empty(sum(map(len, own)), own[0].dtype), 0
        for part in own:
            self._file.seek(part.start)
            self._file.readinto(records[start : (start := start + len(part))].view(np.uint8).data)
        return [_frame(records), *ready]

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # a full disk has been reported already
                self._file.close()


@contextlib.contextmanager
def spill_store(workers: Workers) -> Iterator[SpillStore]:
    """A store for one run. What was written is removed at the end."""
    scratch, folder = workers.scratch, None
    if scratch:
        with _using(scratch):
            system, path = url_to_fs(scratch)
            if workers.client is not None or "://" in scratch:
                path = f"{path.rstrip('/')}/pagekin-{secrets.token_hex(8)}"
                folder = system.unstrip_protocol(path)
            system.makedirs(path, exist_ok=True)
    store = SpillStore(folder, path if scratch and not folder else None)
    try:
        yield store
    finally:
        store.close()
        if folder:
            with contextlib.suppress(FileNotFoundError), _using(folder):
                system.invalidate_cache()
                if system.exists(path):
                    system.rm(path, recursive=True)


class Accumulator:
    """Frames that `merge` shrinks, such as counts by key. Merging as they double keeps the cost linear."""

    def __init__(self, merge: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        self._merge = merge
        self.frames: list[pl.DataFrame] = []

    def add(self, *frames: pl.DataFrame) -> None:
        self.frames += frames
        if frames and sum(map(len, self.frames[1:])) > max(BUCKET_ROWS, 2 * len(self.frames[0])):
            self.frames = [self.total()]

    def total(self) -> pl.DataFrame:
        """Everything so far, merged. The accumulator is left empty."""
        frames, self.frames = self.frames, []
        return self._merge(pl.concat(frames))


@contextlib.contextmanager
def _using(folder: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each storage driver has errors of its own
        raise PagekinError(
            f"Cannot use {folder} as scratch space: {error}. Free some space, or choose a place "
            "with --scratch that every worker can read and write."
        ) from error
