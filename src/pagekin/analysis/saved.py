"""A run's tables and its site, on disk as Parquet and JSON."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from pagekin._utils.parallel import LOCAL
from pagekin.io import run_folder
from pagekin.io.atomic import PathLike
from pagekin.settings import Settings
from pagekin.site.model import Site
from pagekin.urls.identity import UrlRules

VALUES = "values.json"


def save_parts(folder: Path, parts: Mapping[str, Any]) -> None:
    """Write each frame to a file of its name, and everything else to one JSON file."""
    folder.mkdir(exist_ok=True)
    frames = [name for name, part in parts.items() if isinstance(part, pl.DataFrame)]

    def write(name: str) -> None:
        with (folder / f"{name}.parquet").open("wb") as file:
            parts[name].write_parquet(file, compression="lz4", statistics=False)

    list(LOCAL.map(write, frames))
    values = {name: part for name, part in parts.items() if name not in frames}
    (folder / VALUES).write_text(json.dumps({"frames": frames, "values": values}), encoding="utf-8")


def load_parts(folder: Path) -> dict[str, Any]:
    index = json.loads((folder / VALUES).read_bytes())
    frames = {name: pl.read_parquet((folder / f"{name}.parquet").read_bytes()) for name in index["frames"]}
    return index["values"] | frames


def reading(out: PathLike) -> Any:
    """A context in which a damaged file raises the one message about the run in `out`."""
    return run_folder.reading_run(out, pl.exceptions.PolarsError, pl.exceptions.PanicException)


def save_site(site: Site, settings: Settings, folder: Path) -> None:
    parts = {field.name: getattr(site, field.name) for field in dataclasses.fields(site)}
    save_parts(folder / "site", parts | {"rules": dataclasses.asdict(site.rules)})
    save_parts(folder / "settings", dataclasses.asdict(settings))


def load_site(out: PathLike) -> Site:
    """The pages, links and visits that the run in `out` was made from."""
    folder = run_folder.current(out)
    with reading(out):
        parts = load_parts(folder / "site")
        rules: dict[str, Any] = {name: _tuples(value) for name, value in parts.pop("rules").items()}
        return Site(**parts, rules=UrlRules(**rules))


def load_settings(out: PathLike) -> Settings:
    folder = run_folder.current(out)
    with reading(out):
        return Settings(**load_parts(folder / "settings"))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
