"""A clear error when a public function is given the wrong type of argument."""

import functools
import inspect
import numbers
import os
from collections.abc import Callable
from types import NoneType, UnionType
from typing import ParamSpec, TypeVar, Union, get_args, get_origin

from pagekin.errors import PagekinError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WIDER: dict[type, type] = {int: numbers.Integral, float: numbers.Real}  # NumPy's numbers count too
_WORDS: dict[type, str] = {
    numbers.Integral: "a whole number",
    numbers.Real: "a number",
    str: "text",
    os.PathLike: "a path",
    NoneType: "None",
}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check each argument that is annotated with plain classes, such as `int | None` or `PathLike`.

    Tables and collections come in too many types for that, and are checked where they are read.
    """
    parameters = inspect.signature(function).parameters
    wanted = {name: _classes(parameter.annotation) for name, parameter in parameters.items()}
    positional = [name for name, one in parameters.items() if one.kind == one.POSITIONAL_OR_KEYWORD]

    @functools.wraps(function)
    def call(*args: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in (*zip(positional, args, strict=False), *named.items()):
            if (classes := wanted.get(name)) and not isinstance(value, classes):
                words = " or ".join(_WORDS.get(kind, f"a {kind.__name__}") for kind in classes)
                raise PagekinError(f"{name} must be {words}, not {type(value).__name__}.")
        return function(*args, **named)

    return call


def _classes(annotation: object) -> tuple[type, ...]:
    """The classes that an annotation allows, or none if it is more than a union of classes."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    classes = []
    for option in options:
        kind = os.PathLike if get_origin(option) is os.PathLike else option
        if (
            not isinstance(kind, type)
            or kind.__module__ in ("typing", "inspect")
            or getattr(kind, "_is_protocol", False)
        ):
            return ()
        classes.append(_WIDER.get(kind, kind))
    return tuple(classes)
