"""The one serialiser: a tree of dataclasses, arrays and tables, as a JSON index and checksummed parts.

Arrays are `.npy` and tables Parquet, so nothing is pickled. A run keeps the parts in a folder, where large
arrays can be memory-mapped, and a model keeps them in one zip file. Polars and SciPy are imported only
when a part needs them.
"""

import dataclasses
import inspect
import io
import json
import mmap
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from isal.isal_zlib import crc32

from pagekin import __version__
from pagekin._utils.parallel import LOCAL
from pagekin.errors import PagekinError
from pagekin.io import format1
from pagekin.io.atomic import PathLike, replacing

Maker = TypeVar("Maker", bound=Callable[..., object])

FORMAT = 2
INDEX = "index.json"
# Larger parts are mapped, not copied, so that processes that serve one run share its memory.
MAPPED_BYTES = 8_000_000

_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError, TypeError, RuntimeError)
_MAKERS: dict[str, tuple[Callable[..., object], dict[str, str]]] = {}
_TAGS: dict[object, str] = {}


class DamagedError(PagekinError):
    """Saved data cannot be read. Callers add what to do about it."""


def stored(tag: str, fields: str) -> Callable[[Maker], Maker]:
    """Let a dataclass be saved under `tag`, with its first fields, in order, under the tags in `fields`.

    Tags are the file format, so they stay when a class or field is renamed. A new field goes last, with
    a default for older files. On a function, this says how to build what an older release saved as `tag`.
    """

    def register(maker: Maker) -> Maker:
        tags = fields.split()
        names = list(inspect.signature(maker).parameters)[: len(tags)]
        _MAKERS[tag], _TAGS[maker] = (maker, dict(zip(tags, names, strict=True))), tag
        return maker

    return register


def save_folder(value: object, folder: Path) -> None:
    """Write `value` into a new folder. The index comes last, so a folder that has one is whole."""
    folder.mkdir(parents=True)
    for name, data in _files(value):
        (folder / name).write_bytes(data)


def load_folder(folder: Path) -> Any:
    """Read what `save_folder` wrote, or a folder of format 1."""

    def read(name: str) -> bytes | mmap.mmap:
        with (folder / Path(name).name).open("rb") as file:
            large = file.seek(0, io.SEEK_END) > MAPPED_BYTES and name.endswith(".npy")
            file.seek(0)
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()

    with _reading():
        return _restore(format1.folder_index(folder) or json.loads((folder / INDEX).read_bytes()), read)


def save_file(value: object, path: PathLike) -> None:
    """Write `value` as one zip file, whole or not at all."""
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in _files(value):
            # With no date, equal values give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_file(path: PathLike) -> Any:
    """Read what `save_file` wrote, or a model of format 1."""
    with _reading(), zipfile.ZipFile(path) as archive:
        return _restore(format1.model_index(archive) or json.loads(archive.read(INDEX)), archive.read)


def _files(value: object) -> Iterator[tuple[str, bytes | memoryview]]:
    """The name and bytes of each part, and then of the index."""
    parts: dict[str, Any] = {}
    tree = _encode(value, parts)
    checksums = {}
    for name, data in zip(parts, LOCAL.map(_part_bytes, parts.values()), strict=True):
        checksums[name] = crc32(data)
        yield name, data
    checksums[INDEX] = _tree_checksum(tree)
    yield (
        INDEX,
        json.dumps({"format": FORMAT, "version": __version__, "crc32": checksums, "value": tree}).encode(),
    )


def _part_bytes(part: Any) -> memoryview:
    buffer = io.BytesIO()
    if isinstance(part, np.ndarray):
        np.save(buffer, part, allow_pickle=False)
    else:
        part.write_parquet(buffer, compression="snappy", statistics=False)
    return buffer.getbuffer()


def _tree_checksum(tree: object) -> int:
    return crc32(json.dumps(tree).encode())


