"""CSV and JSON Lines, as people and their programs save them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any, AnyStr

import polars as pl

from pagekin.errors import PagekinError
from pagekin.tables.columns import Wanted
from pagekin.tables.formats import FORMULA

BATCH_BYTES = 16 << 20
MAX_ROW_BYTES = 128 << 20  # several times the largest page
HEADER_LINES = 50  # titles and notes may stand above the header
MAX_REGULAR_COLUMNS = 200  # the pattern for a wider row takes longer to build than it saves
KEY_BYTES = 1 << 18  # of JSON Lines, in which its keys are looked for


def _line(file: IO[AnyStr], name: str) -> AnyStr:
    line = file.readline(MAX_ROW_BYTES)
    if len(line) >= MAX_ROW_BYTES:
        raise PagekinError(f"{name} has a line of over {MAX_ROW_BYTES >> 20} MB. Is it a table?")
    return line


def json_batches(file: IO[bytes], is_array: bool, wanted: Wanted) -> Iterator[pl.DataFrame]:
    chunks: Iterable[bytes] = iter(lambda: file.read(BATCH_BYTES) + _line(file, wanted.name), b"")
    if is_array:
        chunks = ["\n".join(map(json.dumps, _parsed(file.read().decode(), wanted.name, 1))).encode()]
    found: dict[str, str] = {}
    line = 1
    for chunk in chunks:
        if not found:
            sample = chunk[: chunk.find(b"\n", KEY_BYTES) + 1 or None]
            if not (header := list(dict.fromkeys(chain.from_iterable(_records(sample, wanted.name, line))))):
                continue
            # A key that the first records lack may still come later.
            found = {field: field for field in wanted.fields} | wanted.find(header)
        schema = {key: pl.List(pl.String) if f in wanted.lists else pl.String() for f, key in found.items()}
        try:
            batch = pl.read_ndjson(chunk, schema=schema)
        except pl.exceptions.PolarsError:
            batch = _from_records(_records(chunk, wanted.name, line), schema)
        yield wanted.select(batch, found)
        line += chunk.count(b"\n")


def _parsed(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise PagekinError(
            f"{name}, line {line + getattr(error, 'lineno', 1) - 1} is not JSON "
            f"({getattr(error, 'msg', 'too large or too deep')}). Write one whole object on each line."
        ) from error


def _records(chunk: bytes, name: str, first_line: int) -> Iterator[dict[str, Any]]:
    """JSON Lines read slowly, to say which line is wrong."""
    for number, line in enumerate(chunk.decode().split("\n"), first_line):
        if line := line.strip("\ufeff \t\r"):
            if not isinstance(record := _parsed(line, name, number), dict):
                raise PagekinError(f'{name}, line {number} is not an object such as {{"url": "/page"}}.')
            yield record


def _from_records(records: Iterable[dict[str, Any]], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """For JSON that Polars refuses: half an emoji, or one value in place of a list."""

    def cell(value: Any, is_list: bool) -> Any:
        if value is None:
            return None
        if is_list:
            return [cell(one, False) for one in (value if isinstance(value, list) else [value])]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return text.encode(errors="replace").decode()

    rows = [[cell(record.get(key), kind.is_nested()) for key, kind in schema.items()] for record in records]
    return pl.DataFrame(rows, schema=schema, orient="row")


def csv_batches(text: IO[str], wanted: Wanted) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(MAX_ROW_BYTES)
    top = list(islice(iter(lambda: _line(text, wanted.name), ""), HEADER_LINES))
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
    while chunk := start + text.read(BATCH_BYTES) + _line(text, name):
        start, is_open = "", chunk.count('"') % 2
        parts, size = [chunk], 0
        while is_open and size < BATCH_BYTES and (line := _line(text, name)):  # a cell of several lines
            parts.append(line)
            is_open, size = (is_open + line.count('"')) % 2, size + len(line)
        chunk = "".join(parts)
        if len(schema) > MAX_REGULAR_COLUMNS or not pl.Series([chunk]).str.contains(regular)[0]:
            lines = chain(io.StringIO(chunk, newline=""), iter(lambda: _line(text, name), ""))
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
