"""A file's bytes, decompressed and cut into blocks of whole lines."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl
import zstandard
from fsspec.core import url_to_fs
from isal import isal_zlib

from pagekin._utils.parallel import CORES
from pagekin.errors import PagekinError
from pagekin.io.tables import DAMAGE

# Each core reads a block, which takes several times its size in memory.
BLOCK_BYTES = max((48 << 20) // max(CORES, 2), 4 << 20)
MAX_LINE_BYTES = 64 << 10  # servers refuse a request line or header of more than 8 to 16 KB
STDIN = "-"
_READ_BYTES = 2 << 20  # the allocator reuses pieces of this size, which makes reading three times as fast
_DAMAGE: Any = (*DAMAGE, isal_zlib.error)
_MAGIC_BYTES = 8
_DIRECTIVE = re.compile(rb"#Fields:(?<![^\n\xbf]#Fields:)[^\r\n]{0,4000}")  # at the start of a line
_ARCHIVE = re.compile(rb"PK\x03\x04|7z\xbc\xaf|.{257}ustar", re.DOTALL)


class _Frames:
    """Compressed frames in a row. Unlike the libraries' files, this gives all that comes before a cut."""

    def __init__(self, start: Callable[[], Any], feed: int, file: IO[bytes]) -> None:
        self.start, self.feed, self.file = start, feed, file
        self.frame, self.unused = start(), b""

    def read1(self, _size: int) -> bytes:
        while data := self.unused or self.file.read(self.feed):
            if self.frame.eof:
                self.frame = self.start()
            text = self.frame.decompress(data)
            self.unused = self.frame.unused_data if self.frame.eof else b""
            if text:
                return text
        if not self.frame.eof:
            raise EOFError("it ends too soon")
        return b""


# Little is fed at a time, since a byte of gzip can stand for 1 KB, and one of zstd for 32 KB.
_GZIP = partial(_Frames, lambda: isal_zlib.decompressobj(wbits=31), 32 << 10)
_ZSTD = partial(_Frames, lambda: zstandard.ZstdDecompressor().decompressobj(), 4 << 10)
# Known by their first bytes, since rotated and piped logs have no telling name.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": _GZIP,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": _ZSTD,
    b"\x50\x2a\x4d\x18": _ZSTD,  # pzstd starts with a frame to skip
}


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


def is_compressed(file: Span) -> bool:
    with _opened(file) as stream:
        return stream.read(_MAGIC_BYTES).startswith(tuple(_DECOMPRESSORS))


@contextmanager
def _opened(span: Span) -> Iterator[Any]:
    try:
        if span.url == STDIN:
            yield sys.stdin.buffer
        elif "://" not in span.url:
            with Path(span.url).open("rb") as file:  # fsspec cannot open a pipe
                yield file
        else:
            system, path = url_to_fs(span.url)
            with system.open(path, "rb") as file:
                yield file
    except OSError as error:
        where = " With --scheduler, every worker must be able to read it." if error.errno == 2 else ""
        raise PagekinError(f"Cannot read {span.name}: {error.strerror or error}.{where}") from error


class _Counted(io.RawIOBase):
    """A stream that need not be seekable, with a count of what was taken from it."""

    def __init__(self, file: Any, start: bytes) -> None:
        self.file, self.start, self.taken = file, start, 0

    def read(self, size: int = -1) -> bytes:
        data, self.start = self.start[:size], self.start[size:]
        data = data or self.file.read(size)
        self.taken += len(data)
        return data


def _texts(span: Span) -> Iterator[Text]:
    with _opened(span) as file:
        stream = _Counted(file, b"" if span.size else file.read(_MAGIC_BYTES))
        decompress = next(
            (way for magic, way in _DECOMPRESSORS.items() if stream.start.startswith(magic)), None
        )
        chunks = _inflated(decompress(stream)) if decompress else _plain(stream, span)
        header, reported = None, 0
        for data, damage in _whole_lines(chunks):
            if not reported and not span.start:
                _refuse_other_files(span.name, data)
            start = 0
            for match in _DIRECTIVE.finditer(data) if b"#" in data else ():
                if (declared := match[0].decode(errors="replace")) != header:
                    if match.start() > start:
                        yield Text(span.name, data[start : match.start()], header)
                    header, start = declared, match.start()
            yield Text(span.name, data[start:], header, stream.taken - reported, damage)
            reported = stream.taken


def _refuse_other_files(name: str, start: bytes) -> None:
    if _ARCHIVE.match(start):
        raise PagekinError(f"{name} is an archive or a workbook. Unpack it, or save it as CSV.")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PagekinError(f"{name} is UTF-16 text, as PowerShell's > writes. Save it as UTF-8.")


Chunks = Iterator[tuple[list[bytes], str | None]]  # some bytes, and the damage that ended them


def _plain(stream: _Counted, span: Span) -> Chunks:
    if span.size is None:
        while data := stream.read(_READ_BYTES):
            yield [data, stream.read(_READ_BYTES)] if len(data) <= _MAGIC_BYTES else [data], None
        return
    # A line belongs to the span in which it starts.
    file, end = stream.file, span.start + span.size
    if span.start:
        file.seek(span.start - 1)
        _rest_of_line(file)
    data = b"\n"
    while file.tell() < end and (more := stream.read(min(_READ_BYTES, end - file.tell()))):
        yield [data := more], None
    if not data.endswith(b"\n"):
        yield [_rest_of_line(file)], None


def _rest_of_line(file: Any) -> bytes:
    """Read past the next line end. Only the start of a line that is too long is kept."""
    kept = b""
    while data := file.read(MAX_LINE_BYTES):
        line, end, after = data.partition(b"\n")
        kept = (kept + line)[: MAX_LINE_BYTES + 1]
        if end:
            file.seek(file.tell() - len(after))
            break
    return kept + b"\n"


def _inflated(file: Any) -> Chunks:
    parts: list[bytes] = []
    size = 0
    try:
        while data := file.read1(_READ_BYTES // 8):
            parts.append(data)
            size += len(data)
            if size >= _READ_BYTES:
                yield parts, None
                parts, size = [], 0
    except _DAMAGE as error:
        yield parts, str(error)
    else:
        yield parts, None


def _whole_lines(chunks: Chunks) -> Iterator[tuple[bytes, str | None]]:
    rest = b""
    for parts, damage in chunks:
        data = b"".join(parts)
        data = data if b"\n" in data else data.replace(b"\r", b"\n")  # as old Mac programs end lines
        end = len(data) if damage else data.rfind(b"\n") + 1
        if end or damage:
            yield b"".join([rest, memoryview(data)[:end]]), damage
            rest = b""
        # The start of an endless line is enough to count it as too long.
        rest = (rest + data[end:]).lstrip(b"\0")[: MAX_LINE_BYTES + 1]
    if rest:
        yield rest, None
