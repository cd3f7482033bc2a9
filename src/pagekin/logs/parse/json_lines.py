"""Fields from JSON log lines.

Keys are searched for as text. That is faster than decoding whole records, finds a key at any
depth, and lets a broken line or a field of changing type cost only itself.
"""

import re
from collections.abc import Mapping

import polars as pl

from pagekin._utils.frames import patched
from pagekin.logs.parse.field_names import field_of
from pagekin.logs.parse.records import best, complete, with_headers

_SAMPLE = 64  # lines whose keys are learned, besides two of each shape
_SHAPES = 512
_KEY = re.compile(r'"([^"]{1,60})"\s*:\s*[^\s{]')
# Caddy gives the response's headers the same names as the request's.
_RESPONSE = '"resp_headers"'
_RESPONSE_KEYS = {"Content-Type": "type__0", "Location": "location__0"}
# In a server's log, keys like these are a login name, a request's number and so on.
_ANALYTICS = ("visitor", "session", "serial", "event")


def read_json(choices: Mapping[str, str], time_format: str | None, lines: pl.DataFrame) -> pl.DataFrame:
    """The fields of lines that are requests, with their `row` and `line`. `choices` maps keys to fields."""
    text = pl.col("text").str
    lines = lines.filter(text.starts_with("{"), text.strip_chars_end(" ,\r").str.ends_with("}"))
    if lines.is_empty():
        return lines
    fields = lines.select("row", "line", **_columns(lines["text"], choices))
    return complete(with_headers(best(fields)), time_format)


def _columns(lines: pl.Series, choices: Mapping[str, str]) -> dict[str, pl.Series]:
    """A ranked column (see `Layout`) for each key that names a field."""
    keys = _keys(lines)
    sources = {key: found for key in keys if (found := field_of(key)) and key not in _RESPONSE_KEYS}
    if {field for field, _ in sources.values()} >= {"status", "client"}:
        sources = {key: found for key, found in sources.items() if found[0] not in _ANALYTICS}
    sources |= {key: (choices[key], -1) for key in keys if key in choices}
    columns = {
        f"{field}__{(rank + 1) * len(keys) + number}": _values(lines, key)
        for number, (key, (field, rank)) in enumerate(sources.items())
    }
    if keys.keys() & _RESPONSE_KEYS:
        response = lines.str.slice(lines.str.find(_RESPONSE, literal=True))
        response = response.zip_with(lines.str.contains(_RESPONSE, literal=True), lines.clear(len(lines)))
        columns |= {name: _values(response, key) for key, name in _RESPONSE_KEYS.items()}
    return columns


def _keys(lines: pl.Series) -> dict[str, None]:
    """Every key in use, learned from lines of each shape. A line's shape is its number of keys."""
    shapes = pl.DataFrame({"shape": lines.str.count_matches('":', literal=True)}).with_row_index()
    rows = shapes.group_by("shape").agg(pl.col("index").gather([0, -1])).head(_SHAPES)["index"]
    sample = [*lines.gather(rows.explode()), *lines.gather_every(len(lines) // _SAMPLE + 1)]
    return dict.fromkeys(sorted({key for line in sample for key in _KEY.findall(line)}))


def _values(lines: pl.Series, key: str) -> pl.Series:
    # Finding a whole match is several times as fast as finding a group in it.
    pairs = lines.str.extract(rf'"{pl.escape_regex(key)}" ?: *\[? *(?:"[^"]*|[0-9][0-9.eE+]*|true|false)', 0)
    values = pairs.str.strip_prefix(f'"{key}"').str.strip_chars_start(" :[").str.strip_prefix('"')
    escaped = values.str.contains("\\", literal=True)
    return patched(values, escaped, lambda some: ('"' + some + '"').str.json_path_match("$").fill_null(some))
