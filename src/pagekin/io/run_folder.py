"""Where runs are kept: in DIR/.pagekin/, behind one pointer that is replaced atomically."""

import codecs
import contextlib
import json
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from isal.isal_zlib import crc32

from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike, replacing, writing_to
from pagekin.io.serialize import FORMAT, DamagedError

HIDDEN = ".pagekin"
POINTER = "current.json"
STAGED = "exports"
COPY_SECONDS = 60  # the files of one run, even when copied or checked out, are dated within this


def holds_run(out: PathLike) -> bool:
    return Path(out, HIDDEN, POINTER).is_file()


@contextlib.contextmanager
def reading(out: PathLike) -> Iterator[Path]:
    """Give the folder of the last complete run in `out`. Damage met while reading it raises one message."""
    if not holds_run(out):
        raise PagekinError(f"There is no saved run in {out}. Make one with: pagekin analyze ... --out {out}")
    pointer = _json_of(Path(out, HIDDEN, POINTER))
    if isinstance(pointer.get("format"), int) and pointer["format"] > FORMAT:
        raise PagekinError(
            f"The run in {out} has format {pointer['format']}, and this pagekin reads up to {FORMAT}. "
            "Upgrade pagekin, or run pagekin analyze again."
        )
    try:
        name = str(pointer.get("run"))
        if not re.fullmatch("run-[0-9a-f]+", name) or not Path(out, HIDDEN, name).is_dir():
            raise DamagedError("its folder is missing")
        yield Path(out, HIDDEN, name)
    except (DamagedError, OSError) as error:
        raise PagekinError(
            f"The saved run in {out} is damaged ({error}). Run pagekin analyze again."
        ) from error


def current(out: PathLike) -> Path:
    """The folder of the last complete run that was saved in `out`."""
    with reading(out) as folder:
        return folder


@contextlib.contextmanager
def claimed(out: PathLike, exports: Sequence[str]) -> Iterator[None]:
    """Hold `out` for one run. This comes before any work, so that a bad folder is refused at once."""
    from filelock import FileLock, Timeout

    if "://" in str(out):
        raise PagekinError(f"--out is {out}, but a run needs a local folder. Copy its files from there.")
    out, hidden = Path(out), Path(out, HIDDEN)
    if out.is_file():
        raise PagekinError(f"{out} is a file, but --out must name a folder.")
    lock = FileLock(hidden.resolve() / "lock", timeout=0, is_singleton=True)  # re-entrant within a thread
    with writing_to(out):
        hidden.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise PagekinError(
                f"Another run is writing to {out}. Wait for it, or choose another --out."
            ) from error
    try:
        for file in (out / name for name in exports):
            if file.exists() and not _is_ours(file):
                raise PagekinError(
                    f"{file} was not written by pagekin, or has been edited since, and would be replaced. "
                    "Move it, or choose another --out."
                )
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def new_run(out: PathLike) -> Iterator[Path]:
    """Give a folder to fill. If the context ends well it becomes the current run of a claimed `out`.

    Files put in its `STAGED` folder then move to `out`. They are all written by then, so a full disk
    cannot leave half of them new.
    """
    folder = Path(out, HIDDEN, f"run-{secrets.token_hex(6)}")
    last = _pointed_to(out)
    with writing_to(out):
        _sweep(out, keep=[last])
        try:
            (folder / STAGED).mkdir(parents=True)
            yield folder
            # The last run's files stay ours too, in case this process dies before it has replaced them all.
            files = {
                new.name: [_checksum(file) for file in (new, Path(out, new.name)) if file.exists()]
                for new in sorted((folder / STAGED).iterdir())
            }
            with replacing(Path(out, HIDDEN, POINTER)) as draft:
                draft.write_text(
                    json.dumps({"format": FORMAT, "run": folder.name, "crc32": files}), encoding="utf-8"
                )
        finally:
            # The run before stays until the next one, for a reader that has just followed the pointer.
            if _pointed_to(out) == folder.name:
                for export in sorted((folder / STAGED).iterdir()):
                    export.replace(Path(out, export.name))
            else:
                _sweep(out, keep=[last])


def _pointed_to(out: PathLike) -> str | None:
    return _json_of(Path(out, HIDDEN, POINTER)).get("run")


def _is_ours(file: Path) -> bool:
    """Whether a file in the output folder is as the last run wrote it."""
    if checksums := _json_of(file.parent / HIDDEN / POINTER).get("crc32"):
        return file.is_file() and _checksum(file) in checksums.get(file.name, ())
    # Outputs are often copied or committed without their hidden folder, and format 1 kept no checksums.
    summary = file.with_name("summary.json")
    if not file.is_file() or not {"version", "settings", "clusters"} <= _json_of(summary).keys():
        return False
    with file.open("rb") as opened:
        looks_ours = file.suffix != ".csv" or opened.read(3) == codecs.BOM_UTF8
    return looks_ours and file.stat().st_mtime <= summary.stat().st_mtime + COPY_SECONDS


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as opened:
        while block := opened.read(1 << 20):
            checksum = crc32(block, checksum)
    return checksum


def _json_of(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _sweep(out: PathLike, keep: list[str | None]) -> None:
    """Remove old runs, and what a killed process left. One that is still open goes next time."""
    for folder in Path(out, HIDDEN).glob("run-*"):
        if folder.name not in keep:
            shutil.rmtree(folder, ignore_errors=True)
