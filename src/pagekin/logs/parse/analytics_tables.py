"""Tables of page views, from an analytics tool, a warehouse or `pagekin sessions`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from pagekin.errors import PagekinError
from pagekin.io.tables import read_batches
from pagekin.logs.field_names import FIELDS, HEADER_PREFIXES, HEADERS, REQUIRED
from pagekin.logs.input.blocks import Span
from pagekin.logs.parse.detect import Parsed
from pagekin.logs.parse.records import complete, time_text, with_headers
from pagekin.logs.parse.times import NUMERIC_DAY

_ALIASES = FIELDS | {
    field: [prefix + name for name in FIELDS[field] for prefix in ("", *HEADER_PREFIXES)] for field in HEADERS
}
_ROWS = 100_000  # about as many as a block of log lines
_ROUNDED = r"^[0-9][.,][0-9]{1,6}E\+[0-9]+$"


@dataclass(frozen=True)
class TableRows:
    """Part of a table, with a text column for each field."""

    name: str
    fields: pl.DataFrame
    day_first: bool | None


def table_blocks(table: Span, columns: Sequence[str], time_format: str | None) -> Iterator[TableRows]:
    def batches() -> Iterator[pl.DataFrame]:
        return read_batches(table.url if table.frame is None else table.frame, _ALIASES, REQUIRED, columns)

    day_first, held = None, []
    for batch in batches():
        if (rounded := batch["time"].str.contains(_ROUNDED)).any():
            raise PagekinError(
                f"In {table.name}, a spreadsheet has rounded the time {batch['time'].filter(rounded)[0]}, "
                "and its digits are lost. Export it again, and give that file unchanged."
            )
        if day_first is None and not time_format and time_text(batch).str.contains(NUMERIC_DAY).any():
            day_first = _day_first(table.name, batches())
        held.append(batch)
        if sum(map(len, held)) >= _ROWS:
            yield TableRows(table.name, pl.concat(held), day_first)
            held = []
    if held:
        yield TableRows(table.name, pl.concat(held), day_first)


def _day_first(name: str, batches: Iterator[pl.DataFrame]) -> bool:
    """Whether 04/03/2025 is in March, going by a date in the same table that can be read only one way."""
    example, matters = "", False
    for batch in batches:
        times = time_text(batch)
        days = times.str.extract_groups(NUMERIC_DAY).struct.unnest().drop_nulls()
        for first, mark, second in days.unique(maintain_order=True).rows():
            if mark == "." or max(int(first), int(second)) > 12:
                return int(second) <= 12
            matters |= int(first) != int(second)
        example = example or next(iter(times.filter(times.str.contains(NUMERIC_DAY))), "")
    if matters:
        raise PagekinError(
            f"In {name}, the date in {example!r} is ambiguous: the day or the month may come first. "
            "Save dates as YYYY-MM-DD, or give their pattern, as in --log-format '%{%d/%m/%Y %H:%M:%S}t'."
        )
    return True


def parse_rows(rows: TableRows, time_format: str | None, seed: int) -> Parsed:
    fields = rows.fields.with_columns(line=rows.fields.hash_rows(seed))
    fields = fields.select(column for column in fields if column.null_count() < len(fields))
    requests = complete(with_headers(fields), time_format, rows.day_first)
    lost = len(fields) - len(requests)
    shown = fields.join(requests, on="line", how="anti", maintain_order="left") if lost else fields
    example = ", ".join(f"{name}={value}" for name, value in shown.drop("line").row(0, named=True).items())
    return Parsed(
        [requests] if len(requests) else [],
        Counter(unreadable=lost),
        Counter(table=len(requests)),
        Counter({rows.name: lost}),
        (rows.name, example),
        len(fields),
    )
