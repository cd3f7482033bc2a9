"""Rows wait here between passes, by visitor: in memory while they are few, and then on disk.

They are numbers only. On one machine they go to a file that has no name, which the system removes
however the process ends. A cluster's workers write to a shared scratch folder if there is one.
"""

import contextlib
import io
import secrets
import tempfile
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from fsspec.core import url_to_fs
from numpy.typing import NDArray

from pagekin._utils.parallel import CORES, Workers
from pagekin.errors import PagekinError

SLOT_BITS = 10  # rows are kept in order of this many bits of the visitor's hash
BUCKET_ROWS = max(800_000 // max(CORES, 2), 100_000)
HELD_BYTES = 200 << 20

Rows = NDArray[Any]  # a structured array


@dataclass(frozen=True)
class Stored:
    """Rows in a file: a `url` that any worker can open, or None for the shelf's own."""

    url: str | None
    start: int
    count: int
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: slice) -> "Stored":
        start = self.start + rows.start * self.dtype.itemsize
        return Stored(self.url, start, rows.stop - rows.start, self.dtype)


Part = Rows | Stored


@dataclass(frozen=True)
class Batch:
    """Rows in order of slot, with the position at which each slot starts."""

    rows: Part
    starts: NDArray[np.int32]


def batch(rows: Rows, folder: str | None) -> Batch:
    slots = (rows["visitor"] >> np.uint64(64 - SLOT_BITS)).astype(np.uint16)
    counts = np.bincount(slots, minlength=1 << SLOT_BITS)
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    return Batch(stash(rows.take(np.argsort(slots, kind="stable")), folder), starts)


def stash(rows: Rows, folder: str | None) -> Part:
    """On a worker: put rows in the shared folder, if there is one, rather than send them back."""
    if folder is None or not len(rows):
        return rows
    # A task that is run again after its worker died writes a file of its own.
    url = f"{folder}/{secrets.token_hex(8)}"
    with _using(folder):
        system, path = url_to_fs(url)
        system.pipe_file(path, rows.tobytes())
    return Stored(url, 0, len(rows), rows.dtype)


def load(parts: Sequence[Part], without: Container[str] = ()) -> pl.DataFrame:
    arrays = [_fetched(part) if isinstance(part, Stored) else part for part in parts]
    names = [name for name in arrays[0].dtype.names or () if name not in without]
    return pl.DataFrame({name: np.concatenate([array[name] for array in arrays]) for name in names})


def _fetched(part: Stored) -> Rows:
    assert part.url
    with _using(part.url.rpartition("/")[0]):
        system, path = url_to_fs(part.url)
        data = system.cat_file(path, part.start, part.start + part.count * part.dtype.itemsize)
    return np.frombuffer(data, part.dtype)


class Shelf:
    """The calling process's store of parts. `folder` is where workers should stash theirs."""

    def __init__(self, folder: str | None, spill_in: str | None) -> None:
        self.folder = folder
        self._spill_in = spill_in
        self._file: io.BufferedRandom | None = None
        self._held = 0

    def keep(self, part: Part) -> Part:
        if isinstance(part, Stored) or not len(part):
            return part
        if self._held + part.nbytes <= HELD_BYTES:
            self._held += part.nbytes
            return part
        with _using(self._spill_in or tempfile.gettempdir()):
            self._file = self._file or tempfile.TemporaryFile(dir=self._spill_in)  # noqa: SIM115
            start = self._file.seek(0, 2)
            self._file.write(part.view(np.uint8).data)
            self._file.flush()
        return Stored(None, start, len(part), part.dtype)

    def take(self, *parts: Part) -> list[Part]:
        """Parts in a form that can be sent to a worker: those in the shelf's own file are read."""
        own = [part for part in parts if isinstance(part, Stored) and part.url is None]
        ready = [part for part in parts if not (isinstance(part, Stored) and part.url is None)]
        if self._file is None or not own:
            return ready
        rows, start = np.empty(sum(map(len, own)), own[0].dtype), 0
        for part in own:
            self._file.seek(part.start)
            self._file.readinto(rows[start : (start := start + len(part))].view(np.uint8).data)
        return [rows, *ready]

    def buckets(self, batches: Sequence[Batch]) -> list[list[Part]]:
        """The rows again, in groups of a workable size that each hold all of a visitor's."""
        starts = np.stack([one.starts for one in batches]).sum(axis=0, dtype=np.int64)
        total = int(starts[-1])
        count = max(-(-total // BUCKET_ROWS), min(CORES, total // (BUCKET_ROWS // 10)), 1)
        cuts = sorted({0, *np.searchsorted(starts, np.arange(1, count) * total / count), len(starts) - 1})
        groups = (
            [
                one.rows[int(one.starts[a]) : int(one.starts[b])]
                for one in batches
                if one.starts[a] < one.starts[b]
            ]
            for a, b in pairwise(cuts)
        )
        return [group for group in groups if group]

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # a full disk has been reported already
                self._file.close()


@contextlib.contextmanager
def shelving(workers: Workers) -> Iterator[Shelf]:
    """A shelf for one run. What was written is removed at the end."""
    scratch, folder = workers.scratch, None
    if scratch:
        with _using(scratch):
            system, path = url_to_fs(scratch)
            if workers.client is not None or "://" in scratch:
                path = f"{path.rstrip('/')}/pagekin-{secrets.token_hex(8)}"
                folder = system.unstrip_protocol(path)
            system.makedirs(path, exist_ok=True)
    shelf = Shelf(folder, str(Path(path)) if scratch and not folder else None)
    try:
        yield shelf
    finally:
        shelf.close()
        if folder:
            with contextlib.suppress(FileNotFoundError), _using(folder):
                system.invalidate_cache()
                if system.exists(path):
                    system.rm(path, recursive=True)


@contextlib.contextmanager
def _using(folder: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ImportError, ValueError) as error:
        raise PagekinError(
            f"Cannot use {folder} as scratch space: {error}. Free some space, or choose a place "
            "with --scratch that every worker can read and write."
        ) from error
