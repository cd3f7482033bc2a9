"""One self-contained HTML file, from a template and the styles and scripts that it names."""

import base64
import hashlib
import json
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup


def render(template: str, **values: Any) -> str:
    """Fill a file of `templates/`. Every value is escaped."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["bundle"] = _bundle
    environment.filters.update(digest=_digest, data=_data, number="{:,}".format, percent=_percent)
    return environment


def _bundle(folder: str, *names: str) -> Markup:
    files = resources.files(__package__) / folder
    return Markup("\n".join((files / name).read_text(encoding="utf-8") for name in names))


def _digest(script: str) -> str:
    """What a content security policy calls this script, so that no other may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def _data(value: Any) -> Markup:
    """JSON that cannot end its script element. Jinja's `tojson` is larger: it escapes all but ASCII."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else f"{share:.{decimals}%}"
