"""Fields from JSON log lines. A value is known by its whole path: `client.ip` is not `server.ip`."""

import contextlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache

import polars as pl

from pagekin._utils.frames import patched
from pagekin.io.tables.columns import plain_name
from pagekin.logs.field_names import REQUIRED, field_of
from pagekin.logs.parse.records import best, complete, with_headers

Path = tuple[str, ...]

# Paths are learned from so many lines, and from two of each of so many shapes. Judgements: a server writes
# a few dozen shapes, and each line of the sample costs Python's time.
_SAMPLE, _SHAPES = 64, 512
_RARE_KEYS = ("efer", "orwarded", "urpose", "ocation")  # which may be the only difference between two shapes
_MAX_DEPTH = 6  # ECS, the deepest of the usual schemas, has four levels, and a shipper adds one or two
# Objects that only group a request's fields, and those that describe something else.
_NEUTRAL = re.compile(
    r"(?:http)?(?:req|request)?(?:headers?)?|(?:event)?properties|attributes|fields|context|page"
)
_FOREIGN = re.compile(
    r"(?:server|upstream|backend|origin|service|destination|dest|dst|target|local|node|lb|edge)(?:url)?"
    r"|host|agent|observer|log|file|process|container|docker|kubernetes|k8s|cloud|resource|labels|tls|ssl"
    r"|geo|geoip|user|useragent|cookies?|query|params|args|body|error|cache|route|set|setonce|referr?er"
)
_RESPONSE = re.compile(r"(?:http)?(?:res|resp|response)(?:headers?)?")
_OF_RESPONSE = {"contenttype": "type", "mimetype": "type", "location": "location"}
# In a server's log, keys like these are a login name, a request's number and so on.
_ANALYTICS = ("visitor", "session", "serial", "event", "event_type")


def read_json(choices: Mapping[str, str], time_format: str | None, given: pl.LazyFrame) -> pl.DataFrame:
    """The fields of lines that are requests, with their `row` and `line`. `choices` maps paths to fields."""
    text = pl.col("text").str
    given = given.with_columns(text.strip_chars_end(" ,\r"))
    lines = given.filter(text.starts_with("{"), text.ends_with("}")).collect(engine="streaming").rechunk()
    if not (sources := _shared_sources(_kinds(lines["text"]), choices)):
        return lines.clear()
    schema = _schema(sources)
    try:
        records = _decoded(lines, schema)
    except pl.exceptions.PolarsError:  # a broken line must cost only itself
        records = _decoded_in_halves(lines.filter(text.json_path_match("$").is_not_null()), schema)
    columns = {name: _value(records, path) for path, name in sources.items()}
    fields = best(records.select("row", "line", **columns))
    if "status" in fields:  # which is left out where no answer was sent
        fields = fields.with_columns(pl.col("status").fill_null("-"))
    return complete(with_headers(fields), time_format)


