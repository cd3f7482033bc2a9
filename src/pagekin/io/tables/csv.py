"""CSV, as people and their programs save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

import polars as pl

from pagekin.errors import PagekinError
from pagekin.io.tables.columns import Wanted
from pagekin.io.tables.formats import BATCH_BYTES, FORMULA, MAX_ROW_BYTES, bounded_line, whole_lines

HEADER_LINES = 50  # titles and notes may stand above the header
MAX_REGULAR_COLUMNS = 200  # the pattern for a wider row takes longer to build than it saves


def csv_batches(text: IO[str], wanted: Wanted) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(MAX_ROW_BYTES)
    top = list(islice(iter(lambda: bounded_line(text, wanted.name), ""), HEADER_LINES))
    above, separator, header = _header(top, wanted)
    found = wanted.find(header)
    schema = pl.Schema({str(place): pl.String for place in range(len(header))})
    is_empty = pl.all_horizontal(pl.all().str.contains(r"^\s*(```\w*)?$").fill_null(True))
    is_header = pl.all_horizontal(
        pl.nth(n).fill_null("").str.strip_prefix("\ufeff") == h for n, h in enumerate(header)
    )
    places = {field: str(header.index(column)) for field, column in found.items()}
    for cells in _cells(text, "".join(top[above + 1 :]), separator, schema, wanted.name, above + 1):
        batch = wanted.select(cells.filter(~is_empty, ~is_header), places)
        yield batch.with_columns(pl.col(pl.String).str.replace(f"^'{FORMULA}", "$1"))


def _header(top: Sequence[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The line, separator and cells of the first row that names the most fields."""
    readings = [
        (number, separator, next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(top)
        for separator in ",;\t|"
        if line.strip(",;| \t\r\n")
    ]
    best = max(readings, key=lambda r: (len(wanted.matches(r[2])), -r[0], len(r[2])), default=None)
    return best or (0, ",", [""])


def _cells(
    text: IO[str], start: str, separator: str, schema: pl.Schema, name: str, above: int
) -> Iterator[pl.DataFrame]:
    """Polars, which is quicker but misreads stray quotes, reads for as long as the rows are regular."""
    between = re.escape(separator).replace("\\\t", "\t")
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{between}]*)'
    regular = rf"^(?:{cell}(?:{between}{cell}){{{len(schema) - 1}}}(?:\r?\n|$))*$"
    while chunk := start + whole_lines(text, name):
        start, is_open = "", chunk.count('"') % 2
        parts, size = [chunk], 0
        # A quoted cell may run over several lines.
        while is_open and size < BATCH_BYTES and (line := bounded_line(text, name)):
            parts.append(line)
            is_open, size = (is_open + line.count('"')) % 2, size + len(line)
        chunk = "".join(parts)
        if len(schema) > MAX_REGULAR_COLUMNS or not pl.Series([chunk]).str.contains(regular)[0]:
            lines = chain(io.StringIO(chunk, newline=""), iter(lambda: bounded_line(text, name), ""))
            yield from _irregular_cells(lines, separator, schema, name, above)
            return
        yield pl.read_csv(
            chunk.encode(), has_header=False, separator=separator, schema=schema, raise_if_empty=False
        )
        above += chunk.count("\n")


def _irregular_cells(
    lines: Iterable[str], separator: str, schema: pl.Schema, name: str, above: int
) -> Iterator[pl.DataFrame]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    batch: list[list[str]] = []
    size, done, width = 0, 0, len(schema)
    try:
        for row in reader:
            if "".join(row[width:]).strip():
                raise csv.Error(f"it has {len(row)} cells, but the header has {width}")
            batch.append(row[:width] + [""] * (width - len(row)))
            size, done = size + sum(map(len, row)) + 50 * width, reader.line_num
            if size > BATCH_BYTES:
                yield pl.DataFrame(batch, schema, orient="row")
                batch, size = [], 0
    except csv.Error as error:
        raise PagekinError(
            f"{name}, line {above + done + 1}: {error}. Put a cell that holds {separator!r} or a quote "
            "between double quotes, and double the quotes inside it."
        ) from error
    yield pl.DataFrame(batch, schema, orient="row")
