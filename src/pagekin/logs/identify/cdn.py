"""The addresses from which CDNs fetch a site's pages. Other CDNs are known by how they behave."""

import ipaddress
from functools import cache, lru_cache

import polars as pl

from pagekin._utils.frames import once_each

_RANGES = (
    # Cloudflare: https://www.cloudflare.com/ips/, in MISP's warning lists' copy of 11 August 2026.
    "103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 108.162.192.0/18 "
    "131.0.72.0/22 141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 188.114.96.0/20 "
    "190.93.240.0/20 197.234.240.0/22 198.41.128.0/17 2400:cb00::/32 2405:8100::/32 2405:b500::/32 "
    "2606:4700::/32 2803:f800::/32 2a06:98c0::/29 2c0f:f248::/32 "
    # Fastly: https://api.fastly.com/public-ip-list, in the same project's copy of 19 August 2026.
    "23.235.32.0/20 43.249.72.0/22 103.244.50.0/24 103.245.222.0/23 103.245.224.0/24 104.156.80.0/20 "
    "140.248.64.0/18 140.248.128.0/17 146.75.0.0/17 151.101.0.0/16 157.52.64.0/18 167.82.0.0/17 "
    "167.82.128.0/20 167.82.160.0/20 167.82.224.0/20 172.111.64.0/18 185.31.16.0/22 199.27.72.0/21 "
    "199.232.0.0/16 2a04:4e40::/32 2a04:4e42::/32 "
    # CloudFront: https://ip-ranges.amazonaws.com/ip-ranges.json of 22 August 2026,
    # in the copy at github.com/joetek/aws-ip-ranges-json: the service CLOUDFRONT_ORIGIN_FACING.
    "3.29.57.0/26 3.172.0.0/17 13.124.199.0/24 15.158.0.0/16 18.68.0.0/16 24.110.128.0/17 52.46.0.0/18 "
    "52.82.128.0/23 52.82.134.0/23 54.182.128.0/20 54.182.144.0/21 54.182.154.0/23 54.182.156.0/22 "
    "54.182.160.0/21 54.182.172.0/22 54.182.176.0/21 54.182.184.0/22 54.182.188.0/23 54.182.224.0/21 "
    "54.182.240.0/21 54.182.248.0/22 54.239.134.0/23 54.239.170.0/23 54.239.204.0/22 54.239.208.0/21 "
    "64.252.64.0/18 64.252.128.0/18 70.132.0.0/18 130.176.0.0/18 130.176.64.0/21 130.176.72.0/22 "
    "130.176.76.0/24 130.176.78.0/23 130.176.80.0/22 130.176.86.0/23 130.176.88.0/21 130.176.96.0/19 "
    "130.176.128.0/21 130.176.136.0/23 130.176.140.0/22 130.176.144.0/20 130.176.160.0/19 130.176.192.0/19 "
    "204.246.166.0/24 205.251.218.0/24 2600:9000:1000::/36 2600:9000:5200::/40 2600:9000:6000::/36 "
)


def is_edge(networks: pl.Series) -> pl.Series:
    """Which of `clients.networks` are a CDN's. Only those that start like a range are compared exactly."""
    edge = networks.str.contains(_starts()).fill_null(False)
    rows = edge.arg_true()
    exact = once_each(networks.gather(rows), lambda each: pl.Series(map(_in_range, each), dtype=pl.Boolean))
    return edge.scatter(rows, exact) if len(rows) else edge


@cache
def _ranges() -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    return list(map(ipaddress.ip_network, _RANGES.split()))


@cache
def _starts() -> str:
    """A pattern for the first two numbers of any address in a range."""
    starts = set()
    for network in _ranges():
        bits, mark = (16, ".") if network.version == 4 else (32, ":")
        for part in network.subnets(new_prefix=max(bits, network.prefixlen)):
            starts.add(f"[{mark}]".join(str(part).split(mark)[:2]))
    return rf"^(?:{'|'.join(sorted(starts))})(?:[.:]|$)"


@lru_cache(maxsize=1 << 16)
def _in_range(network: str) -> bool:
    try:
        address = ipaddress.ip_address(network + ("::" if ":" in network else "0"))
    except ValueError:
        return False
    return any(address in one for one in _ranges())
