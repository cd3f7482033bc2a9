"""Pages in a zip or tar archive, which is never unpacked to disk."""

import posixpath
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from fsspec.core import url_to_fs

from pagekin.errors import PagekinError
from pagekin.io.tables import opened
from pagekin.pages.sources.documents import MAX_PAGE_BYTES, Notes, Raw
from pagekin.pages.sources.folders import ARCHIVE_DAMAGE, HOUSEKEEPING, Read, file_pages

# An archive may always expand to FREE_BYTES, and past that to MAX_EXPANSION times its size.
# A judgement: HTML compresses 5 to 50 times, and a bomb made with deflate about 1,000 times.
FREE_BYTES = 1 << 30
MAX_EXPANSION = 500
_ZIP_FAULTS: tuple[type[Exception], ...] = (*ARCHIVE_DAMAGE, RuntimeError)  # the last: it needs a password
TAR = re.compile(r"\.(tar(\.\w+)?|tgz|tbz2?|txz)$", re.IGNORECASE)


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
                yield from file_pages([name.removeprefix(top)], partial(read, name), notes)
    except _ZIP_FAULTS as error:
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
            yield from file_pages([one.removeprefix(top) for one in (name, *copies[name])], read, notes)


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
        except ARCHIVE_DAMAGE as error:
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
    tops = {name[: name.find("/") + 1] for name in names if not HOUSEKEEPING.search(name)}
    return tops.pop() if len(tops) == 1 else ""
