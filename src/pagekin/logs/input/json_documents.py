"""A JSON array or indented records, as cloud consoles export logs, become a record a line."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator

_ENVELOPE = r'\{\s*"(?i:records|entries|events|results|data|logs|items|value)"\s*:\s*\[\s*(?=\{)'
_DOCUMENT = re.compile(rf"\ufeff?\s*(?:\[\s*\{{|\{{[ \t]*\r?\n|{_ENVELOPE})")
_RECORD = re.compile(rf"{_ENVELOPE}|(?=\{{)")
_NEXT_RECORD = re.compile(r"\}\s*,?\s*(?=\{)|\Z")
_MAX_RECORD = 1 << 20  # characters; many times the longest line that is read


def is_document(start: bytes) -> bool:
    return bool(_DOCUMENT.match(start[:4096].decode(errors="replace")))


def as_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each record on a line of its own. A broken record is a line too, so that it is counted."""
    text = ""
    for chunk in codecs.iterdecode(chunks, "utf-8", "backslashreplace"):
        lines, text = _records(text + chunk, _MAX_RECORD)
        yield lines
    yield _records(text, 0)[0]


def _records(text: str, patience: int) -> tuple[bytes, str]:
    """Lines, and the text that is left: up to `patience` characters of a record that may go on."""
    decoder, end = json.JSONDecoder(strict=False), 0
    lines: list[str] = []
    while opening := _RECORD.search(text, end):
        start = opening.end()
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            if len(text) - start < patience:
                return "".join(lines).encode(), text[start:]
            end = next(_NEXT_RECORD.finditer(text, start)).end()
        lines.append("".join(map(str.strip, text[start:end].split("\n"))) + "\n")
    return "".join(lines).encode(), ""
