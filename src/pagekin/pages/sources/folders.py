"""Pages as files: in a folder, on object storage, or in an archive, which is never unpacked to disk."""

import os
import posixpath
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from fsspec.core import url_to_fs

from pagekin.errors import PagekinError
from pagekin.io.tables import DAMAGE, opened
from pagekin.pages.sources.documents import (
    HTML,
    MARKDOWN,
    MAX_PAGE_BYTES,
    NOT_A_PAGE,
    TEXT,
    TOO_LARGE,
    UNREADABLE,
    Notes,
    Raw,
)

# An archive may always expand to FREE_BYTES, and past that to MAX_EXPANSION times its size.
FREE_BYTES = 1 << 30
MAX_EXPANSION = 500
TAR = re.compile(r"\.(tar(\.\w+)?|tgz|tbz2?|txz)$", re.IGNORECASE)

_UNKNOWN = ""  # the content decides
_TYPES = dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], HTML)
_TYPES |= dict.fromkeys([".md", ".markdown", ".mdx"], MARKDOWN)
_TYPES |= dict.fromkeys([".txt", ".text", ".rst"], TEXT)
_TYPES |= dict.fromkeys(["", ".php", ".asp", ".aspx", ".jsp", ".cfm"], _UNKNOWN)
_HOUSEKEEPING = re.compile(
    r"(^|/)(\.[^/.]|node_modules/|__MACOSX/)|^((robots|humans|ads|llms(-full)?)\.txt|CNAME|_redirects|_headers)$"
)
_LOOKS_LIKE_HTML = re.compile(
    rb"\s*(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|[a-z][a-z0-9]*[\s>])", re.IGNORECASE
)
_LOG_NAME = re.compile(r"(^|[/._-])logs?([._-][^/]*)?$|(^|/)logs?/", re.IGNORECASE)

Read = Callable[[], bytes]


def file_type(name: str) -> str | None:
    """The media type that a file's name stands for. None if it is not a page."""
    if _HOUSEKEEPING.search(name):
        return None
    path = name.partition("?")[0].lower()  # a mirror keeps queries in names
    stem, suffix = posixpath.splitext(path)
    if len(suffix) in (3, 6) and stem.endswith(".html") and suffix not in (".gz", ".br", ".xz", ".md"):
        return HTML  # a language, as in index.html.de
    return _UNKNOWN if suffix[1:].isdigit() else _TYPES.get(suffix)


def list_folder(folder: str) -> list[str]:
    """The files under a folder or fsspec URL, as sorted relative names. Links are followed."""
    if "://" in folder:
        system, root = url_to_fs(folder)
        return sorted(name[len(root.rstrip("/")) + 1 :] for name in system.find(root))

    def walk(path: str, above: str, inside: frozenset[str]) -> Iterator[str]:
        if (real := os.path.realpath(path)) in inside:
            return
        try:
            entries = list(os.scandir(path))
        except OSError as error:
            raise PagekinError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
        for entry in entries:
            if os.path.isdir(entry):  # noqa: PTH112 (unlike entry.is_dir, it survives a link to itself)
                if not _HOUSEKEEPING.search(f"{entry.name}/"):
                    yield from walk(entry.path, f"{above}{entry.name}/", inside | {real})
            elif entry.name == "report.html" and Path(path, ".pagekin").exists():
                continue  # an earlier run's, and no page of the site
            elif os.path.isfile(entry) or not os.path.exists(entry):  # noqa: PTH110, PTH113 (not a pipe)
                yield above + entry.name

    return sorted(walk(folder, "", frozenset()))


def folder_pages(folder: str, names: Sequence[str], notes: Notes) -> Iterator[Raw]:
    system, root = url_to_fs(folder) if "://" in folder else (None, folder)

    def read(name: str) -> bytes:
        if system:
            return system.cat_file(f"{root}/{name}", end=MAX_PAGE_BYTES + 1)
        with Path(root, name).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_PAGE_BYTES + 1))

    for name in names:
        yield from _pages([name], partial(read, name), notes)


