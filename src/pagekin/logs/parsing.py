"""Lines in, fields out. Each line goes to the first format that can read it, so formats may be mixed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from pagekin.logs import formats
from pagekin.logs.columns import once_each, patched
from pagekin.logs.formats import Layout
from pagekin.logs.json_lines import read_json
from pagekin.logs.sources import MAX_LINE_BYTES, Text
from pagekin.logs.times import parse_times

_WRAPPINGS = 3  # a container's prefix, inside syslog's, inside JSON
# With escaped quotes gone, every quote marks a field's edge. Escaped bytes become what a URL would hold.
_ESCAPES = {"\\\\": "%5C", '\\"': "%22", "\\x": "%"}
_AGENT_ESCAPES = {"%2520": " ", "%20": " ", "+": " "}

Reader = tuple[str, str, Callable[[pl.DataFrame], pl.DataFrame]]  # name, gate, lines to fields


@dataclass(frozen=True)
class Dialect:
    """What the user said about the format."""

    layouts: tuple[Layout, ...] = ()
    choices: Mapping[str, str] = field(default_factory=dict)
    time_format: str | None = None


@dataclass
class Parsed:
    """`requests` holds frames of fields, with `line`, a hash of the whole line."""

    requests: list[pl.DataFrame] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)  # by file
    example: tuple[str, str] | None = None  # a file, and its first line that is or isn't readable
    lines: int = 0


def parse_text(texts: Sequence[Text], dialect: Dialect, seed: int) -> Parsed:
    """Read runs of whole lines."""
    lines = pl.concat(_lines(text, number) for number, text in enumerate(texts)).rechunk()
    parsed = Parsed(lines=len(lines))
    lines = _requests_only(lines, parsed.dropped)
    if len(lines):
        parsed.example = texts[lines["file"][0]].name, lines["text"][0]
    left = [
        _read_all(part.with_row_index("row"), _readers(part["header"][0], dialect), parsed, seed)
        for part in (lines.partition_by("header") if lines["header"].n_unique() > 1 else [lines])
        if len(part)
    ]
    for part in filter(len, left):
        parsed.dropped["unreadable"] += len(part)
        parsed.unreadable.update({texts[file].name: n for file, n in part["file"].value_counts().rows()})
        parsed.example = texts[part["file"][0]].name, part["text"][0]
    return parsed


def _lines(text: Text, number: int) -> pl.DataFrame:
    data = text.data if text.data.isascii() else text.data.decode(errors="backslashreplace").encode()
    lines = pl.read_lines(data, name="text")
    header: pl.Expr = pl.lit(text.header, pl.String)
    if lines["text"].str.contains("^\ufeff?#Fields:").any():
        declared = pl.when(pl.col("text").str.contains("^\ufeff?#Fields:")).then("text")
        header = declared.forward_fill().fill_null(header)
    return lines.with_columns(file=pl.lit(number, pl.UInt32), header=header)


def _requests_only(lines: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    # Rotation by truncating leaves NULs, and a coloured terminal leaves its codes.
    text = lines["text"]
    padded = text.str.contains("^[\x00\ufeff \t\r\x1b]") | text.str.ends_with("\r")
    text = patched(
        text,
        padded,
        lambda some: some.str.replace_all("\x1b\\[[0-9;]*m", "").str.strip_chars("\x00\ufeff \t\r"),
    )
    size = text.str.len_bytes()
    reasons = {"blank": size == 0, "too long": size > MAX_LINE_BYTES}
    reasons["comment"] = text.str.starts_with("#") & ~reasons["too long"]
    dropped.update({reason: int(which.sum()) for reason, which in reasons.items()})
    return lines.with_columns(text).filter(~pl.any_horizontal(reasons.values()))


def _readers(header: str | None, dialect: Dialect) -> list[Reader]:
    declared = (formats.w3c(header, " "), formats.w3c(header, "\t")) if header else ()
    layouts = (*dialect.layouts, *declared, *formats.LAYOUTS)
    readers: list[Reader] = [(layout.name, layout.gate, partial(_cut, layout)) for layout in layouts]
    readers.insert(len(dialect.layouts), ("JSON", r"^\{", partial(_json, dialect)))
    return readers


def _read_all(lines: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int) -> pl.DataFrame:
    """Add what can be read to `parsed`, and return the other lines."""
    lines = lines.with_columns(inner="text")
    for _ in range(_WRAPPINGS + 1):
        for name, gate, read in readers:
            mine = lines.filter(pl.col("inner").str.contains(gate))
            if mine.is_empty():
                continue
            text = mine["inner"]
            escaped = text.str.contains("\\", literal=True)
            text = patched(text, escaped, lambda some: some.str.replace_many(_ESCAPES))
            requests = read(mine.select("row", text=text, line=text.hash(seed)))
            if len(requests) == len(lines):
                lines = lines.clear()
            elif len(requests):
                lines = lines.join(requests, on="row", how="anti", maintain_order="left")
            if len(requests):
                parsed.requests.append(requests.drop("row"))
                parsed.formats[name] += len(requests)
            if lines.is_empty():
                return lines
        inner = _unwrapped(lines["inner"])
        if inner.equals(lines["inner"]):
            break
        lines = lines.with_columns(inner=inner)
    return lines


def _unwrapped(text: pl.Series) -> pl.Series:
    text = patched(text, text.str.starts_with("{"), _message)
    return text.str.strip_prefix(text.str.extract(formats.PREFIX, 0).fill_null(""))


def _message(records: pl.Series) -> pl.Series:
    keys = "|".join(formats.WRAPPER_KEYS)
    quoted = records.str.extract(rf'"(?:{keys})" ?: ?("(?:[^"\\]|\\.)*")')
    return quoted.str.json_path_match("$").str.strip_chars_end().fill_null(records)


def _json(dialect: Dialect, lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.filter(pl.col("text").str.strip_chars_end(" ,").str.ends_with("}"))
    fields = read_json(lines["text"], dialect.choices).with_columns(lines["row"], lines["line"])
    return complete(with_headers(_best(fields)), dialect.time_format)


def _cut(layout: Layout, lines: pl.DataFrame) -> pl.DataFrame:
    text, count = lines["text"], len(layout.pieces)
    if layout.w3c:
        text = text + layout.separator
        if layout.separator == " ":
            text = patched(text, text.str.contains('"|  '), _unquoted)
    parts = text.str.splitn(layout.separator, count).struct.unnest().with_columns(lines["row"], lines["line"])
    parts = parts.drop_nulls(f"field_{count - 1}")
    columns = [
        column
        for number, piece in enumerate(layout.pieces)
        if piece
        for column in _fields(parts[f"field_{number}"], piece)
    ]
    fields = pl.DataFrame([parts["row"], parts["line"], *columns])
    if clock := [name for name in fields.columns if name.startswith("clock__")]:
        fields = fields.with_columns(time__0=pl.concat_str(clock, separator=" ").str.strip_chars()).drop(
            clock
        )
    fields = _best(fields)
    if "captures" in fields:
        captures = fields["captures"].str.extract(r"\{.*", 0)
        fields = fields.drop("captures").with_columns(
            once_each(captures, partial(_first_group, pattern)).alias(name)
            for name, pattern in formats.CAPTURES.items()
        )
    if layout.w3c:
        fields = _w3c_unescaped(fields)
    if "referrer" in fields:
        # An agent here means that the fields are in another order.
        fields = fields.filter(~pl.col("referrer").str.starts_with("Mozilla/").fill_null(False))
    return complete(fields.drop_nulls("status") if "status" in fields else fields, layout.time_format)


def _first_group(pattern: str, text: pl.Series) -> pl.Series:
    return text.str.extract(pattern)


def _fields(part: pl.Series, piece: str) -> Iterator[pl.Series]:
    if formats.is_field(piece):
        yield part.alias(piece)
    elif not (part == "").all():
        yield from part.str.extract_groups(piece).struct.unnest()


def _unquoted(text: pl.Series) -> pl.Series:
    """W3C lines with quoted values, rewritten as IIS would have written them."""
    value = pl.element().str.strip_chars('"').str.replace_all(" ", "%20", literal=True).replace("", "-")
    return text.str.extract_all(r'(?:"[^"]*")+|[^ ]+').list.eval(value).list.join(" ") + " "


def _w3c_unescaped(fields: pl.DataFrame) -> pl.DataFrame:
    if "agent" in fields:
        agents = once_each(fields["agent"], lambda each: each.str.replace_many(_AGENT_ESCAPES))
        fields = fields.with_columns(agents)
    if "forwarded" in fields:
        fields = fields.with_columns(pl.col("forwarded").str.replace_many(_AGENT_ESCAPES))
    return fields


def _best(fields: pl.DataFrame) -> pl.DataFrame:
    """One column a field: the best-ranked source that has a value, or else the best."""
    sources: dict[str, list[str]] = {}
    for name in sorted(fields.columns, key=lambda name: int(name.partition("__")[2] or 0)):
        sources.setdefault(name.partition("__")[0], []).append(name)
    return fields.select(
        pl.coalesce(*(pl.when(~pl.col(name).is_in(["-", ""])).then(name) for name in names), *names).alias(
            field
        )
        if len(names) > 1
        else pl.col(names[0]).alias(field)
        for field, names in sources.items()
    )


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
