"""Pages as files: in a folder or on object storage, and which files are pages."""

import os
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

from fsspec.core import url_to_fs

from pagekin.errors import PagekinError
from pagekin.io.compression import DAMAGE
from pagekin.pages.sources.documents import (
    HTML,
    MARKDOWN,
    MAX_PAGE_BYTES,
    NOT_A_PAGE,
    NOT_FOUND,
    TEXT,
    TOO_LARGE,
    UNREADABLE,
    Notes,
    Raw,
    may_draw_menu,
)

_UNKNOWN = ""  # the content decides
_TYPES = dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], HTML)
_TYPES |= dict.fromkeys([".md", ".markdown", ".mdx"], MARKDOWN)
_TYPES |= dict.fromkeys([".txt", ".text", ".rst"], TEXT)
_TYPES |= dict.fromkeys(["", ".php", ".asp", ".aspx", ".jsp", ".cfm"], _UNKNOWN)
HOUSEKEEPING = re.compile(
    r"(^|/)(\.[^/.]|node_modules/|__MACOSX/)|^((robots|humans|ads|llms(-full)?)\.txt|CNAME|_redirects|_headers)$"
)
_LOOKS_LIKE_HTML = re.compile(
    rb"\s*(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|[a-z][a-z0-9]*[\s>])", re.IGNORECASE
)
_LOG_NAME = re.compile(r"(^|[/._-])logs?([._-][^/]*)?$|(^|/)logs?/", re.IGNORECASE)
# Hosts read the last three from the root of the project, which is often above the built site.
_HOST_FILES = ("_redirects", "netlify.toml", "vercel.json", "firebase.json")
_PROJECT_DEPTH = 3  # a judgement: as far up as from docs/_build/html
ARCHIVE_DAMAGE: tuple[type[Exception], ...] = (tarfile.TarError, zipfile.BadZipFile, *DAMAGE)

Read = Callable[[], bytes]


def file_type(name: str) -> str | None:
    """The media type that a file's name stands for. None if it is not a page."""
    if HOUSEKEEPING.search(name):
        return None
    path = name.partition("?")[0].lower()  # a mirror keeps queries in names
    stem, suffix = posixpath.splitext(path)
    if len(suffix) in (3, 6) and stem.endswith(".html") and suffix not in (".gz", ".br", ".xz", ".md"):
        return HTML  # a language, as in index.html.de
    return _UNKNOWN if suffix[1:].isdigit() else _TYPES.get(suffix)


def list_folder(folder: str, notes: Notes) -> list[str]:
    """The files under a folder or fsspec URL, as sorted relative names. Links are followed."""
    if "://" in folder:
        system, root = url_to_fs(folder)
        return sorted(name[len(root.rstrip("/")) + 1 :] for name in system.find(root))

    return sorted(_walk(folder, "", frozenset(), notes))


def _walk(path: str, above: str, inside: frozenset[str], notes: Notes) -> Iterator[str]:
    if (real := os.path.realpath(path)) in inside:
        notes.unread_folders.append(file_url(above))
        return
    try:
        entries = list(os.scandir(path))
    except OSError as error:
        raise PagekinError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    for entry in entries:
        name = above + entry.name
        if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110 (it may link to itself)
            notes.skip("a link to no file" if file_type(name) else NOT_FOUND, file_url(name), 404)
        elif entry.is_dir() and HOUSEKEEPING.search(f"{entry.name}/"):
            notes.unread_folders.append(file_url(f"{name}/"))
        elif entry.is_dir():
            yield from _walk(entry.path, f"{name}/", inside | {real}, notes)
        elif entry.name == "report.html" and Path(path, ".pagekin").exists():
            continue  # an earlier run's, and no page of the site
        elif entry.is_file():  # not a pipe
            yield name


def note_project_files(folder: str, notes: Notes) -> None:
    """Keep the host's files that lie above a built site, up to the root of its repository."""
    here = Path(folder).resolve()
    for steps, above in enumerate(here.parents[:_PROJECT_DEPTH], 1):
        if (here / ".git").exists():
            break
        for name in _HOST_FILES[1:]:
            if os.access(above / name, os.R_OK):
                notes.host_files["../" * steps + name] = (above / name).read_bytes()
        here = above


def folder_pages(folder: str, names: Sequence[str], notes: Notes) -> Iterator[Raw]:
    system, root = url_to_fs(folder) if "://" in folder else (None, Path(folder).absolute())

    def read(name: str) -> bytes:
        if system:
            return system.cat_file(f"{root}/{name}", end=MAX_PAGE_BYTES + 1)
        with Path(root, name).open("rb") as file:
            return file.read(MAX_PAGE_BYTES + 1)

    for name in names:
        kind, path = file_type(name), os.fsencode(f"{root}/{name}")
        size = os.stat(path).st_size if kind and not system and os.access(path, os.R_OK) else 0  # noqa: PTH116
        if kind and 0 < size <= MAX_PAGE_BYTES:
            yield Raw(file_url(name), None, kind, _folder_of(name), path=path, size=size)
        else:
            yield from file_pages([name], partial(read, name), notes)


def file_pages(names: Sequence[str], read: Read, notes: Notes) -> Iterator[Raw]:
    """One file, under each of its names: as a page, or as what `notes` keeps of other files."""
    content = cache(read)
    for name in names:
        url, kind = file_url(name), file_type(name)
        try:
            if kind == _UNKNOWN:
                kind = _sniffed(name, content())
            if kind is None:
                _note_contents(name, content, notes)
                notes.skip(NOT_A_PAGE, url)
            elif len(content()) > MAX_PAGE_BYTES:
                notes.skip(TOO_LARGE, url)
            else:
                yield Raw(url, content(), kind, _folder_of(name))
        except ARCHIVE_DAMAGE:
            notes.skip(UNREADABLE, url)


def file_url(name: str) -> str:
    """The path at which a file is served. A mirror keeps a URL's query in its file's name."""
    path, mark, query = map(os.fsencode, name.partition("?") if "=" in name else (name, "", ""))
    return "/" + quote(path, "/!$&'()*+,;=:@") + quote(mark + query, "?=&%+")


def _folder_of(name: str) -> str:
    folder = posixpath.dirname(name.partition("?")[0] if "=" in name else name)
    return os.fsencode(folder).decode(errors="replace")


def _note_contents(name: str, read: Read, notes: Notes) -> None:
    if name == "robots.txt":
        notes.robots[""] = read().decode("utf-8-sig", "replace")
    elif name in _HOST_FILES or posixpath.basename(name) == ".htaccess":
        notes.host_files[name] = read()
    elif may_draw_menu(name):
        notes.read_script(file_url(name), read())


def _sniffed(name: str, body: bytes) -> str | None:
    """Binary files, logs, and programs that a server would run are not pages."""
    if b"\0" in body[:1024] or body.startswith(b"#!") or b"<?php" in body or b"<%@" in body:
        return None
    if _LOOKS_LIKE_HTML.match(body):
        return HTML
    return None if posixpath.splitext(name)[1][1:].isalpha() or _LOG_NAME.search(name) else TEXT
