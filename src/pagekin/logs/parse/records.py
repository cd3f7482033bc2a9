"""What every reader does last: one column a field, and only the rows that are requests."""

from urllib.parse import unquote_plus

import polars as pl

from pagekin._utils.frames import once_each, patched
from pagekin.logs.parse.times import parse_times

# What exports write where a visitor is not known. \N is NULL in MySQL's, PostgreSQL's and ClickHouse's dumps.
_NOBODY = (
    r"(?i)^(?:-?|-1|\\N|#?n/?a|nan|nil|null|none|undefined|unknown|anonymous|guest"
    r"|\((?:not set|none)\)|[0-]{32,36})$"
)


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


def complete(
    fields: pl.DataFrame,
    time_format: str | None,
    day_first: bool | None = None,
    wanted: pl.Expr | bool = True,
) -> pl.DataFrame:
    """The `wanted` rows that say who asked for what and when, with `time` as a number."""
    fields = _unpacked(_without_placeholders(fields))
    needs = (("time", "date"), ("request", "url"), ("client", "forwarded", "visitor", "session"))
    present = [[name for name in need if name in fields] for need in needs]
    if not all(present) or fields.is_empty():
        return fields.clear()
    times = parse_times(time_text(fields), time_format, day_first)
    fields = fields.with_columns(time=times).drop("date", strict=False)
    return fields.filter(
        wanted, *(pl.any_horizontal(pl.col(need).is_not_null()) for need in (["time"], *present[1:]))
    )


def _without_placeholders(fields: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in ("visitor", "session", "client") if name in fields]
    for name in {"visitor", "session"} & set(names):
        nobody = pl.col(name).str.contains(_NOBODY)
        # User 0 is everyone who is not logged in, if the table says more. In our own output, 0 is a person.
        if name != names[-1] and "search" not in fields:
            nobody |= pl.col(name).is_in(["0", "0.0"])
        fields = fields.with_columns(pl.when(~nobody).then(name))
    return fields


def _unpacked(fields: pl.DataFrame) -> pl.DataFrame:
    """The usual fields, from the forms that some vendors give them."""

    def column(name: str) -> pl.Expr:
        return (
            pl.when(~pl.col(name).is_in(["-", ""])).then(name) if name in fields else pl.lit(None, pl.String)
        )

    if "edge" in fields:  # CloudFront percent-encodes what was encoded already
        twice = pl.selectors.by_name("url", "query", "referrer", require_all=False)
        fields = fields.with_columns(twice.str.replace_all("%25([0-9A-Fa-f]{2})", "%$1"))
    if "bare_path" in fields:  # Akamai also encodes headers as a form's values are
        fields = fields.with_columns(
            *(once_each(fields[name], _form_decoded) for name in ("agent", "referrer") if name in fields),
            url=pl.coalesce(column("url"), "/" + pl.col("bare_path").replace("-", "").str.strip_prefix("/")),
        )
    if "properties" in fields and "url" not in fields:
        keys = {"url": "$current_url", "referrer": "$referrer"}
        fields = fields.with_columns(
            pl.col("properties").str.json_path_match(f"$['{key}']").alias(name) for name, key in keys.items()
        )
    if "event_params" in fields:
        keys = {"url": "page_location", "referrer": "page_referrer"}
        value = {
            name: pl.col("event_params").str.extract(rf'\b{key}\b[^|}}]*?(\w+://[^\s"]+)')
            for name, key in keys.items()
        }
        fields = fields.with_columns(pl.coalesce(column(name), value[name]).alias(name) for name in keys)
    if "referrer_host" in fields or "referrer_path" in fields:
        apart = pl.concat_str(
            "https://" + column("referrer_host"), column("referrer_path"), ignore_nulls=True
        )
        fields = fields.with_columns(referrer=pl.coalesce(column("referrer"), apart))
    if "event_type" in fields:  # a number is surer than a name, which the site's owner may have chosen
        numbered = (
            pl.col("event_type").cast(pl.Float64, strict=False).cast(pl.Int64, strict=False).cast(pl.String)
        )
        fields = fields.with_columns(event=pl.coalesce(numbered, column("event"), column("event_type")))
    return fields


def _form_decoded(values: pl.Series) -> pl.Series:
    """Text with a plain slash has not been encoded, or only in part."""
    return patched(
        values, ~values.str.contains("/"), lambda some: pl.Series(map(unquote_plus, some), dtype=pl.String)
    )


def time_text(fields: pl.DataFrame) -> pl.Series:
    """The time, with its date if that has a column of its own."""
    if "date" not in fields or "time" not in fields:
        return fields["time" if "time" in fields else "date"]
    joined = pl.col("date") + " " + pl.col("time")
    clock_only = pl.col("time").str.contains("^[0-9]{1,2}:")
    return fields.select(pl.when(clock_only).then(joined).otherwise(pl.coalesce("time", "date"))).to_series()
