"""A table of any format, as batches of text columns."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from fsspec.utils import infer_compression
from w3lib.encoding import read_bom

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.io.tables.columns import Fields, Wanted, choices
from pagekin.io.tables.csv import csv_batches
from pagekin.io.tables.formats import opened, table_format
from pagekin.io.tables.in_memory import Table, as_frame
from pagekin.io.tables.json import json_batches

BATCH_ROWS = 20_000  # of a typed table: tens of megabytes where rows are documents


def read_table(
    source: PathLike | Table,
    fields: Fields,
    required: Sequence[str | tuple[str, ...]] = (),
    columns: Sequence[str] = (),
    lists: Sequence[str] = (),
) -> pl.DataFrame:
    """A whole table. See `read_batches`."""
    schema = {field: pl.List(pl.String) if field in lists else pl.String() for field in fields}
    return pl.concat([pl.DataFrame(schema=schema), *read_batches(source, fields, required, columns, lists)])


def read_batches(
    source: PathLike | Table,
    fields: Fields,
    required: Sequence[str | tuple[str, ...]] = (),
    columns: Sequence[str] = (),
    lists: Sequence[str] = (),
) -> Iterator[pl.DataFrame]:
    """A table's rows in order and in bounded batches, as one text column for each of `fields`.

    Cells are trimmed, and no-break spaces become plain.
    Empty cells, and fields that the table lacks, are null.

    Args:
        source: A table in memory, a file (compressed or not), an fsspec URL, or "-" for standard input.
        fields: Each field, with other names for its column. Case and punctuation do not matter.
        required: Fields that the table must have. Of a tuple, any one will do.
        columns: The user's choices, as "field=name".
        lists: Fields that hold lists of text.
    """
    frame = as_frame(source)
    if frame is None and not isinstance(source, str | os.PathLike):
        raise PagekinError(
            f"A table must be a file, or a Polars, pandas or Arrow table, not {type(source).__name__}."
        )
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The table"
    wanted = Wanted(name, fields, required, choices(columns), lists)
    cell = pl.col(pl.String)
    try:
        for batch in _file(wanted) if frame is None else _typed(frame.lazy(), wanted):
            batch = batch.with_columns(cell.str.strip_chars().str.replace_all("\xa0", " ", literal=True))
            if len(batch):
                yield batch.with_columns(pl.when(cell != "").then(cell))
    except pl.exceptions.PolarsError as error:
        raise PagekinError(f"Cannot read {name}: {str(error).splitlines()[0]}") from error


def _file(wanted: Wanted) -> Iterator[pl.DataFrame]:
    """Read a file as what it holds, since a name like "export.txt" says little."""
    with opened(wanted.name) as file:
        start = file.peek(4096)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise PagekinError(f'{wanted.name} is a workbook or an archive. Save it as "CSV UTF-8".')
        encoding, mark = read_bom(start)
        file.read(len(mark or b""))
        first = start.decode(encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")
        try:
            if start.startswith(b"PAR1"):
                local = Path(wanted.name).is_file() and not infer_compression(wanted.name)
                yield from _typed(pl.scan_parquet(wanted.name if local else file.read(), glob=False), wanted)
            elif re.match(r'\{|\[\s*[{\]"]', first) or table_format(wanted.name) == "jsonl":
                utf8 = (
                    file
                    if encoding in (None, "utf-8")
                    else io.BytesIO(file.read().decode(encoding or "").encode())
                )
                yield from json_batches(utf8, first.startswith("["), wanted)
            else:
                yield from csv_batches(io.TextIOWrapper(file, encoding or "utf-8", newline=""), wanted)
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 20].decode("utf-8", "replace")
            raise PagekinError(
                f'{wanted.name} is not UTF-8 text, near {near!r}. Save it as UTF-8 ("CSV UTF-8" in Excel).'
            ) from error


def _typed(table: pl.LazyFrame, wanted: Wanted) -> Iterator[pl.DataFrame]:
    found = wanted.find(table.collect_schema().names())
    for batch in table.select(sorted(set(found.values()))).collect_batches(chunk_size=BATCH_ROWS):
        yield wanted.select(batch, found)
