"""A table in the format that its name asks for, written whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import polars as pl
from fsspec.core import url_to_fs
from fsspec.utils import infer_compression

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike, replacing, writing_to
from pagekin.io.tables.formats import FORMULA, flat, table_format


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
    nested = (flat(pl.col(name), kind).alias(name) for name, kind in frame.schema.items() if kind.is_nested())
    plain = frame.with_columns(*nested, pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    return plain.with_columns(pl.col(pl.String).str.replace(f"^{FORMULA}", "'$1"), *_iso_times(frame))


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
        _sink_parquet(table.lazy(), draft)
        return
    # Polars cannot append to a Parquet file, so the batches wait on disk.
    with tempfile.TemporaryDirectory(prefix=".pagekin-", dir=draft.parent) as folder:
        parts = []
        for number, batch in enumerate(table):
            parts.append(Path(folder, str(number)))
            batch.write_ipc(parts[-1], compression="lz4")
        _sink_parquet(pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame(), draft)


def _sink_parquet(table: pl.LazyFrame, draft: Path) -> None:
    try:
        table.sink_parquet(draft)
    except pl.exceptions.ComputeError as error:  # how Polars' Parquet writer reports a full disk
        raise OSError(str(error).rpartition("IO error: ")[2]) from error
