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
from pagekin.logs.parse import known_formats
from pagekin.logs.parse.delimited import cut
from pagekin.logs.parse.json_lines import read_json
from pagekin.logs.parse.known_formats import Layout

_WRAPPINGS = 3  # a container's prefix, inside syslog's, inside JSON
# With escaped quotes gone, every quote marks a field's edge. Escaped bytes become what a URL would hold.
_ESCAPES = {"\\\\": "%5C", '\\"': "%22", "\\x": "%"}
_GATE_CHARACTERS = 500  # gates look only at a line's start, and Python's `re` may take quadratic time
_COLOUR = "\x1b\\[[0-9;]*m"
_PADDING = "\x00\ufeff \t\r"


class Reader(NamedTuple):
    name: str
    gate: str  # a pattern that any line in this format matches
    read: Callable[[pl.DataFrame], pl.DataFrame]  # lines to fields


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
    odd = (lines["text"] < "$") | (lines["text"] >= "\x7f")  # by their first character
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
    declared = (known_formats.w3c(header, " "), known_formats.w3c(header, "\t")) if header else ()
    layouts = (*dialect.layouts, *declared, *known_formats.LAYOUTS)
    readers = [Reader(layout.name, layout.gate, partial(cut, layout)) for layout in layouts]
    json = Reader("JSON", r"^\{", partial(read_json, dialect.choices, dialect.time_format))
    return [*readers[: len(dialect.layouts)], json, *readers[len(dialect.layouts) :]]


def _read_usual(lines: pl.DataFrame, readers: list[Reader], parsed: Parsed, seed: int) -> pl.DataFrame:
    """Most blocks are in one format: find it from one line, and try it on all. Returns the others."""
    probe = lines[len(lines) // 2]
    for depth in range(_WRAPPINGS + 1):
        for reader in readers:
            if re.search(reader.gate, probe["text"][0][:_GATE_CHARACTERS]) and len(
                reader.read(_escaped(probe, seed))
            ):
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
        gates = {reader.gate: pl.col("text").str.contains(reader.gate).any() for reader in readers}
        passed = (
            inner.select(gate.alias(str(n)) for n, gate in enumerate(gates.values())).row(0)
            if len(inner)
            else ()
        )
        opened = set(compress(gates, passed))
        for reader in (reader for reader in readers if reader.gate in opened):
            if len(mine := inner.filter(pl.col("text").str.contains(reader.gate))):
                rows = _read(mine, reader, parsed, seed)
                lines, inner = _without(lines, rows), _without(inner, rows)
        if inner.is_empty():
            break
        text = _unwrapped(inner["text"])
        inner = inner.with_columns(text).filter(text != inner["text"])
    return lines


def _read(lines: pl.DataFrame, reader: Reader, parsed: Parsed, seed: int) -> pl.Series:
    """Add what one format can read to `parsed`, and say which rows those were."""
    requests = reader.read(_escaped(lines, seed))
    if len(requests):
        parsed.requests.append(requests.drop("row"))
        parsed.formats[reader.name] += len(requests)
    return requests["row"]


def _escaped(lines: pl.DataFrame, seed: int) -> pl.DataFrame:
    text = lines["text"]
    text = patched(text, text.str.contains("\\", literal=True), lambda some: some.str.replace_many(_ESCAPES))
    return lines.with_columns(text, line=text.hash(seed))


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
