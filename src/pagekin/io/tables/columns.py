"""Which of a table's columns holds each field that is asked for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pagekin.errors import PagekinError
from pagekin.io.tables.formats import LIST_SEPARATOR, flat

Fields = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Wanted:
    """The columns asked of the table called `name`."""

    name: str
    fields: Fields
    required: Sequence[str | tuple[str, ...]]
    choices: Mapping[str, str]
    lists: Sequence[str]

    def matches(self, header: Sequence[str]) -> dict[str, str]:
        """The column for each field that has one."""
        plain = {plain_name(column): column for column in reversed(header)}
        found = {}
        for field, aliases in self.fields.items():
            names = [self.choices[field]] if field in self.choices else [field, *aliases]
            if hits := [plain[name] for name in map(plain_name, names) if name in plain]:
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
                return flat(cells, frame.schema[found[field]]) if is_list else cells.cast(pl.String)
            return (cells if is_list else cells.cast(pl.String).str.split(LIST_SEPARATOR)).cast(
                pl.List(pl.String)
            )

        return frame.select(column(field).alias(field) for field in self.fields)


def plain_name(name: str) -> str:
    """A column's name without case or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def choices(columns: Sequence[str]) -> dict[str, str]:
    for choice in columns:
        if not re.fullmatch(r".+=.+", choice):
            raise PagekinError(f"--column is {choice!r}, but must be FIELD=NAME, as in url=page_path.")
    return {field.strip().lower(): name for field, name in (choice.split("=", 1) for choice in columns)}
