"""A model as one file: a zip of NumPy arrays with a JSON table of contents, and no pickle."""

import dataclasses
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin import __version__
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike, replacing

# Raise this when a saved class's fields change, or the features that its weights stand for.
FORMAT = 1
_KIND = "pagekin classifier"


def save(value: Any, path: PathLike) -> None:
    """Write a tree of dataclasses, dicts, arrays, series and plain values, whole or not at all."""
    arrays: dict[str, Any] = {}
    contents = {"kind": _KIND, "format": FORMAT, "version": __version__, "model": _packed(value, arrays)}
    arrays["contents"] = np.frombuffer(json.dumps(contents).encode(), np.uint8)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: PathLike, classes: Mapping[str, type]) -> Any:
    """Read what `save` wrote. Only the dataclasses in `classes` can be made."""
    name = os.fspath(path)
    try:
        with Path(name).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            contents = json.loads(arrays["contents"].tobytes())
            if contents["kind"] != _KIND:
                raise ValueError(contents["kind"])
            if contents["format"] > FORMAT:
                raise PagekinError(
                    f"{name} was written by pagekin {contents['version']} in format {contents['format']}, "
                    f"but this is {__version__}, which reads up to format {FORMAT}. Upgrade pagekin."
                )
            return _unpacked(contents["model"], arrays, classes)
    except (FileNotFoundError, IsADirectoryError) as error:
        raise PagekinError(
            f"There is no model file at {name}. Make one with: pagekin train SOURCE --out MODEL"
        ) from error
    except (zipfile.BadZipFile, OSError, EOFError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise PagekinError(
            f"{name} is damaged, unreadable or not a pagekin model ({error}). Copy or train it again."
        ) from error


def _packed(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if sparse.issparse(value):
        value = value.tocsr()
        return {
            "sparse": [
                _packed(part, arrays) for part in (value.data, value.indices, value.indptr, value.shape)
            ]
        }
    if isinstance(value, pl.Series):
        return (
            {"strings": value.to_list()}
            if value.dtype == pl.String
            else {"series": _packed(value.to_numpy(), arrays)}
        )
    if isinstance(value, dict):
        return {"dict": {key: _packed(part, arrays) for key, part in value.items()}}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.metadata.get("saved", True)]
        return {type(value).__name__: {name: _packed(getattr(value, name), arrays) for name in names}}
    return value


def _unpacked(value: Any, arrays: Any, classes: Mapping[str, type]) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return arrays[content]
    if kind == "sparse":
        *parts, shape = (_unpacked(part, arrays, classes) for part in content)
        matrix = sparse.csr_array(tuple(parts), tuple(shape))
        matrix.check_format()  # SciPy would read past the end of an array with a wrong index
        return matrix
    if kind == "strings":
        return pl.Series(content, dtype=pl.String)
    if kind == "series":
        return pl.Series(_unpacked(content, arrays, classes))
    named = {name: _unpacked(part, arrays, classes) for name, part in content.items()}
    return named if kind == "dict" else classes[kind](**named)
