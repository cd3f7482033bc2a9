"""The faults that a team already knows of, so that a gate fails on new ones only."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from pagekin.advice import BROKEN
from pagekin.io.atomic import PathLike
from pagekin.io.tables import read_table
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified

_FIELDS: dict[str, list[str]] = {"id": [], "kind": [], "url": [], "source": [], "urls": []}


@dataclass(frozen=True)
class Baseline:
    """Faults are matched by their kind, URL and page to edit, however those are spelled, or else by id."""

    rows: pl.DataFrame  # `id`, `kind`, `url`, `source`, `urls`

    @classmethod
    def read(cls, source: PathLike | pl.DataFrame | None) -> Self:
        """From an earlier `check --out` file or advice.csv. None is the baseline that holds nothing."""
        # A file of JSON Lines is empty when there are no faults.
        is_empty = (
            isinstance(source, str | os.PathLike)
            and Path(source).is_file()
            and not Path(source).stat().st_size
        )
        table = pl.DataFrame(schema={"id": pl.String}) if source is None or is_empty else source
        return cls(read_table(table, _FIELDS, [("id", "source", "kind")], lists=["urls"]))

    def new(self, advice: pl.DataFrame) -> pl.DataFrame:
        """The rows of `advice` that the baseline does not hold."""
        return advice.filter(~among(advice, self.rows))


def among(advice: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    """Whether each row of `advice` is a fault that `known` holds too. Either may be of format 1."""
    by_id = advice["id"].is_in(known["id"].drop_nulls().implode())
    if known.is_empty() or by_id.all():
        return by_id
    ours, theirs = _faults(advice.filter(~by_id)), _faults(known)
    # A row without its page to edit stands for every link to its target, and one without a kind for any kind.
    matched = pl.concat(
        ours.join(theirs.filter(_given_only(on)), on=on, how="semi")
        for on in (["kind", "url", "source"], ["url", "source"], ["kind", "url"], ["url"])
    )
    # Visitors go on asking for a URL after its links are mended, which is no new fault.
    merged = ours.filter(pl.col("source").fill_null("") == "").join(theirs, on=["kind", "url"], how="semi")
    return by_id | advice["id"].is_in(pl.concat([matched, merged])["id"].implode())


def _given_only(names: list[str]) -> pl.Expr:
    return pl.all_horizontal(
        pl.col(name).is_not_null() == (name in names) for name in ("kind", "url", "source")
    )


def _faults(advice: pl.DataFrame) -> pl.DataFrame:
    """`id`, `kind`, and the keys of `url` and `source`.

    Format 1 had no `source`, and merged findings into one row whose `urls` holds all their pages.
    """
    is_dead = pl.col("kind").is_in(BROKEN)
    is_merged = pl.col("source").null_count() == pl.len()
    rows = advice.select(
        "id",
        kind=pl.when(is_dead).then(pl.lit("broken")).otherwise("kind"),
        url=pl.when(is_merged & (pl.col("urls").list.len() > 0))
        .then("urls")
        .otherwise(pl.concat_list("url")),
        source=pl.when(is_merged | (~is_dead).fill_null(False))
        .then(None)
        .otherwise(pl.col("source").fill_null("")),
    ).explode("url")
    rows = rows.with_columns(url=_key(rows["url"]), source=_key(rows["source"]))
    hosts = rows["source"].str.extract("^[^/]+", 0).drop_nulls().unique()
    return (
        rows.with_columns(pl.col("url", "source").str.strip_prefix(hosts.item())) if len(hosts) == 1 else rows
    )


def _key(urls: pl.Series) -> pl.Series:
    """A URL's key, with its query and fragment as they are."""
    path, rest = urls.str.extract("^[^?#]*", 0), urls.str.extract("(?s)[?#].*", 0).fill_null("")
    return path.zip_with(path == "", identified(path, UrlRules())["key"].fill_null(path)) + rest
