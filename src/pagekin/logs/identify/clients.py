"""Who asked: one spelling of the address nearest to the person."""

import contextlib
import socket

import polars as pl

from pagekin._utils.frames import once_each, patched

PRIVATE = (
    r"^(?:10\.|127\.|192\.168\.|172\.(?:1[6-9]|2[0-9]|3[01])\.|169\.254\.|::1$|f[cd][0-9a-f]{2}:|fe80:|unix:)"
)
_ADDRESS = r"^(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-f]*:[0-9a-f:.]*:[0-9a-f.]*)$"


def client_addresses(client: pl.Series, forwarded: pl.Series) -> pl.Series:
    """The first public address among those forwarded and the one that connected, or else the first."""
    client = patched(client, client.str.contains(":", literal=True), _plain)
    if not (forwarded.str.len_bytes() > 1).any():
        return client
    first = once_each(forwarded, _first)
    pair = pl.DataFrame({"first": first, "client": client})
    inner = pl.col("first").str.contains(PRIVATE) & pl.col("client").str.contains("[.:]").fill_null(False)
    better = pl.col("first").is_null() | (inner & ~pl.col("client").str.contains(PRIVATE))
    return pair.select(pl.when(better).then("client").otherwise("first")).to_series()


def networks(addresses: pl.Series) -> pl.Series:
    """Each address's IPv4 /24 or IPv6 /48. For a client that was logged by name, its parent domain."""
    pattern = r"^[0-9]+\.[0-9]+\.[0-9]+\.|^[0-9a-f]+(?::[0-9a-f]+){1,2}|\.[^.]+\..*[a-z]$"
    return addresses.str.extract(pattern, 0).str.strip_suffix(":0").fill_null(addresses)


def _first(lists: pl.Series) -> pl.Series:
    hops = lists.str.split(",").to_frame("text").with_row_index().explode("text")
    text = hops["text"].str.strip_chars(" +").str.strip_prefix("%20")
    hops = hops.with_columns(text=text, hop=patched(text, text.str.contains(":", literal=True), _plain))
    private = pl.col("hop").str.contains(PRIVATE)
    # A private address with a port is a backend, in a field that only looks like X-Forwarded-For.
    hops = hops.filter(pl.col("hop").str.contains(_ADDRESS), ~private | (pl.col("hop") == pl.col("text")))
    best = hops.sort(private, maintain_order=True).unique("index", keep="first")
    return lists.clear(len(lists)).scatter(best["index"], best["hop"])


def _plain(addresses: pl.Series) -> pl.Series:
    text = addresses.str.to_lowercase()
    text = patched(text, text.str.starts_with("["), lambda some: some.str.extract(r"^\[([^\]]*)"))
    text = text.str.strip_prefix("::ffff:")
    text = text.str.extract("^([^:]+):[0-9]+$").fill_null(text)
    # IPv6 can be written with its zeros spelled out.
    return patched(
        text, text.str.contains(":0"), lambda some: pl.Series(map(_shortest, some), dtype=pl.String)
    )


def _shortest(address: str) -> str:
    with contextlib.suppress(OSError, ValueError):
        return socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, address))
    return address
