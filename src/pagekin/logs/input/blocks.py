"""A file's bytes, decompressed and cut into blocks of whole lines."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl
from fsspec.core import url_to_fs

from pagekin._utils.parallel import CORES
from pagekin.errors import PagekinError
from pagekin.io.compression import DAMAGE, decompressed
from pagekin.logs.input.json_documents import as_lines, is_document

# Each core reads a block, which takes about four times its size in memory. Whatever its size, a block costs
# some 15 ms of calls to Polars, under the interpreter's lock, and 16 MB of lines take three times that.
BLOCK_BYTES = max((96 << 20) // max(CORES, 2), 16 << 20)
MAX_LINE_BYTES = 64 << 10  # servers refuse a request line or header of more than 8 to 16 KB
STDIN = "-"
_READ_BYTES = 2 << 20  # the allocator reuses pieces of this size, which makes reading three times as fast
_DIRECTIVE = re.compile(rb"(?<![^\n\xbf])#Fields:[^\r\n]{0,4000}")  # at the start of a line, or after a BOM
_ARCHIVE = re.compile(rb"PK\x03\x04|7z\xbc\xaf|.{257}ustar", re.DOTALL)


@dataclass(frozen=True)
class Span:
    """The lines of a file that start within `size` bytes from `start`. With no `size`, all of them."""

    name: str  # as the user would write it
    url: str
    length: int  # of the file
    start: int = 0
    size: int | None = None
    is_table: bool = False
    frame: pl.DataFrame | None = None  # a table that is no file


@dataclass(frozen=True)
class Text:
    """Whole lines of a file. `header` is the W3C "#Fields:" line in force for them."""

    name: str
    data: bytes
    header: str | None = None
    stored: int = 0  # how much of the file, as stored, they took
    damage: str | None = None  # why the file ends here


def blocks(spans: Iterable[Span]) -> Iterator[list[Text]]:
    """About BLOCK_BYTES at a time. Small files go together: a CDN writes thousands a day."""
    block: list[Text] = []
    size = 0
    for span in spans:
        for text in _texts(span):
            block.append(text)
            size += len(text.data)
            if size >= BLOCK_BYTES:
                yield block
                block, size = [], 0
    if block:
        yield block


def first_lines(file: Span) -> str:
    return next(_texts(file), Text("", b"")).data[:MAX_LINE_BYTES].decode(errors="replace")


def first_bytes(file: Span) -> tuple[bytes, bool]:
    """The start of a file's content, and whether it is stored compressed."""
    with _opened(file) as stored:
        content = decompressed(stored)
        try:
            return content.peek(), content is not stored
        except DAMAGE:  # which is reported when the file is read
            return b"", True


@contextmanager
def _opened(span: Span) -> Iterator[io.BufferedReader]:
    try:
        if span.url == STDIN:
            yield io.BufferedReader(sys.stdin.buffer)  # type: ignore[arg-type]
        elif "://" not in span.url:
            with Path(span.url).open("rb") as file:  # fsspec cannot open a pipe
                yield file
        else:
            system, path = url_to_fs(span.url)
            system.invalidate_cache(path)  # a worker may outlive a run, and the file may have grown since
            with system.open(path, "rb") as file:
                yield io.BufferedReader(file)
    except OSError as error:
        absent = isinstance(error, FileNotFoundError)
        where = " With --scheduler, every worker must be able to read it." if absent else ""
        raise PagekinError(f"Cannot read {span.name}: {error.strerror or error}.{where}") from error


def _texts(span: Span) -> Iterator[Text]:
    with _opened(span) as file:
        damage: list[str] = []
        chunks = _part(file, span.start, span.size) if span.size else _whole(file, span.name, damage)
        header, reported = None, span.start
        for data in _whole_lines(chunks):
            start = 0
            for at, declared in _directives(data):
                if declared != header:
                    if at > start:
                        yield Text(span.name, data[start:at], header)
                    header, start = declared, at
            taken = file.tell() if span.length else 0  # a pipe has no length, and cannot tell
            yield Text(span.name, data[start:], header, taken - reported)
            reported = taken
        if damage:
            yield Text(span.name, b"", header, damage=damage[0])


def _directives(data: bytes) -> Iterator[tuple[int, str]]:
    """Each W3C "#Fields:" line, and where it starts. `find` is several times as fast as `re.finditer`."""
    at = -1
    while (at := data.find(b"#", at + 1)) >= 0:
        if match := _DIRECTIVE.match(data, at):
            yield at, match[0].decode(errors="replace")


def _whole(file: io.BufferedReader, name: str, damage: list[str]) -> Iterator[bytes]:
    """A file's content. If it is damaged, the reason is added to `damage`."""
    content = decompressed(file)
    chunks = _plain(file) if content is file else _inflated(content, damage)
    start = next(chunks, b"")
    if _ARCHIVE.match(start):
        raise PagekinError(f"{name} is an archive or a workbook. Unpack it, or save it as CSV.")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PagekinError(f"{name} is UTF-16 text, as PowerShell's > writes. Save it as UTF-8.")
    return as_lines(chain([start], chunks)) if is_document(start) else chain([start], chunks)


def _plain(file: io.BufferedReader) -> Iterator[bytes]:
    while data := file.read(_READ_BYTES):
        yield b"".join([data, file.readline(MAX_LINE_BYTES)])  # unlike +, this lets other threads run


def _inflated(content: io.BufferedReader, damage: list[str]) -> Iterator[bytes]:
    parts: list[bytes] = []
    size = 0
    try:
        # Unlike `read`, this loses nothing that it had when the damage is met.
        while data := content.read1(_READ_BYTES // 8):
            parts.append(data)
            if (size := size + len(data)) >= _READ_BYTES:
                yield b"".join(parts)
                parts, size = [], 0
    except DAMAGE as error:
        damage.append(str(error))
    yield b"".join(parts)


def _part(file: io.BufferedReader, start: int, size: int) -> Iterator[bytes]:
    """The lines of a plain file that start within `size` bytes from `start`."""
    if start:
        file.seek(start - 1)
        _rest_of_line(file)
    data = b"\n"
    while (left := start + size - file.tell()) > 0 and (more := file.read(min(_READ_BYTES, left))):
        yield (data := more)
    if not data.endswith(b"\n"):
        yield _rest_of_line(file)


def _rest_of_line(file: io.BufferedReader) -> bytes:
    """Read past the next line end. Only the start of a line that is too long is kept."""
    kept = data = file.readline(MAX_LINE_BYTES + 1)
    while data and not data.endswith(b"\n"):
        data = file.readline(MAX_LINE_BYTES)
    return kept.removesuffix(b"\n") + b"\n"


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        data = chunk if b"\n" in chunk else chunk.replace(b"\r", b"\n")  # as old Mac programs end lines
        if end := data.rfind(b"\n") + 1:
            yield b"".join([rest, data[:end]]) if rest else data[:end]
            rest = b""
        # The start of an endless line is enough to count it as too long.
        rest = (rest + data[end:]).lstrip(b"\0")[: MAX_LINE_BYTES + 1]
    if rest:
        yield rest