def _encode(value: Any, parts: dict[str, Any]) -> Any:
    """`value` as JSON, in which each object has one key that says what it holds. Bulk data go to `parts`."""
    import polars as pl
    from scipy import sparse

    def part(data: object, suffix: str) -> str:
        parts[name := f"{len(parts)}{suffix}"] = data
        return name

    if isinstance(value, np.ndarray):
        return {"array": part(value, ".npy")}
    if isinstance(value, pl.DataFrame):
        return {"frame": part(value, ".parquet")}
    if isinstance(value, pl.Series):
        return {"column": part(value.to_frame(), ".parquet")}
    if isinstance(value, sparse.sparray):
        return {"sparse": _encode(_narrowed(value), parts)}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, parts) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        items = [_encode(item, parts) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if dataclasses.is_dataclass(value):
        tag = _TAGS[type(value)]
        return {tag: {field: _encode(getattr(value, name), parts) for field, name in _MAKERS[tag][1].items()}}
    return value


def _narrowed(matrix: Any) -> list[object]:
    """A sparse matrix as CSR arrays of the narrowest types that lose nothing, and its shape."""
    rows = matrix.tocsr()
    with np.errstate(over="ignore"):
        half = rows.data.astype(np.float16)
    data = half if rows.dtype == np.float32 and np.array_equal(half, rows.data) else rows.data
    return [data, rows.indices.astype(np.min_scalar_type(rows.shape[1])), rows.indptr, list(rows.shape)]


def _restore(index: dict[str, Any], read: Callable[[str], bytes | mmap.mmap]) -> Any:
    if index["format"] > FORMAT:
        raise PagekinError(
            f"This was saved by pagekin {index['version']} in format {index['format']}, but pagekin "
            f"{__version__} reads up to format {FORMAT}. Upgrade pagekin."
        )
    checksums = index["crc32"]  # None in format 1
    if checksums is not None and checksums[INDEX] != _tree_checksum(index["value"]):
        raise DamagedError(f"{INDEX} fails its checksum")

    def verified(name: str) -> bytes | mmap.mmap:
        data = read(name)
        if checksums is not None and checksums[name] != crc32(data):
            raise DamagedError(f"{name} fails its checksum")
        return data

    return _decode(index["value"], verified)


def _decode(value: Any, read: Callable[[str], bytes | mmap.mmap]) -> Any:
    if isinstance(value, list):
        return [_decode(item, read) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return _array(read(content))
    if tag in ("frame", "column"):
        frame = _frame(bytes(read(content)))
        return frame if tag == "frame" else frame.to_series()
    if tag == "series":  # format 1 kept a column as a list or an array
        import polars as pl

        return pl.Series(_decode(content, read), dtype=pl.String if isinstance(content, list) else None)
    if isinstance(content, dict):
        content = {key: _decode(item, read) for key, item in content.items()}
        if tag == "dict":
            return content
        maker, names = _MAKERS[tag]
        return maker(**{names[field]: item for field, item in content.items()})
    return _sparse(_decode(content, read)) if tag == "sparse" else tuple(_decode(content, read))


def _array(data: bytes | mmap.mmap) -> Any:
    if isinstance(data, bytes):
        return np.load(io.BytesIO(data), allow_pickle=False)
    np.lib.format.read_magic(data)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(data)
    return np.frombuffer(data, dtype, offset=data.tell()).reshape(shape, order="F" if by_column else "C")


def _frame(data: bytes) -> Any:
    import polars as pl

    try:
        return pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DamagedError(str(error)) from error


def _sparse(parts: list[Any]) -> Any:
    from scipy import sparse

    data, indices, starts, shape = parts
    data = data.astype(np.float32) if data.dtype == np.float16 else data
    matrix = sparse.csr_array((data, indices.astype(starts.dtype), starts), tuple(shape))
    matrix.check_format()  # SciPy would read past the end of an array with a wrong index
    return matrix


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except PagekinError:
        raise
    except _DAMAGE as error:
        raise DamagedError(str(error)) from error