def zip_pages(path: str, notes: Notes) -> Iterator[Raw]:
    system, inner = url_to_fs(path)
    try:
        with system.open(inner, "rb") as file, zipfile.ZipFile(file) as archive:
            members = {_safe(member.filename): member for member in archive.infolist() if not member.is_dir()}
            _check_expansion(path, sum(member.file_size for member in members.values()), system.size(inner))

            def read(name: str) -> bytes:
                with archive.open(members[name]) as member:
                    return member.read(MAX_PAGE_BYTES + 1)

            top = _wrapper(list(members))
            for name in sorted(members):
                yield from _pages([name.removeprefix(top)], partial(read, name), notes)
    except (zipfile.BadZipFile, RuntimeError, *DAMAGE) as error:  # RuntimeError: it needs a password
        raise PagekinError(
            f"Cannot read {path} as a zip archive: {error}. Unpack it, or make it again."
        ) from error


def tar_pages(path: str, notes: Notes) -> Iterator[Raw]:
    """Two passes, as a compressed archive cannot be read out of order: the names, then the files."""
    names, links = [], {}
    for member, _ in _members(path, Notes()):
        names.append(name := _safe(member.name))
        if member.issym() or member.islnk():
            links[name] = _safe(
                posixpath.join(posixpath.dirname(name) if member.issym() else "", member.linkname)
            )
    copies = defaultdict(list)
    for name, target in links.items():
        copies[links.get(target, target)].append(name)
    top = _wrapper(names)
    for member, read in _members(path, notes):
        if member.isfile():
            name = _safe(member.name)
            yield from _pages([one.removeprefix(top) for one in (name, *copies[name])], read, notes)


def _members(path: str, notes: Notes) -> Iterator[tuple[tarfile.TarInfo, Read]]:
    expanded = 0
    with opened(path) as file:
        system, inner = url_to_fs(path)
        size = system.size(inner)
        try:
            with tarfile.open(fileobj=file, mode="r|*") as archive:

                def read(member: tarfile.TarInfo) -> bytes:
                    content = archive.extractfile(member)
                    return content.read(min(member.size, MAX_PAGE_BYTES + 1)) if content else b""

                for member in archive:
                    expanded += member.size + tarfile.BLOCKSIZE
                    _check_expansion(path, expanded, size)
                    if not member.isdir():
                        yield member, partial(read, member)
        except (tarfile.TarError, *DAMAGE) as error:
            if not expanded:
                raise PagekinError(f"Cannot read {path} as a tar archive: {error}. Make it again.") from error
            notes.cut_off(path)


def _check_expansion(path: str, expanded: int, size: int) -> None:
    if expanded > max(FREE_BYTES, MAX_EXPANSION * size):
        raise PagekinError(
            f"{path} expands to over {MAX_EXPANSION} times its size. "
            "If you trust it, unpack it and give the folder."
        )


def _safe(name: str) -> str:
    return posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))[1:]


def _wrapper(names: Sequence[str]) -> str:
    """The one folder that holds everything in an archive, as "site/" does, or ""."""
    tops = {name[: name.find("/") + 1] for name in names if not _HOUSEKEEPING.search(name)}
    return tops.pop() if len(tops) == 1 else ""


def _pages(names: Sequence[str], read: Read, notes: Notes) -> Iterator[Raw]:
    """One file's content, under each of its names that is a page's."""
    body = None
    for name in names:
        path, mark, query = map(os.fsencode, name.partition("?") if "=" in name else (name, "", ""))
        url = "/" + quote(path, "/!$&'()*+,;=:@") + quote(mark + query, "?=&%+")
        kind = file_type(name)
        try:
            body = read() if body is None and kind is not None else body
        except (tarfile.TarError, zipfile.BadZipFile, *DAMAGE):
            notes.skip(UNREADABLE, url)
            continue
        if body is not None and kind == _UNKNOWN:
            kind = _sniffed(name, body)
        if kind is None or body is None:
            notes.skip(NOT_A_PAGE, url)
        elif len(body) > MAX_PAGE_BYTES:
            notes.skip(TOO_LARGE, url)
        else:
            yield Raw(url, body, kind, posixpath.dirname(path).decode(errors="replace"))


def _sniffed(name: str, body: bytes) -> str | None:
    """Binary files, logs, and programs that a server would run are not pages."""
    if b"\0" in body[:1024] or body.startswith(b"#!") or b"<?php" in body or b"<%@" in body:
        return None
    if _LOOKS_LIKE_HTML.match(body):
        return HTML
    return None if posixpath.splitext(name)[1][1:].isalpha() or _LOG_NAME.search(name) else TEXT
