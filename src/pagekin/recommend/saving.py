"""Nested dataclasses of arrays on disk: a JSON file, and a NumPy file for each array. No pickle."""

import dataclasses
import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike, replacing

Saved = TypeVar("Saved")

INDEX = "index.json"
# Larger arrays are mapped, so that one question to a large site reads only what it needs.
MAPPED_BYTES = 8_000_000


def save(thing: Any, folder: PathLike, version: int) -> None:
    """Write a dataclass into `folder`. The index comes last, so a folder that has one is whole."""

    def described(value: Any, name: str) -> Any:
        if dataclasses.is_dataclass(value):
            fields = dataclasses.fields(value)
            return {
                field.name: described(getattr(value, field.name), f"{name}-{field.name}") for field in fields
            }
        if isinstance(value, np.ndarray):
            with replacing(Path(folder, f"{name}.npy")) as draft, draft.open("wb") as file:
                np.save(file, value, allow_pickle=False)
            return {"shape": value.shape}
        return value

    index = {"format": version, "value": described(thing, "array")}
    with replacing(Path(folder, INDEX)) as draft:
        draft.write_text(json.dumps(index), encoding="utf-8")


def load(kind: type[Saved], folder: PathLike, version: int) -> Saved:
    """Read the `kind` of dataclass that `save` wrote."""

    def restored(kind: Any, value: Any, name: str) -> Any:
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            parts = {
                f.name: restored(f.type, value[f.name], f"{name}-{f.name}") for f in dataclasses.fields(kind)
            }
            return kind(**parts)
        if isinstance(value, dict):
            path = Path(folder, f"{name}.npy")
            array = np.load(path, "r" if path.stat().st_size > MAPPED_BYTES else None, allow_pickle=False)
            if list(array.shape) != value["shape"]:
                raise ValueError(f"{path.name} has the wrong size")
            return np.asarray(array)
        return tuple(restored(None, part, name) for part in value) if isinstance(value, list) else value

    try:
        index = json.loads(Path(folder, INDEX).read_text(encoding="utf-8"))
        if index["format"] != version:
            raise PagekinError(
                f"The recommender in {folder} has format {index['format']}, and this pagekin reads "
                f"{version}. Use the version that saved it, or run pagekin analyze again."
            )
        return restored(kind, index["value"], "array")
    except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
        raise PagekinError(
            f"The recommender in {folder} is damaged ({error}). Run pagekin analyze again."
        ) from error
