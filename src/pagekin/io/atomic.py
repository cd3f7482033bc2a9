"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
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


def check_output(out: PathLike, *inputs: object) -> None:
    """Refuse to write a result over an input, or over a file in an input folder. Only paths are looked at."""
    out = Path(out)
    for source in (Path(one) for one in inputs if isinstance(one, str | os.PathLike) and out.exists()):
        if os.path.exists(source) and out.samefile(source):  # noqa: PTH110, as Path raises for a long URL
            raise PagekinError(f"{out} is also an input, and would be lost. Write to another file.")
        if out.resolve().is_relative_to(source.resolve()) or out.parent.resolve().is_relative_to(
            source.resolve()
        ):
            raise PagekinError(
                f"{out} is inside the input {source}, and would be lost. Write to another file."
            )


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
