"""Logs to sessions: real ones against GoAccess, and simulated ones in every format and at size."""

import bz2
import gzip
import json
import lzma
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import zstandard
from timing import PAGEKIN, Job

REAL = ("semicomplete/access.log.gz", "logs/shop-2019.log.gz")  # in the data folder
PAGES, AGENTS, SECTIONS = 20_000, 2_000, 40
CHUNK = 500_000  # lines, and six hours
START = 1_767_225_600  # 1 January 2026
BOT = "Mozilla/5.0 (compatible; {}/2.1; +https://crawler.example/about)"
BROWSER = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0 Safari/537.36"
)

_COMMON = '{client} - - [{clf}] "GET {url} HTTP/1.1" {status} {size}'
_COMBINED = _COMMON + ' "{referrer}" "{agent}"'
FORMATS = {
    "combined": _COMBINED,
    "common": _COMMON,
    "virtual host": f'www.example.org:443 {_COMBINED} "-" rt=0.004',
    "syslog": "Jan  1 00:00:00 web1 nginx[71]: " + _COMBINED,
    "IIS": "{date} {clock} 10.0.0.4 GET {url} - 443 - {client} {plus} {referrer} {status} 0 0 15",
    "CloudFront": "{date}\t{clock}\tFRA2\t{size}\t{client}\tGET\td1.cloudfront.net\t{url}"
    "\t{status}\t{referrer}\t{escaped}\t-\t-\tHit\tMRVMF7KydIvxMWfJ\twww.example.org\thttps\t217\t0.001\t-\tTLSv1.3",
    "ALB": "h2 {date}T{clock}.{size}Z app/web/50dc6c {client}:2817 10.0.0.1:80 0.001 0.102 0.000 "
    '{status} {status} 225 {size} "GET https://www.example.org:443{url} HTTP/2.0" "{agent}" TLS TLSv1.3',
    "S3": "b659b576" * 8 + ' bucket [{clf}] {client} - 3E57427F WEBSITE.GET.OBJECT key "GET {url} HTTP/1.1" '
    '{status} - {size} {size} 10 9 "{referrer}" "{agent}" -',
    "HAProxy": "{client}:55008 [{local}.584] web~ back/one 0/0/0/72/72 {status} {size} "
    '- - ---- 5/4/0/1/0 0/0 {{{referrer}|{agent}}} "GET {url} HTTP/1.1"',
    "Caddy": '{{"level":"info","ts":{second}.{size},"request":{{"client_ip":"{client}","method":"GET",'
    '"host":"www.example.org","uri":"{url}","headers":{{"User-Agent":["{agent}"],"Referer":["{referrer}"]}}}},'
    '"size":{size},"status":{status}}}',
    "--log-format": '{date}T{clock}+00:00|{client}|{status}|"GET {url} HTTP/1.1"|"{referrer}"|"{agent}"',
    "CSV": '{date} {clock},{client},{url},{status},{referrer},"{agent}"',
}
HEADERS = {
    "IIS": "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip "
    "cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken\n",
    "CSV": "time,ip,url,status,referrer,user_agent\n",
}
CUSTOM = '$time_iso8601|$remote_addr|$status|"$request"|"$http_referer"|"$http_user_agent"'
OPENERS = {
    "": partial(open, mode="wb"),
    ".gz": partial(gzip.open, mode="wb", compresslevel=6),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb", preset=1),
    ".zst": partial(zstandard.open, mode="wb"),
}


