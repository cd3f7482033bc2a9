"""What every reader does last: one column a field, and only the rows that are requests."""

import polars as pl

from pagekin.logs.parse.times import parse_times


def best(fields: pl.DataFrame) -> pl.DataFrame:
    """One column a field: the best-ranked source that has a value, or else the best."""
    sources: dict[str, list[str]] = {}
    for name in sorted(fields.columns, key=lambda name: int(name.partition("__")[2] or 0)):
        sources.setdefault(name.partition("__")[0], []).append(name)

    def first(names: list[str]) -> pl.Expr:
        filled = (pl.when(~pl.col(name).is_in(["-", ""])).then(name) for name in names)
        return pl.coalesce(*filled, *names) if len(names) > 1 else pl.col(names[0])

    return fields.select(**{field: first(names) for field, names in sources.items()})


def with_headers(records: pl.DataFrame) -> pl.DataFrame:
    """Records leave out a header that was not sent, where lines have a dash for it."""
    return records.with_columns(
        (pl.col(name).fill_null("-") if name in records else pl.lit("-")).alias(name)
        for name in ("referrer", "agent")
    )


def complete(fields: pl.DataFrame, time_format: str | None, day_first: bool | None = None) -> pl.DataFrame:
    """The rows that say who asked for what and when, with `time` as a number."""
    needs = (("time", "date"), ("request", "url"), ("client", "forwarded", "visitor", "session"))
    present = [[name for name in need if name in fields] for need in needs]
    if not all(present) or fields.is_empty():
        return fields.clear()
    times = parse_times(time_text(fields), time_format, day_first)
    fields = fields.with_columns(time=times).drop("date", strict=False)
    return fields.filter(pl.any_horizontal(pl.col(need).is_not_null()) for need in (["time"], *present[1:]))


def time_text(fields: pl.DataFrame) -> pl.Series:
    """The time, with its date if that has a column of its own."""
    if "date" not in fields or "time" not in fields:
        return fields["time" if "time" in fields else "date"]
    joined = pl.col("date") + " " + pl.col("time")
    clock_only = pl.col("time").str.contains("^[0-9]{1,2}:")
    return fields.select(pl.when(clock_only).then(joined).otherwise(pl.coalesce("time", "date"))).to_series()
