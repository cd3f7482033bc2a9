"""The one reader and the one writer of CSV, JSON Lines and Parquet."""

from pagekin.io.tables.formats import opened, table_format
from pagekin.io.tables.in_memory import Table, as_frame
from pagekin.io.tables.read import read_batches, read_table
from pagekin.io.tables.write import for_csv, output_format, write_table

__all__ = [
    "Table",
    "as_frame",
    "for_csv",
    "opened",
    "output_format",
    "read_batches",
    "read_table",
    "table_format",
    "write_table",
]
