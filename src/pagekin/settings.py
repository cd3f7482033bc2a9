"""Every choice that a user can make about reading and analysing a site."""

import dataclasses
import difflib
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Self, get_args, get_origin

from pagekin._utils.arguments import checked
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike

METHODS = ("graph", "card", "paper")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the command-line option, and the `pagekin.toml` key, of the same name."""

    # Which URLs count, in logs and pages alike.
    host: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep_param: Sequence[str] = ()
    rewrite: Sequence[str] = ()
    column: Sequence[str] = ()
    # Logs.
    log_format: str | None = None
    timeout: float = 30
    since: str | None = None
    until: str | None = None
    keep_bots: bool = False
    keep_suspected: bool = False
    all_statuses: bool = False
    # Pages.
    prefix: str | None = None
    max_pages: int = 10_000
    crawl_minutes: float = 30
    kinds: Mapping[str, str] = field(default_factory=dict)

    # Checking links.
    elsewhere: Sequence[str] = ()
    external: bool = False
    # Analysis.
    title: str | None = None
    public: Sequence[str] = ()
    method: str = "graph"
    alpha: float = 0.5
    prune: bool = True
    dismiss: Sequence[str] = ()
    fail_on: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    pin: Mapping[str, Sequence[str]] = field(default_factory=dict)
    block: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for spec in dataclasses.fields(self):
            object.__setattr__(self, spec.name, _as_type(spec.name, getattr(self, spec.name), spec.type))
        if self.method not in METHODS:
            raise PagekinError(f"method is {self.method!r}, but must be one of {', '.join(METHODS)}.")
        if not 0 <= self.alpha <= 1:
            raise PagekinError(f"alpha is {self.alpha}, but must be from 0 (use only) to 1 (content only).")
        for name in ("timeout", "max_pages", "crawl_minutes"):
            if not getattr(self, name) > 0:
                raise PagekinError(f"{name} is {getattr(self, name)}, but must be above 0.")

    @classmethod
    @checked
    def load(cls, path: PathLike) -> Self:
        """Read a `pagekin.toml`. Keys may be spelled with hyphens or underscores."""
        known = [spec.name for spec in dataclasses.fields(cls)]
        try:
            table = _parsed(Path(path).read_text(encoding="utf-8-sig"))
            values = {_field_name(key): value for key, value in table.items()}
            for name, inner in values.items():
                for key in inner if isinstance(inner, dict) else ():
                    if _field_name(key) in known:
                        raise PagekinError(f"{key} is under [{name}]. Move it above the first [heading].")
            if unknown := sorted(values.keys() - known):
                if unknown[0] in ("logs", "pages", "out", "previous", "scheduler", "scratch"):
                    raise PagekinError(f"{unknown[0]!r} is not a setting. Give it on the command line.")
                near = difflib.get_close_matches(unknown[0], known, n=1) or known
                raise PagekinError(f"{unknown[0]!r} is not a setting. Try {', '.join(near)}.")
            return cls(**values)
        except UnicodeDecodeError as error:
            raise PagekinError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
        except (OSError, PagekinError) as error:
            raise PagekinError(f"In {path}: {error}") from error


def _parsed(text: str) -> dict[str, Any]:
    """An error quotes its line, as the cause is often a curly quote or a no-break space."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        shown = "".join(one if one.isprintable() else f"<U+{ord(one):04X}>" for one in line.expandtabs())
        hint = " Put a pattern in 'single quotes', where \\ is plain." if "\\" in line else ""
        raise PagekinError(f"{error}, in `{shown}`.{hint}") from error


def _field_name(key: str) -> str:
    return key.replace("-", "_").lower()


def _as_type(name: str, value: object, kind: Any) -> object:
    """`value` as the field's type, allowing the spellings that people type."""
    if get_origin(kind) is Mapping:
        if isinstance(value, Mapping):
            return {
                str(key): _as_type(f"{name} for {key}", one, get_args(kind)[1]) for key, one in value.items()
            }
        wanted = "a table, such as [names]"
    elif kind == Sequence[str]:
        values = (value,) if isinstance(value, str) else value
        if isinstance(values, Sequence) and all(isinstance(one, str) for one in values):
            return tuple(values)
        wanted = "a list of quoted strings"
    elif isinstance("", kind):
        if isinstance(value, kind | date):
            return value.isoformat() if isinstance(value, date) else value
        wanted = "a quoted string"
    else:
        if isinstance(value, kind | int) and isinstance(value, bool) == (kind is bool):
            return value
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
    raise PagekinError(f"{name} is {value!r}, but must be {wanted}.")


DEFAULTS = Settings()
