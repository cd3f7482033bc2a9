"""Options that several commands share, each defined once."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pagekin.errors import PagekinError, import_extra
from pagekin.settings import DEFAULTS, Settings

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def _repeatable(name: str, metavar: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=f"{text} Repeatable.")


INPUT = (
    _repeatable("--host", "NAME", "The site's host name. Other hosts are left out."),
    _repeatable("--include", "REGEX", "Keep only URLs that match."),
    _repeatable("--exclude", "REGEX", "Leave out URLs that match."),
    _repeatable("--keep-param", "NAME", "A query parameter that identifies a page."),
    _repeatable("--rewrite", "REGEX=TEXT", "Rewrite URLs before anything else."),
    _repeatable("--column", "FIELD=NAME", "The column of a table that holds a field, as in url=page_path."),
)
LOGS = (
    click.option("--log-format", metavar="FORMAT", help="An Apache LogFormat or nginx log_format string."),
    click.option(
        "--timeout", type=float, metavar="MINUTES", help="The gap that ends a session.  [default: 30]"
    ),
    click.option("--since", metavar="TIME", help="Leave out requests before this ISO date or time (UTC)."),
    click.option("--until", metavar="TIME", help="Leave out requests after this ISO date or time (UTC)."),
    click.option("--keep-bots", is_flag=True, help="Count bots as visitors."),
    click.option(
        "--keep-suspected",
        is_flag=True,
        help="Count visitors that only behave like bots. Declared bots stay out.",
    ),
    click.option("--all-statuses", is_flag=True, help="Count redirects and errors as views."),
)
PUBLIC = _repeatable(
    "--public", "REGEX", "URLs that may be recommended without other proof that they are public."
)
PAGES = (
    click.option("--prefix", metavar="PATH", help="Where the folder of pages is served, such as /docs/."),
    click.option("--max-pages", type=int, metavar="N", help="Most pages to crawl.  [default: 10000]"),
    click.option("--crawl-minutes", type=float, metavar="N", help="Longest time to crawl.  [default: 30]"),
)
_CONFIG = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False),
    help="A file of settings.  [default: pagekin.toml, if there is one]",
)


def with_settings(*options: Decorator) -> Decorator:
    """Add `options`, and pass them to the command as one `settings`, laid over the settings file."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: str | None, **values: Any) -> Any:
            path = Path(config or "pagekin.toml")
            saved = Settings.load(path) if path.exists() else DEFAULTS
            source = click.get_current_context().get_parameter_source
            ours = {name: values.pop(name) for name in vars(DEFAULTS) if name in values}
            typed = {name: value for name, value in ours.items() if source(name) != ParameterSource.DEFAULT}
            return command(settings=dataclasses.replace(saved, **typed), **values)

        decorated: Command = run
        for option in reversed((*options, _CONFIG)):
            decorated = option(decorated)
        return decorated

    return decorate


def with_workers(command: Command) -> Command:
    """Add --scheduler and --scratch, and pass them to the command as `workers`."""

    @click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
    @click.option("--scratch", metavar="DIR", help="A folder or fsspec URL for spilled data.")
    @functools.wraps(command)
    def run(scheduler: str | None, scratch: str | None, **values: Any) -> Any:
        from pagekin._utils.parallel import Workers

        if scheduler is None:
            return command(workers=Workers(scratch=scratch), **values)
        try:
            client = import_extra("distributed", "dask").Client(scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise PagekinError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
        with client:
            return command(workers=Workers(client, scratch), **values)

    return run
