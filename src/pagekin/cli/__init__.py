"""The command line. Each command is a thin call of a public library function."""

import gc
import importlib
import os
import signal
import sys

import click

from pagekin import __version__
from pagekin._utils import process
from pagekin._utils.parallel import CORES
from pagekin.cli.terminal import fail
from pagekin.errors import PagekinError

# Each command is `command` in the module of its name. Those modules import the library only
# when run, which keeps --help quick.
COMMANDS = (
    "demo",
    "analyze",
    "check",
    "sessions",
    "pages",
    "recommend",
    "train",
    "classify",
    "suggest",
    "evaluate",
    "serve",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        cmd_name = cmd_name.replace("analyse", "analyze")
        return importlib.import_module(f"pagekin.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="pagekin")
def cli() -> None:
    """Find which pages of a site belong together, from what visitors do and what the pages say."""


def main() -> None:
    # Leaving by an exception lets drafts and scratch folders be removed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    os.environ.update(process.allocator_settings(CORES) | os.environ)
    process.tune()
    try:
        cli(prog_name="pagekin")
    except (PagekinError, OSError) as error:
        fail(str(error))
    finally:
        gc.freeze()  # or Python searches every object for cycles, several times, as it exits
