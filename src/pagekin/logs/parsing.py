"""Lines in, fields out. Each line goes to the first format that can read it, so formats may be mixed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from pagekin.logs import formats
from pagekin.logs.columns import distinct, patched
from pagekin.logs.formats import Layout
from pagekin.logs.json_lines import read_json
from pagekin.logs.sources import MAX_LINE_BYTES, Text
from pagekin.logs.times import parse_times

_WRAPPINGS = 3  # a container's prefix, inside syslog's, inside JSON
# With escaped quotes gone, every quote marks a field's edge. Escaped bytes become what a URL would hold.
_ESCAPES = {"\\\\": "%5C", '\\"': "%22", "\\x": "%"}
_SAMPLE = 1024
_COLOUR = "\x1b\\[[0-9;]*m"
_PADDING = "\x00\ufeff \t\r"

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
    parsed = Parsed()
    for header in dict.fromkeys(text.header for text in texts):
        alike = [text for text in texts if text.header == header]
        parts = [_lines(text.data) for text in alike]
        files = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        lines = pl.concat(parts, rechunk=True).with_row_index("row")
        parsed.lines += len(lines)
        lines = _requests_only(lines, parsed.dropped)
        if lines.is_empty():
            continue
        readers = _readers(header, dialect)
        left = _read_any(_read_usual(lines, readers, parsed, seed), readers, parsed, seed)
        parsed.dropped["unreadable"] += len(left)
        for text, count in zip(alike, np.bincount(files[left["row"]]).tolist(), strict=False):
            parsed.unreadable[text.name] += count
        row, line = (left if len(left) else lines).row(0)
        parsed.example = alike[files[row]].name, line
    return parsed


def _lines(data: bytes) -> pl.DataFrame:
    data = data if data.isascii() else data.decode(errors="backslashreplace").encode()
    return pl.read_lines(data, name="text") if data else pl.DataFrame(schema={"text": pl.String})


def _requests_only(lines: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    first = lines["text"].cast(pl.Binary).bin.get(0, null_on_oob=True).fill_null(0)
    odd = (first <= ord("#")) | (first > ord("~"))
    # Rotation by truncating leaves NULs, and a coloured terminal leaves its codes.
    text = patched(
        lines["text"], odd, lambda some: some.str.replace_all(_COLOUR, "").str.strip_chars(_PADDING)
    )
    size = text.str.len_bytes()
    reasons = {"blank": size == 0, "too long": size > MAX_LINE_BYTES}
    reasons["comment"] = text.str.starts_with("#") & ~reasons["too long"] if odd.any() else odd
    dropped.update({reason: int(which.sum()) for reason, which in reasons.items()})
    return lines.with_columns(text).filter(~pl.any_horizontal(reasons.values()))


def _readers(header: str | None, dialect: Dialect) -> list[Reader]:
    declared = (formats.w3c(header, " "), formats.w3c(header, "\t")) if header else ()
    layouts = (*dialect.layouts, *declared, *formats.LAYOUTS)
    readers: list[Reader] = [(layout.name, layout.gate, partial(_cut, layout)) for layout in layouts]
    readers.insert(len(dialect.layouts), ("JSON", r"^\{", partial(_json, dialect)))
    return readers


def _read_usual(lines: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int) -> pl.DataFrame:
    """Most blocks are in one format: find it from one line, and try it on all. Returns the others."""
    probe = lines[len(lines) // 2]
    for depth in range(_WRAPPINGS + 1):
        for reader in readers:
            if probe["text"].str.contains(reader[1]).any() and len(reader[2](_escaped(probe, seed))):
                text = lines["text"]
                for _ in range(depth):
                    text = _unwrapped(text)
                return _without(lines, _read(lines.with_columns(text), reader, parsed, seed))
        probe = probe.with_columns(_unwrapped(probe["text"]))
    return lines


def _read_any(lines: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int) -> pl.DataFrame:
    """Try every format, under every wrapping. Returns the lines that none can read."""
    inner = lines
    for _ in range(_WRAPPINGS + 1):
        for reader in readers:
            if len(inner) and len(mine := inner.filter(pl.col("text").str.contains(reader[1]))):
                rows = _read(mine, reader, parsed, seed)
                lines, inner = _without(lines, rows), _without(inner, rows)
        if inner.is_empty():
            break
        text = _unwrapped(inner["text"])
        inner = inner.with_columns(text).filter(text != inner["text"])
    return lines


def _read(lines: pl.DataFrame, reader: Reader, parsed: Parsed, seed: int) -> pl.Series:
    """Add what one format can read to `parsed`, and say which rows those were."""
    name, _, read = reader
    requests = read(_escaped(lines, seed))
    if len(requests):
        parsed.requests.append(requests.drop("row"))
        parsed.formats[name] += len(requests)
    return requests["row"]


def _escaped(lines: pl.DataFrame, seed: int) -> pl.DataFrame:
    text = lines["text"]
    text = patched(text, text.str.contains("\\", literal=True), lambda some: some.str.replace_many(_ESCAPES))
    return lines.with_columns(text, line=text.hash(seed))


def _without(lines: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    if len(rows) == len(lines):
        return lines.clear()
    return lines.filter(~np.isin(lines["row"], rows, kind="table"))


def _unwrapped(text: pl.Series) -> pl.Series:
    text = patched(text, text.str.starts_with("{"), _message)
    return text.str.strip_prefix(text.str.extract(formats.PREFIX, 0).fill_null(""))


def _message(records: pl.Series) -> pl.Series:
    keys = "|".join(formats.WRAPPER_KEYS)
    quoted = records.str.extract(rf'"(?:{keys})" ?: ?("(?:[^"\\]|\\.)*")')
    return quoted.str.json_path_match("$").str.strip_chars_end().fill_null(records)


def _json(dialect: Dialect, lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.filter(
        pl.col("text").str.starts_with("{"), pl.col("text").str.strip_chars_end(" ,\r").str.ends_with("}")
    )
    if lines.is_empty():
        return lines
    fields = read_json(lines["text"], dialect.choices).with_columns(lines["row"], lines["line"])
    return complete(with_headers(_best(fields)), dialect.time_format)


def _cut(layout: Layout, lines: pl.DataFrame) -> pl.DataFrame:
    fields = pl.DataFrame(_pieces(layout, lines))
    if clock := [name for name in fields.columns if name.startswith("clock__")]:
        time = pl.concat_str(clock, separator=" ").str.strip_chars()
        fields = fields.with_columns(time__0=time).drop(clock)
    fields = _best(fields)
    if layout.captures:
        captures, which = distinct(fields.select(pl.col("captures").str.splitn("{", 2).struct[1]))
        headers = {name: pl.first().str.extract(look) for name, look in formats.CAPTURES.items()}
        fields = fields.drop("captures").hstack(captures.select(**headers)[which])
    for name, pattern, replacement in (one for one in layout.escapes if one[0] in fields):
        fields = fields.with_columns(pl.col(name).str.replace_all(pattern, replacement))
    if "status" in fields:
        status = pl.col("status")  # a dash, or HAProxy's -1, where no answer was sent
        fields = fields.filter(
            status.cast(pl.Int16, strict=False).is_not_null() | status.str.starts_with("-")
        )
    if "referrer" in fields:
        # An agent here means that the fields are in another order.
        fields = fields.filter(~pl.col("referrer").str.starts_with("Mozi").fill_null(False))
    return complete(fields, layout.time_format)


def _pieces(layout: Layout, lines: pl.DataFrame) -> list[pl.Series]:
    """The fields of those lines that have enough parts."""
    text, count = lines["text"], len(layout.pieces)
    if layout.separator == " ":
        text = patched(text, text.str.contains('"|  '), _unquoted)
    parts = text.str.split(layout.separator)
    sizes = parts.list.len()
    whole = sizes >= count
    if not whole.all():
        lines, parts, sizes = lines.filter(whole), parts.filter(whole), sizes.filter(whole)
    columns = [
        lines["row"],
        lines["line"],
        *([parts.list.get(0).alias("captures")] if layout.captures else []),
    ]
    for number, piece in enumerate(layout.pieces):
        if isinstance(piece, formats.Fixed):
            columns += _fixed(parts.list.get(number), piece)
        elif piece and formats.is_field(piece):
            columns.append(parts.list.get(number).alias(piece))
        elif piece and number == count - 1 and (sizes > count).any():  # the last piece is all the rest
            columns += _groups(parts.list.slice(number).list.join(layout.separator), piece)
        elif piece:
            columns += _groups(parts.list.get(number), piece)
    return columns


def _fixed(part: pl.Series, piece: formats.Fixed) -> list[pl.Series]:
    columns = [part.str.slice(piece.start, piece.length).alias(piece.field)]
    if piece.opening:
        # Any other start is another layout's. Without its time, the line is left for that one.
        space = part.str.find(" ", literal=True)
        other = (space != part.str.find(" - ", literal=True)).fill_null(True)
        columns = [columns[0].set(other, None) if other.any() else columns[0]]
        columns.append(part.str.head(space).alias(piece.opening))
    return columns


def _groups(part: pl.Series, pattern: str) -> list[pl.Series]:
    """Finding groups is dear, so a part that repeats, such as the fields after the agent, is read once."""
    if part.head(_SAMPLE).n_unique() > _SAMPLE // 8:
        return part.str.extract_groups(pattern).struct.unnest().get_columns()
    values, which = distinct(part.to_frame())
    return values.to_series().str.extract_groups(pattern).struct.unnest()[which].get_columns()


def _unquoted(text: pl.Series) -> pl.Series:
    """W3C lines with quoted values, rewritten as IIS would have written them."""
    value = pl.element().str.strip_chars('"').str.replace_all(" ", "%20", literal=True).replace("", "-")
    return text.str.extract_all(r'(?:"[^"]*")+|[^ ]+').list.eval(value).list.join(" ")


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
