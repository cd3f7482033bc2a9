"""A block's lines. They stay bytes until a query streams through them, which saves a copy of them all."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl

from pagekin.logs.input.blocks import Text

_SAMPLE = 8  # lines; a judgement: not so many in a row are blank or comments
_SCHEMA = {"row": pl.UInt32, "text": pl.String}
_ZLIB_MAGIC = (b"x\x01", b"x^", b"x\xda")  # Polars would try to decompress text that starts so


class Lines:
    """The lines of some texts, as frames of `row` (counted through all of them) and `text`."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._names = [text.name for text in texts]
        self._data = [_utf8(text.data) for text in texts]
        self._counts = np.array([_line_count(data) for data in self._data])
        self._ends = self._counts.cumsum()

    def __len__(self) -> int:
        return int(self._ends[-1])

    def scan(self) -> pl.LazyFrame:
        return _scan(self._data)

    def sample(self) -> pl.DataFrame:
        """The last few lines of the text that has most."""
        most = self._counts.argmax()
        count = min(self._counts[most], _SAMPLE)
        last = self._data[most].removesuffix(b"\n").rsplit(b"\n", count)[-count:] if count else []
        rows = range(self._ends[most] - count, self._ends[most])
        return pl.DataFrame(
            [rows, [line.removesuffix(b"\r").decode() for line in last]], _SCHEMA, orient="col"
        )

    def without(self, rows: pl.Series) -> pl.DataFrame:
        """The other lines. Only the texts that hold any are read."""
        if len(rows) == len(self):
            return pl.DataFrame(schema=_SCHEMA)
        left = np.ones(len(self), bool)
        left[rows.to_numpy()] = False
        others = np.flatnonzero(left).astype(np.uint32)
        owners = np.searchsorted(self._ends, others, "right")
        wanted = np.bincount(owners, minlength=len(self._data)) > 0
        places = pl.Series(others - (self._counts * ~wanted).cumsum()[owners], dtype=pl.UInt32)
        found = _scan(list(compress(self._data, wanted))).filter(pl.col("row").is_in(places.implode()))
        return found.collect(engine="streaming").with_columns(row=others).rechunk()

    def by_file(self, some: pl.DataFrame) -> dict[str, list[str]]:
        """The text of `some` lines, under the names of their files."""
        files = defaultdict(list)
        owners = np.searchsorted(self._ends, some["row"].to_numpy(), "right")
        for owner, text in zip(owners.tolist(), some["text"].to_list(), strict=True):
            files[self._names[owner]].append(text)
        return files


def _scan(sources: list[bytes]) -> pl.LazyFrame:
    return pl.scan_lines(sources, name="text", row_index_name="row")  # type: ignore[arg-type]


def _utf8(data: bytes) -> bytes:
    data = data if data.isascii() else data.decode(errors="backslashreplace").encode()
    return b" " + data if data.startswith(_ZLIB_MAGIC) else data


def _line_count(data: bytes) -> int:
    """NumPy counts several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + bool(data)
