import contextlib
import socket
from urllib.parse import urlencode

import click

from pagekin.cli.terminal import say
from pagekin.errors import PagekinError, import_extra


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--model", metavar="MODEL", help="A classifier from `pagekin train`, for /classify.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="0 picks a free one.  [default: 8000]",
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="URL",
    help="A site whose scripts may call this one (CORS). Repeatable.",
)
@click.option("--share-all", is_flag=True, help="Show the report and traffic without the token.")
def command(
    folder: str, model: str | None, host: str, port: int, origins: tuple[str, ...], share_all: bool
) -> None:
    """Answer over HTTP from the run in DIR, and from each new run saved there.

    The report and traffic need the token in the printed address. Set PAGEKIN_TOKEN to choose it.
    """
    uvicorn = import_extra("uvicorn", "serve")
    from pagekin.server import create_app

    app = create_app(folder, model=model, origins=origins, share_all=share_all)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise PagekinError(
            f"Cannot listen on {host} port {port}: {error.strerror or error}. Try another --port or --host."
        ) from error
    with listener:
        # Without this, headers and body go out 40 ms apart. Connections inherit it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"[{host}]" if ":" in host else host
        port = listener.getsockname()[1]
        query = "" if share_all else "?" + urlencode({"token": app.state.token})
        say(f"Serving {folder} at http://{address}:{port}/{query} until Ctrl+C.", err=True)
        # Requests hold visitors' histories, so they are not logged.
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, ws="none")
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
