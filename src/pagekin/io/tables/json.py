"""JSON Lines and JSON arrays as tables."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import IO, Any

import polars as pl

from pagekin.errors import PagekinError
from pagekin.io.tables.columns import Wanted
from pagekin.io.tables.formats import whole_lines

KEY_BYTES = 1 << 18  # of JSON Lines, in which its keys are looked for


def json_batches(file: IO[bytes], is_array: bool, wanted: Wanted) -> Iterator[pl.DataFrame]:
    chunks: Iterable[bytes] = iter(lambda: whole_lines(file, wanted.name), b"")
    if is_array:
        chunks = ["\n".join(map(json.dumps, _parsed(file.read().decode(), wanted.name, 1))).encode()]
    found: dict[str, str] = {}
    line = 1
    for chunk in chunks:
        if not found:
            sample = chunk[: chunk.find(b"\n", KEY_BYTES) + 1 or None]
            if not (header := list(dict.fromkeys(chain.from_iterable(_records(sample, wanted.name, line))))):
                continue
            header = [key for key in header if key.encode(errors="ignore").decode() == key]  # not "\ud800"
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
