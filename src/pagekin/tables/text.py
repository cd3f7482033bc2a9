"""CSV and JSON Lines, as people and their programs save them."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

import polars as pl

from pagekin.errors import PagekinError
from pagekin.tables.columns import Wanted
from pagekin.tables.formats import FORMULA

BATCH_BYTES = 16 << 20
MAX_ROW_BYTES = 128 << 20  # several times the largest page
HEADER_LINES = 50  # titles and notes may stand above the header


def _line(text: IO[str], name: str) -> str:
    line = text.readline(MAX_ROW_BYTES)
    if len(line) >= MAX_ROW_BYTES:
        raise PagekinError(f"{name} has a line of over {MAX_ROW_BYTES >> 20} MB. Is it a table?")
    return line


def json_batches(text: IO[str], is_array: bool, wanted: Wanted) -> Iterator[pl.DataFrame]:
    chunks: Iterable[str] = iter(lambda: text.read(BATCH_BYTES) + _line(text, wanted.name), "")
    if is_array:
        chunks = ["\n".join(map(json.dumps, _parsed(text.read(), wanted.name, 1)))]
    found: dict[str, str] = {}
    line = 1
    for chunk in chunks:
        if not found:
            sample = chunk[: chunk.find("\n", 1 << 18) + 1 or None]
            if not (header := list(dict.fromkeys(chain.from_iterable(_records(sample, wanted.name, line))))):
                continue
            # A key that the first records lack may still come later.
            found = {field: field for field in wanted.fields} | wanted.find(header)
        schema = {key: pl.List(pl.String) if f in wanted.lists else pl.String() for f, key in found.items()}
        data = chunk.encode()
        try:
            batch = pl.read_ndjson(data, schema=schema)
        except pl.exceptions.PolarsError:
            batch = _from_records(_records(chunk, wanted.name, line), schema)
        yield wanted.select(batch, found)
        line += data.count(b"\n")


def _parsed(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (json.JSONDecodeError, RecursionError) as error:
        raise PagekinError(
            f"{name}, line {line + getattr(error, 'lineno', 1) - 1} is not JSON "
            f"({getattr(error, 'msg', 'nested too deeply')}). Write one whole object on each line."
        ) from error


def _records(chunk: str, name: str, first_line: int) -> Iterator[dict[str, Any]]:
    """JSON Lines read slowly, to say which line is wrong."""
    for number, line in enumerate(chunk.split("\n"), first_line):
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
        return str(value).encode(errors="replace").decode()

    rows = [[cell(record.get(key), kind.is_nested()) for key, kind in schema.items()] for record in records]
    return pl.DataFrame(rows, schema=schema, orient="row")


def csv_batches(text: IO[str], wanted: Wanted) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(MAX_ROW_BYTES)
    lines = iter(lambda: _line(text, wanted.name), "")
    top = list(islice(lines, HEADER_LINES))
    above, separator, header = _header(top, wanted)
    found = wanted.find(header)
    places = {column: header.index(column) for column in found.values()}
    unescaped = pl.all().str.replace(f"^'{FORMULA}", "$1")
    for rows in _rows(chain(top[above + 1 :], lines), separator, header, wanted.name, above + 1):
        cells = {column: [row[place] for row in rows] for column, place in places.items()}
        yield wanted.select(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).select(unescaped), found)


def _header(top: Sequence[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The line, separator and cells of the first row that names the most fields."""
    readings = [
        (number, separator, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(top)
        for separator in ",;\t|"
        if line.strip(",;| \t\r\n")
    ]
    best = max(readings, key=lambda r: (len(wanted.matches(r[2])), -r[0], len(r[2])), default=None)
    return best or (0, ",", [])


def _rows(
    lines: Iterable[str], separator: str, header: list[str], name: str, above: int
) -> Iterator[list[list[str]]]:
    """Batches of rows as wide as the header, without empty rows and repeats of the header."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    batch: list[list[str]] = []
    size, done, width = 0, 0, len(header)
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(f"it has {len(row)} cells, but the header has {width}")
                row += [""] * (width - len(row))
            if (cells := "".join(row)) and not cells.isspace() and row != header:
                batch.append(row)
                size += len(cells) + 50 * width
                if size > BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
            done = reader.line_num
    except csv.Error as error:
        raise PagekinError(
            f"{name}, line {above + done + 1}: {error}. Put a cell that holds {separator!r} or a quote "
            "between double quotes, and double the quotes inside it."
        ) from error
    if batch:
        yield batch
