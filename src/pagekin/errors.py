"""The one exception that pagekin raises on purpose."""

import importlib
from types import ModuleType


class PagekinError(ValueError):
    """A fault that the user can mend. The message says what is wrong, where, and how to fix it."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise PagekinError(
            f'This needs the "{extra}" extra ({error.name} is missing). '
            f'In the pagekin source folder, run: python -m pip install ".[{extra}]"'
        ) from error
