"""Who asked: one spelling of the address nearest to the person."""

import contextlib
import ipaddress
import socket

import polars as pl

from pagekin._utils.frames import once_each, patched

PRIVATE = (
    r"^(?:10\.|127\.|192\.168\.|172\.(?:1[6-9]|2[0-9]|3[01])\.|169\.254\.|::1$|f[cd][0-9a-f]{2}:|fe80:|unix:)"
)
# The published edge ranges of Cloudflare, then Fastly. Other CDNs are known by how they behave.
_EDGES = (
    "173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18 108.162.192.0/18 "
    "190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17 162.158.0.0/15 104.16.0.0/13 "
    "104.24.0.0/14 172.64.0.0/13 131.0.72.0/22 "
    "23.235.32.0/20 43.249.72.0/22 103.244.50.0/24 104.156.80.0/20 140.248.64.0/18 140.248.128.0/17 "
    "146.75.0.0/17 151.101.0.0/16 157.52.64.0/18 167.82.0.0/17 172.111.64.0/18 185.31.16.0/22 "
    "199.27.72.0/21 199.232.0.0/16"
)
_EDGES_V6 = ("2400:cb00:", "2606:4700:", "2803:f800:", "2405:b500:", "2405:8100:", "2a06:98c0:", "2c0f:f248:")
_ADDRESS = r"^(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-f]*:[0-9a-f:.]*:[0-9a-f.]*)$"


def _edge_pattern() -> str:
    starts = list(_EDGES_V6)
    for network in map(ipaddress.IPv4Network, _EDGES.split()):
        octets = 2 if network.prefixlen <= 16 else 3
        for part in network.subnets(new_prefix=8 * octets):
            starts.append(r"\.".join(str(part).split(".")[:octets]) + r"\.")
    return f"^(?:{'|'.join(starts)})"


EDGE = _edge_pattern()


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
