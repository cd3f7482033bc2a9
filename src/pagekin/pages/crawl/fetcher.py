"""Polite requests: pauses, retries, and limits on size and time."""

import email.utils
import threading
import time
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from pagekin import __version__
from pagekin.pages.crawl.safety import same_origin
from pagekin.pages.sources.documents import MAX_PAGE_BYTES, NOT_A_PAGE, TOO_LARGE, media_type
from pagekin.pages.sources.headers import is_noindex

AGENT = "pagekin"
# Judgements: long enough for a slow server, and short enough that one URL cannot hold up a crawl.
SILENCE_SECONDS = 15
REQUEST_SECONDS = 60
TRIES = 4
FIRST_PAUSE = 1.0  # seconds after a 429 or 503 that names no time; it doubles with each try
OUT_OF_TIME, NO_CONNECTION = "out of time", "no connection"
_BUSY = (429, 503)


@dataclass(frozen=True)
class Reply:
    """What a URL gave. `fault` says why there is no body, when the status does not."""

    status: int = 0
    content_type: str = ""
    location: str | None = None
    noindex: bool = False
    language: str | None = None
    body: bytes = b""
    fault: str | None = None

    @property
    def is_busy(self) -> bool:
        return self.status in _BUSY

    @property
    def failed(self) -> bool:
        """Whether asking again later might go better."""
        return self.status == 0 or self.status == 429 or self.status >= 500


def new_client() -> httpx.Client:
    """A client that keeps no cookies, so that no request is made in a session."""
    return httpx.Client(
        headers={"User-Agent": f"{AGENT}/{__version__} (site analysis crawler)"},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        timeout=SILENCE_SECONDS,
    )


class Fetcher:
    """Shared by the threads that ask one site, so that a pause holds them all. It follows no redirect.

    Attributes:
        deadline: When to stop asking, by `time.monotonic`.
        login: A URL whose user and password go to its own origin, and to no other.
        delay: The least seconds between two requests.
        longest_wait: Asked for a longer pause than this, it asks nothing more.
        refused_wait: The pause, in seconds, that the server asked for and that there was no time for.
    """

    def __init__(self, client: httpx.Client, deadline: float, login: httpx.URL | None = None) -> None:
        self.client, self.deadline, self.login = client, deadline, login or httpx.URL()
        self.delay = self.refused_wait = 0.0
        self.longest_wait = float("inf")
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._next_turn = 0.0

    def get(
        self, url: httpx.URL, *, limit: int = MAX_PAGE_BYTES, any_type: bool = False, method: str = "GET"
    ) -> Reply:
        """Up to `limit` bytes of a page or, with `any_type`, of any file."""
        login = self.login
        auth = (login.username, login.password) if login.username and same_origin(url, login) else None
        for attempt in range(TRIES):
            if not self._wait_turn():
                return Reply(fault=OUT_OF_TIME)
            try:
                with self.client.stream(method, url, auth=auth) as response:
                    if response.status_code not in _BUSY or attempt == TRIES - 1:
                        return self._read(response, limit, any_type)
                    self._back_off(_retry_after(response) or FIRST_PAUSE * 2**attempt)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                # A server may drop a kept-alive connection, which is worth one more try.
                if attempt or not isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
                    fault = str(error) or type(error).__name__
                    return Reply(
                        fault=f"{NO_CONNECTION}: {fault}" if isinstance(error, httpx.ConnectError) else fault
                    )
        raise AssertionError("the last try returns")

    def _wait_turn(self) -> bool:
        while not self.stopped.is_set():
            with self._lock:
                now = time.monotonic()
                if max(now, self._next_turn) >= self.deadline:
                    return False
                if now >= self._next_turn:
                    self._next_turn = now + self.delay
                    return True
                wait = self._next_turn - now
            self.stopped.wait(wait)
        return False

    def _back_off(self, seconds: float) -> None:
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)
            if seconds > self.longest_wait or self._next_turn >= self.deadline:
                self._next_turn = float("inf")
                self.refused_wait = max(self.refused_wait, seconds)
            self.delay = max(self.delay, min(self.delay + FIRST_PAUSE / 10, 2 * FIRST_PAUSE))

    def _read(self, response: httpx.Response, limit: int, any_type: bool) -> Reply:
        status, headers = response.status_code, response.headers
        content_type = headers.get("Content-Type", "text/html")
        if status != httpx.codes.OK:
            return Reply(status, location=headers.get("Location") if response.is_redirect else None)
        if not any_type and not media_type(content_type):
            return Reply(status, fault=NOT_A_PAGE)
        body, end = bytearray(), min(time.monotonic() + REQUEST_SECONDS, self.deadline)
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limit:
                return Reply(status, body=bytes(body[:limit]) if any_type else b"", fault=TOO_LARGE)
            if time.monotonic() > end or self.stopped.is_set():
                return Reply(fault=OUT_OF_TIME if end == self.deadline else "too slow")
        noindex = is_noindex(headers.get_list("X-Robots-Tag"))
        return Reply(status, content_type, None, noindex, headers.get("Content-Language"), bytes(body))


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    date = email.utils.parsedate_tz(value)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None
