"""Tables that a caller already holds: Polars, pandas and Arrow."""

from typing import Any, Protocol

import polars as pl


class Table(Protocol):
    """A Polars or pandas frame, or an Arrow table: whatever has Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def as_frame(source: Any) -> pl.DataFrame | None:
    """`source` as a Polars frame, or None if it is not a table in memory."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source if isinstance(source, pl.DataFrame) else source.collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        # A named index, such as `url`, is a column to its user.
        named = [name for name in source.index.names if name is not None and name not in source.columns]
        table = source.reset_index(named) if named else source
        return pl.DataFrame({str(name): _from_pandas(cells) for name, cells in table.items()})
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        return pl.DataFrame(source)
    return None


def _from_pandas(cells: Any) -> pl.Series:
    try:
        return pl.Series(cells, nan_to_null=True)
    except (ImportError, TypeError, ValueError):  # pyarrow is not installed, or the column mixes types
        return pl.Series(cells.astype(object).where(cells.notna(), None).tolist(), strict=False)
