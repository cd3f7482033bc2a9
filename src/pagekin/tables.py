"""The one reader and the one writer of CSV, JSON Lines and Parquet."""

import csv
import io
import json
import lzma
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import polars as pl
from fsspec.core import url_to_fs
from fsspec.utils import infer_compression
from w3lib.encoding import read_bom
from zstandard import ZstdError

from pagekin.errors import PagekinError
from pagekin.files import PathLike, replacing, writing_to

FORMATS = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
FORMATS |= {".parquet": "parquet", ".pq": "parquet"}
# What a cut-off or damaged file raises, whatever its compression.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError)
BATCH_BYTES = 16 << 20
BATCH_ROWS = 20_000
MAX_ROW_BYTES = 128 << 20  # several times the largest page
HEADER_LINES = 50  # titles and notes may stand above the header
LIST_SEPARATOR = " | "
# A spreadsheet runs a cell that starts like this. Earlier quotes count, so that the escape can be undone.
_FORMULA = r"('*[=+\-@\t\r])"

Fields = Mapping[str, Sequence[str]]


def table_format(path: PathLike) -> str | None:
    """The format that a file's name stands for: "csv", "jsonl", "parquet" or None."""
    name = Path(os.fspath(path).lower())
    return FORMATS.get((name.with_suffix("") if infer_compression(name.name) else name).suffix)


def read_table(
    source: PathLike | pl.DataFrame,
    fields: Fields,
    required: Sequence[str | tuple[str, ...]] = (),
    columns: Sequence[str] = (),
    lists: Sequence[str] = (),
) -> pl.DataFrame:
    """A whole table. See `read_batches`."""
    schema = {field: pl.List(pl.String) if field in lists else pl.String() for field in fields}
    return pl.concat([pl.DataFrame(schema=schema), *read_batches(source, fields, required, columns, lists)])


def read_batches(
    source: PathLike | pl.DataFrame,
    fields: Fields,
    required: Sequence[str | tuple[str, ...]] = (),
    columns: Sequence[str] = (),
    lists: Sequence[str] = (),
) -> Iterator[pl.DataFrame]:
    """A table's rows in order and in bounded batches, as one text column for each of `fields`.

    Cells are trimmed. Empty cells, and fields that the table lacks, are null.

    Args:
        source: A frame, a file (compressed or not), an fsspec URL, or "-" for standard input.
        fields: Each field, with other names for its column. Case and punctuation do not matter.
        required: Fields that the table must have. Of a tuple, any one will do.
        columns: The user's choices, as "field=name".
        lists: Fields that hold lists of text.
    """
    name = "The table" if isinstance(source, pl.DataFrame) else os.fspath(source)
    wanted = _Wanted(name, fields, required, _choices(columns), lists)
    for batch in _typed(source.lazy(), wanted) if isinstance(source, pl.DataFrame) else _file(wanted):
        trimmed = pl.col(pl.String).str.strip_chars()
        yield batch.with_columns(pl.when(trimmed != "").then(trimmed))


