"""Decompression by a file's first bytes, since rotated and piped files have no telling name."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any, Protocol, cast

import zstandard
from isal import isal_zlib

_ISAL_ERROR = cast(type[Exception], isal_zlib.error)  # which its stubs declare as an instance
# What a cut-off or damaged file raises, whatever its compression.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, _ISAL_ERROR)
CODECS = ("gzip", "bz2", "xz", "zstd")  # as fsspec names them
_BUFFER = 1 << 16  # as much as a caller can peek at


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, /) -> bytes: ...


class _Frames(io.RawIOBase):
    """Compressed frames in a row. Unlike the libraries' files, this gives all that comes before a cut."""

    def __init__(self, start: Callable[[], _Decompressor], feed: int, file: IO[bytes]) -> None:
        self._start, self._feed, self._file = start, feed, file
        self._frame, self._unused, self._ready = start(), b"", memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready and (data := self._unused or self._file.read(self._feed)):
            if self._frame.eof:
                self._frame = self._start()
            self._ready = memoryview(self._frame.decompress(data))
            self._unused = self._frame.unused_data if self._frame.eof else b""
        if not self._ready and not self._frame.eof:
            raise EOFError("it ends too soon")
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size


# Little is fed at a time, since a byte of gzip can stand for 1 KB, and one of zstd for 32 KB.
_GZIP = partial(_Frames, lambda: isal_zlib.decompressobj(wbits=31), 32 << 10)
_ZSTD = partial(_Frames, lambda: zstandard.ZstdDecompressor().decompressobj(), 4 << 10)
_READERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda file: io.BufferedReader(_GZIP(file), _BUFFER),
    # pzstd starts with a frame to skip.
    **dict.fromkeys(
        (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), lambda file: io.BufferedReader(_ZSTD(file), _BUFFER)
    ),
    **dict.fromkeys((b"BZh%d" % level for level in range(1, 10)), bz2.open),
    b"\xfd7zXZ\x00": lzma.open,
}


def decompressed(file: io.BufferedReader) -> io.BufferedReader:
    """The content of a gzip, bzip2, xz or zstd stream. Any other file is returned as it is."""
    start = file.peek(max(map(len, _READERS)))
    reader = next((reader for magic, reader in _READERS.items() if start.startswith(magic)), None)
    content: io.BufferedReader = reader(file) if reader else file
    return content
