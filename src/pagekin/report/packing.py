"""Tables as compact JSON, cut to a number of bytes. `rowsOf` in scripts/data.js reads them."""

from typing import Any

import polars as pl

SIGNIFICANT_FIGURES = 5  # enough to place a dot on the map of a million pages


def fitted(table: pl.DataFrame, room: int) -> pl.DataFrame:
    """As many of the first rows as take `room` bytes once `packed`."""
    table = table.head(room // (len("0,") * table.width))
    return table.filter(_row_sizes(table).cum_sum() <= room)


def size(table: pl.DataFrame) -> int:
    """The bytes that a table takes once `packed`, but for its column names."""
    return int(_row_sizes(table).sum())


def packed(table: pl.DataFrame) -> dict[str, Any]:
    """Each column as a list or, where its text repeats, as its distinct `values` and each row's `codes`."""
    return {column.name: _packed(column) for column in _rounded(table)}


def _packed(column: pl.Series) -> list[Any] | dict[str, list[Any]]:
    if not _repeats(column):
        return column.to_list()
    values = column.unique(maintain_order=True)
    codes = column.replace_strict(values, pl.int_range(len(values), eager=True))
    return {"values": values.to_list(), "codes": codes.to_list()}


def _repeats(column: pl.Series) -> bool:
    return column.dtype == pl.String and 0 < 2 * column.n_unique() <= len(column)


def _row_sizes(table: pl.DataFrame) -> pl.Series:
    def cell_sizes(column: pl.Series) -> pl.Series:
        cells = column.to_frame("a").to_struct().struct.json_encode()
        sizes = cells.str.len_bytes().cast(pl.Int64) - len('{"a":}') + len(",")
        if _repeats(column):
            sizes = sizes * column.is_first_distinct() + len(f"{column.n_unique()},")
        return sizes.alias(column.name)

    return pl.DataFrame([cell_sizes(column) for column in _rounded(table)]).sum_horizontal()


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    floats = pl.col(pl.Float32, pl.Float64).cast(pl.Float64)
    return table.with_columns(floats.fill_nan(None).round_sig_figs(SIGNIFICANT_FIGURES))
