"""Who may see the report and traffic: whoever has the server's token.

The client's address proves nothing, since a proxy on the same machine looks like a local client.
"""

import hashlib
import os
import secrets
from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response

from pagekin.errors import PagekinError

TOKEN_VARIABLE = "PAGEKIN_TOKEN"
MIN_TOKEN_CHARS = 16  # too many to guess over HTTP


def choose_token(given: str | None) -> str:
    """The caller's token, or the environment's, or a new random one."""
    token = given or os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24)
    if len(token) < MIN_TOKEN_CHARS:
        raise PagekinError(
            f"The server's token has {len(token)} characters, but needs at least {MIN_TOKEN_CHARS}. "
            f"Set {TOKEN_VARIABLE} to the output of: openssl rand -hex 24"
        )
    return token


def require_token(token: str) -> Callable[[Request, Response], Awaitable[None]]:
    """A dependency that admits `?token=`, `Authorization: Bearer`, or the cookie that either sets."""
    # Cookies are shared by all ports of a host, so each server names its own.
    digest = _digest(token)
    cookie, proof = f"pagekin-{digest[:8]}", digest[8:]

    async def check(request: Request, response: Response) -> None:
        given = (
            request.query_params.get("token") or request.headers.get("authorization", "").partition(" ")[2]
        )
        if secrets.compare_digest(_digest(given), digest):
            response.set_cookie(cookie, proof, path=None, httponly=True, samesite="strict")
        elif not secrets.compare_digest(request.cookies.get(cookie, "").encode(), proof.encode()):
            raise HTTPException(
                403,
                "This shows the site's traffic. Open the address that pagekin serve printed, with its token.",
            )
        response.headers.update({"Cache-Control": "private, no-store", "Referrer-Policy": "no-referrer"})

    return check


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
