"""Lines in, fields out. Each line goes to the first format that can read it, so formats may be mixed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from pagekin._utils.frames import patched
from pagekin.logs.input.blocks import MAX_LINE_BYTES, Text
from pagekin.logs.input.lines import Lines
from pagekin.logs.parse import known_formats
from pagekin.logs.parse.delimited import changed_where, cut
from pagekin.logs.parse.json_lines import read_json
from pagekin.logs.parse.known_formats import Layout

_WRAPPINGS = 3  # a container's prefix, inside syslog's, inside JSON
# With escaped quotes gone, every quote marks a field's edge. Escaped bytes become what a URL would hold.
_ESCAPES = {"\\\\": "%5C", '\\"': "%22", "\\x": "%"}
_GATE_CHARACTERS = 500  # gates look only at a line's start, and Python's `re` may take quadratic time
_COLOUR = "\x1b\\[[0-9;]*m"
_PADDING = "\x00\ufeff \t\r"
# Trying every format takes as long for one line as for thousands. So if fewer than this share of a block's
# lines are not in its usual format, they are put aside, and read with those of the other blocks.
_STRAY_SHARE = 0.002
_TEXT = pl.col("text")
_ODD_START = (_TEXT < "$") | (_TEXT >= "\x7f")  # a space, "#", a control character, a BOM or nothing
_TOO_LONG = _TEXT.str.len_bytes() > MAX_LINE_BYTES
_PLAIN = ~_ODD_START & ~_TOO_LONG


class Reader(NamedTuple):
    name: str
    gate: str  # a pattern that any line in this format matches
    read: Callable[[pl.LazyFrame], pl.DataFrame]  # lines to fields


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
    example: tuple[str, str] | None = None  # a file and a line of it, unreadable if any is
    lines: int = 0
    strays: list[Text] = field(default_factory=list)  # still to be read, and not among `lines`


def parse_text(texts: Sequence[Text], dialect: Dialect, seed: int) -> Parsed:
    """Read runs of whole lines."""
    parsed = Parsed()
    for header in dict.fromkeys(text.header for text in texts):
        lines, readers = Lines([text for text in texts if text.header == header]), _readers(header, dialect)
        parsed.lines += len(lines)
        probe = lines.sample().filter(_PLAIN).head(1)
        usual = _read_usual(lines, probe, readers, parsed, seed)
        others = _requests_only(lines.without(usual), parsed.dropped)
        shown = probe if len(probe) else others.head(1)
        if len(others) < _STRAY_SHARE * len(usual):
            parsed.lines -= len(others)
            for name, strays in lines.by_file(others).items():
                parsed.strays.append(Text(name, "".join(f"{line}\r\n" for line in strays).encode(), header))
        elif len(left := _read_any(others, readers, parsed, seed)):
            parsed.dropped["unreadable"] += len(left)
            parsed.unreadable.update({name: len(some) for name, some in lines.by_file(left).items()})
            shown = left.head(1)
        for name, (line,) in lines.by_file(shown).items():
            parsed.example = name, line
    return parsed


def _requests_only(lines: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    if lines.is_empty():
        return lines
    # Rotation by truncating leaves NULs, and a coloured terminal leaves its codes.
    text = changed_where(_ODD_START, lambda some: some.str.replace_all(_COLOUR, "").str.strip_chars(_PADDING))
    lines = lines.with_columns(text)
    reasons = lines.select(
        (_TEXT == "").alias("blank"),
        _TOO_LONG.alias("too long"),
        (_TEXT.str.starts_with("#") & ~_TOO_LONG).alias("comment"),
    )
    dropped.update(reasons.sum().row(0, named=True))
    return lines.filter(~pl.any_horizontal(reasons))


def _readers(header: str | None, dialect: Dialect) -> list[Reader]:
    declared = (known_formats.w3c(header, " "), known_formats.w3c(header, "\t")) if header else ()
    layouts = (*dialect.layouts, *declared, *known_formats.LAYOUTS)
    readers = [Reader(layout.name, layout.gate, partial(cut, layout)) for layout in layouts]
    json = Reader("JSON", r"^\{", partial(read_json, dialect.choices, dialect.time_format))
    return [*readers[: len(dialect.layouts)], json, *readers[len(dialect.layouts) :]]


def _read_usual(
    lines: Lines, probe: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int
) -> pl.Series:
    """Most blocks are in one format: find it from one line, and try it on all. Returns the rows read."""
    for depth in range(_WRAPPINGS + 1 if len(probe) else 0):
        start = probe["text"][0][:_GATE_CHARACTERS]
        for reader in readers:
            if re.search(reader.gate, start) and len(reader.read(_escaped(probe.lazy(), seed))):
                inner = lines.scan().filter(_PLAIN)
                for _ in range(depth):
                    wrapped = inner.collect()
                    inner = wrapped.with_columns(_unwrapped(wrapped["text"])).lazy()
                return _read(inner, reader, parsed, seed)
        if (unwrapped := _unwrapped(probe["text"])).equals(probe["text"]):
            break
        probe = probe.with_columns(unwrapped)
    return probe["row"].clear()


def _read_any(lines: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int) -> pl.DataFrame:
    """Try every format, under every wrapping. Returns the lines that none can read."""
    inner = lines
    for _ in range(_WRAPPINGS + 1):
        if inner.is_empty():
            break
        gates = {reader.gate: pl.col("text").str.contains(reader.gate).any() for reader in readers}
        passed = inner.select(gate.alias(str(n)) for n, gate in enumerate(gates.values())).row(0)
        opened = set(compress(gates, passed))
        for reader in (reader for reader in readers if reader.gate in opened):
            if len(mine := inner.filter(pl.col("text").str.contains(reader.gate))):
                rows = _read(mine.lazy(), reader, parsed, seed)
                lines, inner = _without(lines, rows), _without(inner, rows)
        text = _unwrapped(inner["text"])
        inner = inner.with_columns(text).filter(text != inner["text"])
    return lines


def _read(lines: pl.LazyFrame, reader: Reader, parsed: Parsed, seed: int) -> pl.Series:
    """Add what one format can read to `parsed`, and say which rows those were."""
    requests = reader.read(_escaped(lines, seed))
    if len(requests):
        parsed.requests.append(requests.drop("row"))
        parsed.formats[reader.name] += len(requests)
    return requests["row"]


def _escaped(lines: pl.LazyFrame, seed: int) -> pl.LazyFrame:
    text = changed_where(_TEXT.str.contains("\\", literal=True), lambda some: some.str.replace_many(_ESCAPES))
    return lines.with_columns(text).with_columns(line=_TEXT.hash(seed))


def _without(lines: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    if len(rows) in (0, len(lines)):
        return lines.clear() if len(rows) else lines
    left = np.ones(lines["row"][-1] + 1, bool)
    left[rows.to_numpy()] = False
    return lines[np.flatnonzero(left[lines["row"].to_numpy()])]


def _unwrapped(text: pl.Series) -> pl.Series:
    text = patched(text, text.str.starts_with("{"), _message)
    text = text.str.strip_prefix(text.str.extract(known_formats.PREFIX, 0).fill_null(""))
    console = text.str.contains("\t{", literal=True)
    return patched(text, console, lambda some: some.str.replace(known_formats.CONSOLE, '{"ts":"$1",'))


def _message(records: pl.Series) -> pl.Series:
    keys = "|".join(known_formats.WRAPPER_KEYS)
    quoted = records.str.extract(rf'"(?:{keys})" ?: ?("(?:[^"\\]|\\.)*")')
    return quoted.str.json_path_match("$").str.strip_chars_end().fill_null(records)