@dataclass(frozen=True)
class _Wanted:
    """The columns asked of the table called `name`."""

    name: str
    fields: Fields
    required: Sequence[str | tuple[str, ...]]
    choices: Mapping[str, str]
    lists: Sequence[str]

    def matches(self, header: Sequence[str]) -> dict[str, str]:
        """The column for each field that has one."""
        plain = {_plain(column): column for column in reversed(header)}
        found = {}
        for field, aliases in self.fields.items():
            names = [self.choices[field]] if field in self.choices else [field, *aliases]
            if hits := [plain[name] for name in map(_plain, names) if name in plain]:
                found[field] = hits[0]
        return found

    def find(self, header: Sequence[str]) -> dict[str, str]:
        """`matches`, or an error that names the column that is missing."""
        found = self.matches(header)
        for need in (*(field for field in self.choices if field in self.fields), *self.required):
            options = (need,) if isinstance(need, str) else need
            if not found.keys() & options:
                missing = " or ".join(repr(self.choices.get(field, field)) for field in options)
                present = ", ".join(repr(column[:40]) for column in header[:20]) or "none"
                raise PagekinError(
                    f"{self.name} has no {missing} column. Its columns are: {present}. "
                    f"Put the columns' names in the first row, or choose one with --column {options[0]}=NAME."
                )
        return found

    def select(self, frame: pl.DataFrame, found: Mapping[str, str]) -> pl.DataFrame:
        def column(field: str) -> pl.Expr:
            cells = pl.col(found[field]) if field in found else pl.repeat(None, len(frame), dtype=pl.String)
            is_list = field in found and frame.schema[found[field]].is_nested()
            if field not in self.lists:
                return _flat(cells, frame.schema[found[field]]) if is_list else cells.cast(pl.String)
            return (cells if is_list else cells.cast(pl.String).str.split(LIST_SEPARATOR)).cast(
                pl.List(pl.String)
            )

        return frame.select(column(field).alias(field) for field in self.fields)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _choices(columns: Sequence[str]) -> dict[str, str]:
    for choice in columns:
        if not re.fullmatch(r".+=.+", choice):
            raise PagekinError(f"--column is {choice!r}, but must be FIELD=NAME, as in url=page_path.")
    return {field.strip().lower(): name for field, name in (choice.split("=", 1) for choice in columns)}


@contextmanager
def opened(path: PathLike) -> Iterator[io.BufferedReader]:
    """A file, fsspec URL or standard input ("-"), decompressed as its suffix says."""
    name = os.fspath(path)
    try:
        if name == "-":
            yield io.BufferedReader(sys.stdin.buffer)  # type: ignore[type-var]
            return
        system, inner = url_to_fs(name)
        with system.open(inner, "rb", compression=infer_compression(name)) as file:
            yield io.BufferedReader(file, 1 << 16)
    except FileNotFoundError as error:
        raise PagekinError(f"{name} does not exist. Check the path.") from error
    except (*DAMAGE, ImportError) as error:
        raise PagekinError(f"Cannot read {name}: {error}. Check that it is whole and readable.") from error


def _file(wanted: _Wanted) -> Iterator[pl.DataFrame]:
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
                yield from _json(io.TextIOWrapper(file, encoding or "utf-8"), first.startswith("["), wanted)
            else:
                yield from _csv(io.TextIOWrapper(file, encoding or "utf-8", newline=""), wanted)
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 20].decode("utf-8", "replace")
            raise PagekinError(
                f'{wanted.name} is not UTF-8 text, near {near!r}. Save it as UTF-8 ("CSV UTF-8" in Excel).'
            ) from error
        except pl.exceptions.PolarsError as error:
            raise PagekinError(f"Cannot read {wanted.name}: {str(error).splitlines()[0]}") from error


def _typed(table: pl.LazyFrame, wanted: _Wanted) -> Iterator[pl.DataFrame]:
    found = wanted.find(table.collect_schema().names())
    for batch in table.select(sorted(set(found.values()))).collect_batches(chunk_size=BATCH_ROWS):
        yield wanted.select(batch, found)


def _line(text: IO[str], name: str) -> str:
    line = text.readline(MAX_ROW_BYTES)
    if len(line) >= MAX_ROW_BYTES:
        raise PagekinError(f"{name} has a line of over {MAX_ROW_BYTES >> 20} MB. Is it a table?")
    return line


def _json(text: IO[str], is_array: bool, wanted: _Wanted) -> Iterator[pl.DataFrame]:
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


def _csv(text: IO[str], wanted: _Wanted) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(MAX_ROW_BYTES)
    lines = iter(lambda: _line(text, wanted.name), "")
    top = list(islice(lines, HEADER_LINES))
    above, separator, header = _header(top, wanted)
    found = wanted.find(header)
    places = {column: header.index(column) for column in found.values()}
    unescaped = pl.all().str.replace(f"^'{_FORMULA}", "$1")
    for rows in _rows(chain(top[above + 1 :], lines), separator, header, wanted.name, above + 1):
        cells = {column: [row[place] for row in rows] for column, place in places.items()}
        yield wanted.select(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).select(unescaped), found)


