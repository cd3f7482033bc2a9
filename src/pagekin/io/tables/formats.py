"""What reading and writing agree on: suffixes, compression, and how CSV holds lists and formulas."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr

import polars as pl
from fsspec.core import url_to_fs
from fsspec.utils import infer_compression
from polars.datatypes import DataTypeClass

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.io.compression import CODECS, DAMAGE, decompressed

FORMATS = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
FORMATS |= {".parquet": "parquet", ".pq": "parquet"}
LIST_SEPARATOR = " | "
# A spreadsheet runs a cell that starts like this. Earlier quotes count, so that the escape can be undone.
FORMULA = r"('*[=+\-@\t\r])"
BATCH_BYTES = 16 << 20  # large enough that Polars' cost for each call does not show
MAX_ROW_BYTES = 128 << 20  # several times the largest page


def table_format(path: PathLike) -> str | None:
    """The format that a file's name stands for: "csv", "jsonl", "parquet" or None."""
    name = Path(os.fspath(path).lower())
    return FORMATS.get((name.with_suffix("") if infer_compression(name.name) else name).suffix)


@contextmanager
def opened(path: PathLike) -> Iterator[io.BufferedReader]:
    """A file, fsspec URL or standard input ("-"), decompressed."""
    name = os.fspath(path)
    try:
        if name == "-":
            yield decompressed(io.BufferedReader(sys.stdin.buffer))  # type: ignore[arg-type]
            return
        system, inner = url_to_fs(name)
        codec = infer_compression(name)  # such as zip, for which only the suffix can say what is meant
        with system.open(inner, "rb", compression=None if codec in CODECS else codec) as file:
            yield decompressed(io.BufferedReader(file, 1 << 16))
    except FileNotFoundError as error:
        raise PagekinError(f"{name} does not exist. Check the path.") from error
    except (*DAMAGE, ImportError) as error:
        raise PagekinError(f"Cannot read {name}: {error}. Check that it is whole and readable.") from error


def flat(cells: pl.Expr, kind: pl.DataType | DataTypeClass) -> pl.Expr:
    if isinstance(kind, pl.List):
        return cells.list.eval(flat(pl.element(), kind.inner)).list.join(LIST_SEPARATOR)
    if isinstance(kind, pl.Struct):
        parts = (flat(cells.struct.field(field.name), field.dtype) for field in kind.fields)
        return pl.concat_str(parts, separator=": ", ignore_nulls=True)
    return cells.cast(pl.String)


def bounded_line(file: IO[AnyStr], name: str, begun: int = 0) -> AnyStr:
    """The rest of a line, of which `begun` bytes have been read already."""
    line = file.readline(MAX_ROW_BYTES - begun)
    if begun + len(line) >= MAX_ROW_BYTES:
        raise PagekinError(f"{name} has a line of over {MAX_ROW_BYTES >> 20} MB. Is it a table?")
    return line


def whole_lines(file: IO[AnyStr], name: str) -> AnyStr:
    """About `BATCH_BYTES` more of a file, up to the end of a line."""
    start = file.read(BATCH_BYTES)
    ended = start.rfind(b"\n" if isinstance(start, bytes) else "\n") + 1
    return start + bounded_line(file, name, len(start) - ended)
