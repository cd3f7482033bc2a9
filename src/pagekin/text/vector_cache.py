"""Sentence vectors kept between runs, under a hash of the encoder and the text.

The cache only saves time, so one that cannot be read or written is passed over.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

MAX_VECTORS = 1_000_000  # about 1 GB at 384 dimensions; the oldest go first
_KEYS_AT_ONCE = 900  # under SQLite's oldest limit on parameters


def cached_vectors(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """The vectors that are stored under any of `keys`."""
    found: dict[bytes, bytes] = {}
    with suppress(sqlite3.Error, OSError, RuntimeError), _database() as database:
        for at in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[at : at + _KEYS_AT_ONCE]
            marks = ",".join("?" * len(some))
            found.update(database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks})", some))
    return found


def store_vectors(vectors: Mapping[bytes, bytes]) -> None:
    with suppress(sqlite3.Error, OSError, RuntimeError), _database() as database:
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
        database.execute(
            "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MAX_VECTORS]
        )


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. The folder is its owner's alone, as a vector says what a text is about."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pagekin")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "vectors.sqlite")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        yield database
