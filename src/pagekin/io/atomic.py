"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pagekin.errors import PagekinError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft to write, and put it in `path`'s place only if the context ends well."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_not_input(out: PathLike, *inputs: object) -> None:
    """Refuse to write a result over a file that it is made from. Inputs that are not paths are ignored."""
    if Path(out).exists() and any(Path(out).samefile(path) for path in _existing(inputs)):
        raise PagekinError(f"{out} is also an input, and would be lost. Write to another place.")


def check_output(out: PathLike, *inputs: object) -> None:
    """`check_not_input`, and refuse to write over a file inside an input folder too."""
    check_not_input(out, *inputs)
    places = (Path(out).resolve(), Path(out).parent.resolve()) if Path(out).exists() else ()
    for path in _existing(inputs):
        if any(place.is_relative_to(path.resolve()) for place in places):
            raise PagekinError(
                f"{out} is inside the input {path}, and would be lost. Write to another place."
            )


def check_replaceable(out: PathLike, expected: str, is_expected: Callable[[Path], bool]) -> None:
    """Refuse to write over a file that holds something other than `expected`, an earlier output."""
    path = Path(out)
    with writing_to(path):
        if path.is_file() and path.stat().st_size and not is_expected(path):
            raise PagekinError(
                f"{out} is not {expected}, and would be lost. Delete it, or name another file."
            )


def _existing(inputs: Iterable[object]) -> list[Path]:
    # Path.exists raises for a URL that is too long to be a file's name.
    return [Path(one) for one in inputs if isinstance(one, str | os.PathLike) and os.path.exists(one)]  # noqa: PTH110


@contextmanager
def writing_to(path: PathLike) -> Iterator[None]:
    """Turn a full disk or an unwritable folder into a message about `path`."""
    try:
        yield
    except OSError as error:
        raise PagekinError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check its permissions and the free space, or choose another place with --out."
        ) from error
