"""Times in any spelling become microseconds since 1970, UTC. A time with no zone is taken as UTC."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache, partial

import polars as pl

from pagekin._utils.frames import Change, number, once_each
from pagekin.errors import PagekinError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLAUSIBLE = (631_152_000 * SECOND, 4_102_444_800 * SECOND)  # 1990 to 2100
_SPREADSHEET_EPOCH = 25_569  # 1 January 1970, as a spreadsheet counts days

# The patterns that servers write, with their widths.
_FIXED = (("%d/%b/%Y:%H:%M:%S", 20), ("%Y-%m-%dT%H:%M:%S", 19), ("%Y-%m-%d %H:%M:%S", 19))
_OFFSET = re.compile(r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?(?: UTC)?")
_TYPED = (
    r"^(?P<day>[^:]{0,30}?[0-9])(?:T|[ ,:]+(?:at )?)(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-5][0-9])"
    r"(?:[:.](?P<second>[0-6][0-9]))?(?P<fraction>[.,][0-9]+)?(?P<rest>.{0,60})$"
)
# Hours from UTC, by the tz database's abbreviations. It gives CST to China too, and IST to Ireland and
# Israel; a wrong choice shifts all of a log's times alike, which changes no session.
_ZONES = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT",
        -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "WET", 1: "CET MET MEZ WEST BST WAT",
        2: "CEST MEST MESZ EET CAT SAST", 3: "EEST MSK EAT IDT", 5: "PKT", 5.5: "IST", 7: "WIB ICT",
        8: "HKT SGT AWST PHT WITA", 9: "JST KST WIT", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
        12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
_REGION = r"\[?\b([A-Z][a-z]+/[A-Za-z_/-]+)\]?"  # such as Europe/Berlin
# Day and month in numbers, before the year: their order differs between countries.
NUMERIC_DAY = r"^([0-9]{1,2})([/.-])([0-9]{1,2})[/.-](?:[0-9]{4}|[0-9]{2})\b"


def parse_times(text: pl.Series, pattern: str | None = None, day_first: bool | None = None) -> pl.Series:
    """Microseconds, or null where `text` is no time. `pattern` is a strftime pattern to try first."""
    # A busy log has many lines with the same time.
    which, text = number(text)
    ways: list[Change] = [partial(_patterned, pattern=pattern)] if pattern else []
    ways += [partial(_fixed, pattern=fixed, width=width) for fixed, width in _FIXED]
    ways += [_counted, partial(_typed, day_first=day_first)]
    times = ways[0](text)
    for way in ways[1:]:
        if times.null_count() == text.null_count():
            break
        rows = times.is_null().arg_true()
        times = times.scatter(rows, way(text.gather(rows)))
    return times.to_frame("time").select(pl.when(pl.col("time").is_between(*_PLAUSIBLE)).then("time"))[
        which, 0
    ]


def _patterned(text: pl.Series, pattern: str) -> pl.Series:
    if pattern == "%s":
        return _counted(text)
    return text.str.to_datetime(pattern, time_unit="us", strict=False).dt.epoch("us")


def _fixed(text: pl.Series, pattern: str, width: int) -> pl.Series:
    """Parsing a fixed width and subtracting the offset is several times as fast as %z."""
    times = text.str.head(width).str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    times, rest = times.to_physical(), text.str.slice(width)
    if times.null_count() == len(times):
        return times
    if (rest.str.starts_with(".") | rest.str.starts_with(",")).any():
        fraction = rest.str.extract("^[.,][0-9]+", 0).fill_null("")
        times, rest = times + _microseconds(fraction), rest.str.strip_prefix(fraction)
    return times - once_each(rest, lambda each: pl.Series(map(_offset, each), dtype=pl.Int64))


def _microseconds(fractions: pl.Series) -> pl.Series:
    return fractions.fill_null("").str.slice(1, 6).str.pad_end(6, "0").cast(pl.Int64)


def _offset(text: str | None) -> int | None:
    if text is None or not (match := _OFFSET.fullmatch(text)):
        return None
    sign, hours, minutes = match.groups("0")
    return (int(hours) * HOUR + int(minutes) * MINUTE) * (-1 if sign == "-" else 1)


def _counted(text: pl.Series) -> pl.Series:
    """Numbers: a spreadsheet's days, YYYYMMDDhhmm[ss], or seconds to nanoseconds since 1970."""
    value = pl.col("text").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    digits = pl.col("text").str.pad_end(14, "0").str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    packed = value.is_between(1990e8, 2100e8) | value.is_between(1990e10, 2100e10)
    scaled = (
        pl.when((value < 1e5) & (value % 1 > 0))
        .then(((value - _SPREADSHEET_EPOCH) * (DAY // SECOND)).round() * SECOND)
        .when(value < 1e10)
        .then(value * 1e6)
        .when(value < 1e13)
        .then(value * 1e3)
        .when(value < 1e16)
        .then(value)
        .otherwise(value / 1e3)
    )
    frame = text.to_frame("text").select(
        "text", packed=packed, time=scaled.round().cast(pl.Int64, strict=False)
    )
    if frame["packed"].any():
        frame = frame.with_columns(time=pl.when("packed").then(digits.dt.epoch("us")).otherwise("time"))
    return frame["time"]


def _typed(text: pl.Series, day_first: bool | None) -> pl.Series:
    """Times as spreadsheets and people write them: "4 Mar 2025, 9:05 pm CET".

    dateutil is slow, so it reads each distinct hour once, and the minutes and seconds are added here.
    """
    parts = text.str.extract_groups(_TYPED).struct.unnest()
    hours = once_each(
        parts["day"] + " " + parts["hour"] + ":00 " + parts["rest"],
        lambda each: pl.Series((one and _parsed(one, day_first) for one in each), dtype=pl.Int64),
    )
    minute, second = (parts[name].cast(pl.Int64).fill_null(0) for name in ("minute", "second"))
    return hours + minute * MINUTE + second * SECOND + _microseconds(parts["fraction"])


@lru_cache(maxsize=1 << 14)
def _parsed(text: str, day_first: bool | None) -> int | None:
    from dateutil import parser, tz

    numeric, region = re.match(NUMERIC_DAY, text), re.search(_REGION, text)
    if numeric and day_first is None:
        return None
    # dateutil would read JavaScript's "GMT+0100 (Central European Time)" with POSIX's opposite sign.
    text = re.sub(rf"(?:GMT|UTC)(?=[+-])|(?<=[+-][0-9]{{4}}) [A-Z]{{3,4}}$|\(.*\)|{_REGION}", "", text)
    local = tz.gettz(region[1]) if region else UTC

    def zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        return offset if offset is not None else round(_ZONES[name] * 3600) if name else local

    try:
        moment = parser.parse(text, default=datetime.min, dayfirst=bool(numeric and day_first), tzinfos=zone)
        return (moment - _EPOCH) // timedelta(microseconds=1)
    except (ValueError, OverflowError, KeyError, TypeError):  # no date, or no known zone
        return None


def checked_format(pattern: str) -> str:
    """A strftime pattern, if times written with it can be read."""
    try:
        now = pl.Series([datetime(2025, 11, 23, 16, 42, tzinfo=UTC)])
        if _patterned(now.dt.strftime(pattern), pattern)[0] == now.dt.epoch("us")[0]:
            return pattern
    except (pl.exceptions.PolarsError, ValueError):
        pass
    raise PagekinError(
        f"The time pattern {pattern!r} in --log-format must give the year, month, day, hour and minute, "
        "as in %{%d/%m/%Y %H:%M:%S}t."
    )


def period(since: str | None, until: str | None) -> tuple[int, int]:
    """The first and last microsecond wanted. A date alone stands for the whole of its day."""
    first = _PLAUSIBLE[0] if since is None else _bound("--since", since)[0]
    last = _PLAUSIBLE[1] if until is None else _bound("--until", until)[1]
    if first > last and since and until:
        raise PagekinError(f"--since ({since}) is after --until ({until}). Swap them.")
    return first, last


def _bound(option: str, text: str) -> tuple[int, int]:
    text = re.sub(r"\s*UTC$", "", text.strip())
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise PagekinError(
            f"{option} is {text!r}, but must be an ISO date or time: 2025-03-04 or 2025-03-04T09:30."
        ) from error
    start = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    return start, start + (DAY - 1 if len(text) <= len("YYYY-MM-DD") else 0)


def iso(time: int) -> str:
    return (_EPOCH + timedelta(microseconds=time)).strftime("%Y-%m-%dT%H:%M:%SZ")
