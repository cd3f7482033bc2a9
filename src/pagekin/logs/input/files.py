"""Which files are meant, and how they are shared out among a cluster's workers."""

import codecs
import dataclasses
import glob
import os
import re
from collections.abc import Iterator, Sequence, Set

from fsspec.core import url_to_fs

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.io.tables import Table, as_frame, table_format
from pagekin.logs.field_names import field_of
from pagekin.logs.input.blocks import STDIN, Span, first_bytes, first_lines
from pagekin.logs.input.json_documents import is_document

SPAN_BYTES = 256 << 20  # what a worker is given at a time: a few seconds' work, so little is lost if it dies
_COMPRESSION_RATIO = 10  # typical of logs; only used to size work

Log = PathLike | Table


def find_files(logs: Log | Sequence[Log]) -> list[Span]:
    """Each file once, with folders and patterns opened up."""
    found: dict[str, Span] = {}
    several = isinstance(logs, Sequence | Iterator | Set) and not isinstance(logs, str | bytes)
    for number, log in enumerate(logs if several else [logs]):  # type: ignore[arg-type]
        if (frame := as_frame(log)) is not None:
            found[str(number)] = Span("the table", str(number), 0, is_table=True, frame=frame)
            continue
        if not isinstance(log, str | os.PathLike):
            raise PagekinError(f"A log must be a path or a table of page views, not {type(log).__name__}.")
        name = os.fspath(log)
        try:
            spans = [Span("standard input", STDIN, 0)] if name == STDIN else _files(name)
        except PagekinError:
            raise
        except Exception as error:  # each storage driver has errors of its own
            raise PagekinError(f"Cannot read {name}: {error}. Check the path.") from error
        found |= {span.url: dataclasses.replace(span, is_table=_is_table(span)) for span in spans}
    if not found:
        raise PagekinError("No log was given. Name a file or a folder, or - for standard input.")
    return sorted(found.values(), key=lambda span: span.url)


def _is_table(file: Span) -> bool:
    """JSON is a server's log, unless its records are flat and either name visitors or are one array."""
    kind = table_format(file.name)
    if kind != "jsonl" or not file.length:  # a pipe cannot be read twice
        return kind in ("csv", "parquet")
    first = first_lines(file).lstrip("\ufeff \t\r\n").partition("\n")[0]
    fields = {found[0] for key in re.findall(r'"([^"]+)"\s*:', first) if (found := field_of(key))}
    if first.count("{") != 1 or "status" in fields:
        return False
    start = first_bytes(file)[0]
    if is_document(start):
        return start.lstrip(codecs.BOM_UTF8).lstrip().startswith(b"[")
    return bool(fields & {"visitor", "session"})


def _files(name: str) -> list[Span]:
    system, path = url_to_fs(name)
    system.invalidate_cache()
    if system.isdir(path):
        below = system.find(path, detail=True)
        paths = {one: info for one, info in below.items() if "/." not in one.removeprefix(path.rstrip("/"))}
    elif system.exists(path):
        paths = {path: system.info(path)}
    else:
        # Windows' shells leave patterns to the program. A folder may have brackets in its name.
        folders = (path[: slash.start()] for slash in reversed(list(re.finditer("/", path))))
        fixed = next((folder for folder in folders if folder and system.isdir(folder)), "")
        paths = system.glob(glob.escape(fixed) + path[len(fixed) :], detail=True)
    paths = {one: info for one, info in paths.items() if not (info["type"] != "file" and system.isdir(one))}
    if not paths:
        problem = "holds no files" if system.exists(path) else "does not exist"
        raise PagekinError(f"{name} {problem}. Check the path.")
    return [
        Span(
            name.rstrip("/") + one.removeprefix(path.rstrip("/")) if one.startswith(path) else one,
            system.unstrip_protocol(one) if "://" in name else one,
            info.get("size") or 0,
        )
        for one, info in paths.items()
    ]


def split_work(files: Sequence[Span]) -> Iterator[list[Span]]:
    """Work for a cluster: large plain files in parts, and small files together."""
    share: list[Span] = []
    size = 0
    for file in files:
        if file.length > SPAN_BYTES and _can_be_cut(file):
            for start in range(0, file.length, SPAN_BYTES):
                yield [Span(file.name, file.url, file.length, start, SPAN_BYTES)]
            continue
        share.append(file)
        size += file.length * _COMPRESSION_RATIO
        if size >= SPAN_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _can_be_cut(file: Span) -> bool:
    """The columns of a W3C line depend on the lines before it, and a JSON document has no lines."""
    start, compressed = first_bytes(file)
    return not (file.is_table or compressed or is_document(start) or "#Fields:" in first_lines(file))