def requests(chunk: int, greedy: bool) -> pl.DataFrame:
    """CHUNK requests: a fifth are views, two thirds their assets, and the rest declared bots'.

    If `greedy`, the bots' requests and the assets are instead one visitor's requests for pages.
    """
    random = np.random.default_rng(chunk)
    count = CHUNK // 5

    def popular(size: int, among: int) -> np.ndarray:
        return (among ** random.random(size)).astype(np.int64) - 1

    def page(number: pl.Expr) -> pl.Expr:
        return pl.format("/section-{}/an-article-about-something-{}/", number % SECTIONS, number)

    first = np.append(True, random.random(count - 1) < 0.3)
    session = np.cumsum(first) - 1
    person = random.integers(0, 3_000_000, count)[session]
    step = np.arange(count) - np.flatnonzero(first)[session]
    second = random.integers(0, 21_600, count)[session] + step * 60 + random.integers(0, 50, count)
    views = pl.DataFrame({"person": person, "second": second, "first": first, "page": popular(count, PAGES)})
    views = views.with_columns(
        own="https://www.example.org" + page(pl.col("page")),
        agent=pl.format(BROWSER, pl.Series(popular(3_000_000 // 30, AGENTS)[person // 30])),
    ).with_columns(
        url=page(pl.col("page")) + pl.when(pl.col("first"), pl.col("person") % 5 == 0)
        .then(pl.format("?utm_source=mail&fbclid=Iw{}", "person"))
        .otherwise(pl.lit("")),
        referrer=pl.when("first").then(pl.lit("https://www.google.com/")).otherwise(pl.col("own").shift()),
    )  # fmt: skip
    assets = views[random.integers(0, count, CHUNK * 2 // 3)].with_columns(
        url=pl.format("/static/images/picture-{}.png", pl.Series(popular(CHUNK * 2 // 3, 5_000))),
        referrer="own",
    )
    rest = CHUNK - len(views) - len(assets)
    bots = pl.DataFrame({"person": random.integers(0, 200, rest), "second": random.integers(0, 21_600, rest)})
    bots = bots.with_columns(
        url=page(pl.lit(pl.Series(random.integers(0, PAGES, rest)))),
        referrer=pl.lit("-"),
        agent=pl.format(
            BOT, pl.Series(["Googlebot", "bingbot", "AhrefsBot"]).gather(random.integers(0, 3, rest))
        ),
    )
    others = pl.concat([assets.select(bots.columns), bots])
    if greedy:
        numbers = pl.lit(pl.Series(random.integers(0, PAGES, len(others))))
        others = others.with_columns(
            person=pl.lit(7, pl.Int64), url=page(numbers), agent=pl.lit(BROWSER.format(1))
        )
    frame = pl.concat([views.select(bots.columns), others]).sort("second", maintain_order=True)
    person, time = pl.col("person"), pl.from_epoch("second")
    return frame.with_columns(
        pl.col("second") + START + chunk * 21_600,
        client=pl.format("11.{}.{}.{}", person // 65_536, person // 256 % 256, person % 256),
        status=pl.Series(random.choice([200, 304, 301, 404], CHUNK, p=[0.9, 0.07, 0.02, 0.01])),
        size=pl.Series(random.integers(100, 99_999, CHUNK)),
    ).with_columns(time=time)


def lines(count: int, template: str, greedy: bool) -> Iterator[bytes]:
    time, agent = pl.col("time").dt, pl.col("agent").str
    derived = {
        "clf": time.strftime("%d/%b/%Y:%H:%M:%S +0000"),
        "local": time.strftime("%d/%b/%Y:%H:%M:%S"),
        "date": time.strftime("%Y-%m-%d"),
        "clock": time.strftime("%H:%M:%S"),
        "plus": agent.replace_all(" ", "+"),
        "escaped": agent.replace_all(" ", "%20"),
    }
    parts = [
        part
        for text, name, _, _ in string.Formatter().parse(template + "\n")
        for part in (pl.lit(text), *([derived.get(name, pl.col(name))] if name else []))
    ]
    for chunk, start in enumerate(range(0, count, CHUNK)):
        yield (
            requests(chunk, greedy)
            .head(count - start)
            .select(pl.concat_str(parts).str.join())
            .item()
            .encode()
        )


def write(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a log, unless an earlier run has."""
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        with OPENERS.get(path.suffix, OPENERS[""])(draft) as file:
            for chunk in chunks:
                file.write(chunk)
        draft.replace(path)


def write_log(path: Path, count: int, format: str = "combined", greedy: bool = False) -> None:
    write(path, chain([HEADERS.get(format, "").encode()], lines(count, FORMATS[format], greedy)))


def write_real(path: Path, count: int, sources: Sequence[Path]) -> None:
    """Real logs over and over, each time with other clients and on a later day."""
    text = pl.concat(pl.read_lines(gzip.decompress(source.read_bytes())) for source in sources).to_series()
    parts = text.str.extract_groups(r"^(?P<client>\S+) [^\[]*\[[^:]+(?P<rest>.*)").struct.unnest()
    parts = parts.with_columns(
        pl.col("client").rank("dense"), day=text.str.extract(r"\[([^:]+)").rank("dense")
    )

    def copies() -> Iterator[bytes]:
        for copy, start in enumerate(range(0, count, len(parts))):
            client = pl.col("client") + copy * pl.max("client")
            day = pl.from_epoch(START // 86_400 + pl.col("day") + copy, "d").dt.strftime("%d/%b/%Y")
            line = pl.format("{} - - [{}{}\n", address(client), day, "rest")
            yield parts.select(line.head(count - start).str.join()).item().encode()

    write(path, copies())


def write_views(path: Path, count: int, urls: int) -> None:
    """A simulated shop whose assets are on a CDN: every line is a view, in visits of four clicks."""

    def chunks() -> Iterator[bytes]:
        for start in range(0, count, CHUNK):
            n = pl.int_range(start, min(start + CHUNK, count), dtype=pl.Int64)
            person, page = n // 4 * 7919 % (count // 8), n * 104_729 % urls
            url = pl.format(
                "/shop/aisle-{}/filter/brand-{},size-{}", page % SECTIONS, page // 977, page % 977
            )
            line = pl.format(
                '{} - - [{} +0000] "GET {} HTTP/1.1" 200 5120 "{}" "{}"\n',
                address(person),
                pl.from_epoch(START + n // 40 + n % 4 * 37).dt.strftime("%d/%b/%Y:%H:%M:%S"),
                url,
                pl.when(n % 4 > 0).then("https://www.example.org" + url.shift()).otherwise(pl.lit("-")),
                pl.format(BROWSER, person % 50),
            )
            yield pl.select(line.str.join()).item().encode()

    write(path, chunks())


def address(number: pl.Expr) -> pl.Expr:
    return pl.format("11.{}.{}.{}", number % 256, number // 256 % 256, number // 65_536)


def counts(stdout: str) -> str:
    summary = json.loads(stdout)
    return f"{summary['views']:,} views in {summary['sessions']:,} sessions"


def jobs(data: Path, work: Path) -> list[Job]:
    def ours(task: str, tool: str, name: str, make: Callable[[Path], None], *options: str) -> Job:
        command = [*PAGEKIN, "sessions", work / name, "--out", "views.parquet", "--json", *options]
        return Job(task, tool, command, partial(make, work / name), counts, large=name.startswith("50m"))

    def against_goaccess(task: str, name: str, make: Callable[[Path], None]) -> list[Job]:
        command = ["goaccess", work / name, "--log-format=COMBINED", "--no-progress", "-o", "goaccess.json"]
        peer = Job(task, "GoAccess", command, partial(make, work / name), needs="goaccess")
        return [ours(task, "pagekin", name, make), peer]

    def simulated(count: int, format: str = "combined", greedy: bool = False) -> Callable[[Path], None]:
        return partial(write_log, count=count, format=format, greedy=greedy)

    each, size = "1M simulated log lines, by kind", "Simulated log lines, by number"
    real = partial(write_real, count=2_000_000, sources=[data / name for name in REAL])
    names = {format: f"1m-{format.strip('-')}.{'csv' if format == 'CSV' else 'log'}" for format in FORMATS}
    options = {"--log-format": ("--log-format", CUSTOM)}
    return [
        *against_goaccess("2M real log lines to sessions", "2m-real.log", real),
        *(
            ours(each, kind, names[kind], simulated(1_000_000, kind), *options.get(kind, ()))
            for kind in FORMATS
        ),
        *(ours(each, f"combined, {end}", f"1m.log{end}", simulated(1_000_000)) for end in OPENERS if end),
        ours(
            size,
            "2M, each another URL",
            "urls.log.zst",
            partial(write_views, count=2_000_000, urls=2_000_003),
        ),
        ours(size, "5M, of which 4M are one visitor's", "greedy.log.zst", simulated(5_000_000, greedy=True)),
        ours(size, "50M, all views", "50m.log.zst", partial(write_views, count=50_000_000, urls=20_011)),
    ]
