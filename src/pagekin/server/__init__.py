"""A saved run, and a classifier, over HTTP."""

from pagekin.errors import import_extra

import_extra("fastapi", "serve")

from pagekin.server.app import create_app  # noqa: E402

__all__ = ["create_app"]