def _kinds(lines: pl.Series) -> list[frozenset[Path]]:
    """The paths of each kind of record, commonest first.

    They are learned from an even sample, and from lines of each shape (so many keys, and which rare ones).
    """
    marks = [lines.str.count_matches('":', literal=True)]
    marks += [lines.str.contains(key, literal=True) for key in _RARE_KEYS]
    shapes = pl.DataFrame({str(n): mark for n, mark in enumerate(marks)}).hash_rows()
    rows = (shapes.is_first_distinct() | shapes.is_last_distinct()).arg_true().head(2 * _SHAPES)
    kinds: Counter[frozenset[Path]] = Counter()
    for weight, sample in enumerate((lines.gather(rows), lines.gather_every(len(lines) // _SAMPLE + 1))):
        for line in sample:
            with contextlib.suppress(ValueError, RecursionError):
                kinds[frozenset(_leaves(json.loads(line), ()))] += weight
    return sorted(kinds, key=lambda paths: (-kinds[paths], sorted(paths)))


def _shared_sources(kinds: Iterable[frozenset[Path]], choices: Mapping[str, str]) -> dict[Path, str]:
    """The sources of all kinds of request that can be read together.

    A kind that would take a source from a commoner one is left out, and its lines are read on a later try.
    """
    known: frozenset[Path] = frozenset()
    sources: dict[Path, str] = {}
    for paths in kinds:
        if not paths <= known and _is_request(_sources(paths, choices)):
            together = _sources(known | paths, choices)
            if sources.keys() <= together.keys():
                known, sources = known | paths, together
    return sources


def _is_request(sources: Mapping[Path, str]) -> bool:
    fields = {name.partition("__")[0] for name in sources.values()}
    return all(fields.intersection(options) for options in REQUIRED)


def _leaves(value: object, path: Path) -> Iterator[Path]:
    if not isinstance(value, dict):
        yield path
    elif len(path) < _MAX_DEPTH:
        for key, inner in value.items():
            if key.isprintable():
                yield from _leaves(inner, (*path, key))


def _sources(used: Set[Path], choices: Mapping[str, str]) -> dict[Path, str]:
    """A ranked column name (see `Layout`) for each path that holds a field."""
    # Where a key holds now text and now an object, the object is read.
    paths = sorted(used - {path[:depth] for path in used for depth in range(len(path))})
    found = {path: meaning for path in paths if (meaning := _meaning(path))}
    if {field for field, _, _ in found.values()} >= {"status", "client"}:
        found = {path: meaning for path, meaning in found.items() if meaning[0] not in _ANALYTICS}
    # An unknown object with both a client and a URL is the request. What stands beside it is its handler's.
    held = {(path[:-1], field) for path, (field, unknown, _) in found.items() if unknown}
    for path, (field, _, rank) in found.items():
        if {(path[:-1], "client"), (path[:-1], "url")} <= held:
            found[path] = field, -1, rank
    for name, field in choices.items():
        # A choice is a whole path or, failing that, the end of one.
        ends = {path: [plain_name("".join(path[at:])) for at in range(len(path))] for path in paths}
        fits = sorted(
            (names.index(plain_name(name)), path) for path, names in ends.items() if plain_name(name) in names
        )
        found = {path: meaning for path, meaning in found.items() if meaning[0] != field}
        found |= {path: (field, 0, 0) for _, path in fits[:1]}
    ranked = sorted(found, key=lambda path: found[path])
    # A source in an unknown object does not fill in for one in a known place.
    surest = {field: doubt for field, doubt, _ in sorted(found.values(), reverse=True)}
    return {
        path: f"{found[path][0]}__{n}"
        for n, path in enumerate(ranked)
        if found[path][1] == surest[found[path][0]]
    }


@lru_cache(maxsize=4096)  # a judgement: more paths than a log has
def _meaning(path: Path) -> tuple[str, int, int] | None:
    """The field that a path's longest known end names, how many unknown objects hold it, and its rank."""
    keys = [plain_name(part) for key in path for part in key.split(".")]
    for at in range(len(keys)):
        name, holders = "".join(keys[at:]), keys[:at]
        if any(map(_FOREIGN.fullmatch, holders)):
            return None
        found = field_of(name)
        if any(map(_RESPONSE.fullmatch, holders)):
            found = (_OF_RESPONSE[name], 0) if name in _OF_RESPONSE else found
            if found and found[0] not in ("status", *_OF_RESPONSE.values()):
                return None
        elif found and found[0] == "type" and holders:  # that of the request's own body
            return None
        if found:
            unknown = sum(not (_NEUTRAL.fullmatch(key) or _RESPONSE.fullmatch(key)) for key in holders)
            return found[0], unknown, found[1]
    return None


def _schema(paths: Iterable[Path]) -> dict[str, pl.DataType]:
    below: dict[str, list[Path]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    return {key: pl.Struct(_schema(rest)) if rest[0] else pl.String() for key, rest in below.items()}


def _decoded(lines: pl.DataFrame, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    data = io.BytesIO()
    lines.select("text").write_csv(data, include_header=False, quote_style="never")
    records = (
        pl.read_ndjson(data.getvalue(), schema=schema, ignore_errors=True)
        if len(lines)
        else pl.DataFrame(schema=schema)
    )
    return lines.select("row", "line").with_columns(record=records.to_struct())


def _decoded_in_halves(lines: pl.DataFrame, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    """For the rare line that is JSON, but that Polars' reader refuses."""
    try:
        return _decoded(lines, schema)
    except pl.exceptions.PolarsError:
        halves = (
            (lines.head(len(lines) // 2), lines.slice(len(lines) // 2)) if len(lines) > 1 else [lines.clear()]
        )
        return pl.concat(_decoded_in_halves(half, schema) for half in halves)


def _value(records: pl.DataFrame, path: Path) -> pl.Series:
    """Values as text. A header is a list of strings, of which the first is taken."""
    values = records["record"]
    for key in path:
        values = values.struct.unnest()[key]
    listed = values.str.starts_with('["')
    return patched(values, listed, lambda some: some.str.slice(2).str.splitn('"', 2).struct[0])
