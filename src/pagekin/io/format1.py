"""The migration from format 1, which had three kinds of index and no checksums, to today's index."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

Index = dict[str, Any]

# The recommender's index named no classes, so each is known by the field that holds it.
_RECOMMENDER_TAGS = {
    "array": "Recommender",
    "catalogue": "Catalogue",
    "rules": "UrlRules",
    "offers": "EditionIndex",
    "evidence": "NextPageIndex",
    "ranker": "Ranker",
    **dict.fromkeys(("keys", "urls", "titles"), "Texts"),
}


def folder_index(folder: Path) -> Index | None:
    """The index of a folder of tables or of a recommender, or None if it is not in format 1."""
    if (folder / "values.json").exists():
        old = json.loads((folder / "values.json").read_bytes())
        frames = {name: {"frame": f"{name}.parquet"} for name in old["frames"]}
        return _index({"dict": _plain(old["values"])["dict"] | frames})
    old = json.loads((folder / "index.json").read_bytes())
    return _index(_recommender(old["value"], "array")) if old["format"] == 1 else None


def model_index(archive: zipfile.ZipFile) -> Index | None:
    """The index of a classifier, or None if it is not in format 1."""
    if "contents.npy" not in archive.namelist():
        return None
    old = json.loads(np.load(io.BytesIO(archive.read("contents.npy"))).tobytes())
    return _index(_model(old["model"]))


def _index(value: object) -> Index:
    return {"format": 1, "crc32": None, "value": value}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {"dict": {key: _plain(item) for key, item in value.items()}}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _recommender(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return {"tuple": [_recommender(item, name) for item in value]}
    if not isinstance(value, dict):
        return value
    if "shape" in value:
        return {"array": f"{name}.npy"}
    fields = {field: _recommender(item, f"{name}-{field}") for field, item in value.items()}
    return {_RECOMMENDER_TAGS[name.rpartition("-")[2]]: fields}


def _model(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return {"array": f"{content}.npy"}
    if tag == "sparse":
        return {"sparse": list(map(_model, content))}
    if tag in ("strings", "series"):
        return {"series": _model(content)}
    return {tag: {field: _model(item) for field, item in content.items()}}