def _header(top: Sequence[str], wanted: _Wanted) -> tuple[int, str, list[str]]:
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


def output_format(path: PathLike) -> str:
    """The format that `write_table` would use. Call it before long work, to refuse a bad name early."""
    if kind := table_format(path):
        return kind
    raise PagekinError(f"Cannot tell which format {path} should have. End it in .csv, .jsonl or .parquet.")


def write_table(table: pl.DataFrame | pl.LazyFrame | Iterable[pl.DataFrame], path: PathLike) -> None:
    """Write a table, whole or not at all, in the format and compression that its suffix names.

    Batches must share a schema. In CSV, lists are joined and text cannot run as a formula.
    """
    kind, name = output_format(path), os.fspath(path)
    with _draft(name) as draft:
        if kind == "parquet":
            _write_parquet(table, draft)
            return
        if isinstance(table, pl.LazyFrame):
            table = chain([pl.DataFrame(schema=table.collect_schema())], table.collect_batches())
        system, inner = url_to_fs(str(draft))
        with system.open(inner, "wb", compression=infer_compression(name)) as file:
            for number, batch in enumerate([table] if isinstance(table, pl.DataFrame) else table):
                if kind == "jsonl":
                    batch.with_columns(_iso_times(batch)).write_ndjson(file)
                else:
                    # Excel reads UTF-8 only after a byte-order mark.
                    separator = "\t" if ".tsv" in Path(name.lower()).suffixes else ","
                    first = number == 0
                    for_csv(batch).write_csv(
                        file, include_header=first, include_bom=first, separator=separator
                    )


def for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with lists joined, times in ISO 8601, and a quote before text that looks like a formula."""
    nested = (
        _flat(pl.col(name), kind).alias(name) for name, kind in frame.schema.items() if kind.is_nested()
    )
    flat = frame.with_columns(*nested, pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    return flat.with_columns(pl.col(pl.String).str.replace(f"^{_FORMULA}", "'$1"), *_iso_times(frame))


def _flat(cells: pl.Expr, kind: Any) -> pl.Expr:
    if isinstance(kind, pl.List):
        return cells.list.eval(_flat(pl.element(), kind.inner)).list.join(LIST_SEPARATOR)
    if isinstance(kind, pl.Struct):
        parts = (_flat(cells.struct.field(field.name), field.dtype) for field in kind.fields)
        return pl.concat_str(parts, separator=": ", ignore_nulls=True)
    return cells.cast(pl.String)


def _iso_times(frame: pl.DataFrame) -> list[pl.Expr]:
    times = [name for name, kind in frame.schema.items() if isinstance(kind, pl.Datetime)]
    return [pl.col(name).dt.convert_time_zone("UTC").dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ") for name in times]


@contextmanager
def _draft(name: str) -> Iterator[Path]:
    """A local file that becomes `name`, which may be on object storage."""
    if "://" not in name:
        with replacing(name) as draft:
            yield draft
        return
    with writing_to(name), tempfile.TemporaryDirectory(prefix="pagekin-") as folder:
        yield Path(folder, "table")
        system, inner = url_to_fs(name)
        with suppress(FileExistsError):
            system.makedirs(inner.rpartition("/")[0], exist_ok=True)
        system.put_file(str(Path(folder, "table")), inner)


def _write_parquet(table: pl.DataFrame | pl.LazyFrame | Iterable[pl.DataFrame], draft: Path) -> None:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        table.lazy().sink_parquet(draft)
        return
    # Polars cannot append to a Parquet file, so the batches wait on disk.
    with tempfile.TemporaryDirectory(prefix=".pagekin-", dir=draft.parent) as folder:
        parts = []
        for number, batch in enumerate(table):
            parts.append(Path(folder, str(number)))
            batch.write_ipc(parts[-1], compression="lz4")
        (pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame()).sink_parquet(draft)
