"""Polite requests: pauses, limits on size and time, and a record to resume from."""

import email.utils
import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from pagekin import __version__
from pagekin.io.atomic import replacing
from pagekin.pages.parse.html import forbids_indexing
from pagekin.pages.sources.documents import MAX_PAGE_BYTES, NOT_A_PAGE, TOO_LARGE, media_type

AGENT = "pagekin"
SILENCE_SECONDS = 15
REQUEST_SECONDS = 60
TRIES = 4
FIRST_PAUSE = 1.0  # seconds after a 429 or 503 that names no time; it doubles with each try
RESUME_SECONDS = 12 * 3600  # under a day, so that a nightly run never sees yesterday's pages
OUT_OF_TIME = "out of time"
_BUSY = (429, 503)


@dataclass(frozen=True)
class Reply:
    """What a URL gave. `fault` says why there is no body, when the status does not."""

    status: int = 0
    content_type: str = ""
    location: str | None = None
    noindex: bool = False
    body: bytes = b""
    fault: str | None = None

    @property
    def failed(self) -> bool:
        """Whether asking again later might go better."""
        return self.status == 0 or self.status == 429 or self.status >= 500


class Fetcher:
    """Shared by a crawl's threads, so that a pause holds them all. It never follows a redirect."""

    def __init__(self, client: httpx.Client, seconds: float) -> None:
        client.headers["User-Agent"] = f"{AGENT}/{__version__} (site analysis crawler)"
        self.client = client
        self.deadline = time.monotonic() + seconds
        self.delay = 0.0
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._next_turn = 0.0

    def get(self, url: str, *, limit: int = MAX_PAGE_BYTES, any_type: bool = False) -> Reply:
        for attempt in range(TRIES):
            if not self._wait_turn():
                return Reply(fault=OUT_OF_TIME)
            try:
                with self.client.stream("GET", url, timeout=SILENCE_SECONDS) as response:
                    if response.status_code not in _BUSY or attempt == TRIES - 1:
                        return self._read(response, limit, any_type)
                    self._back_off(_retry_after(response) or FIRST_PAUSE * 2**attempt)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                # A server may drop a kept-alive connection, which is worth one more try.
                if attempt or not isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
                    return Reply(fault=str(error) or type(error).__name__)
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
        return Reply(
            status, content_type, None, forbids_indexing(headers.get("X-Robots-Tag", "")), bytes(body)
        )


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    date = email.utils.parsedate_tz(value)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None


@dataclass(frozen=True)
class Progress:
    """The replies of an unfinished crawl, a file each. With no folder, nothing is kept."""

    folder: Path | None

    def load(self, url: str) -> Reply | None:
        if self.folder is None:
            return None
        path = self._path(self.folder, url)
        try:
            if time.time() - path.stat().st_mtime > RESUME_SECONDS:
                return None
            head, _, body = path.read_bytes().partition(b"\n")
            return Reply(**json.loads(head), body=body)
        except (OSError, ValueError, TypeError):  # absent or damaged, so it is fetched again
            return None

    def save(self, url: str, reply: Reply) -> None:
        if self.folder is not None and not reply.failed:
            head = {name: value for name, value in vars(reply).items() if name != "body"}
            with replacing(self._path(self.folder, url)) as draft:
                draft.write_bytes(json.dumps(head).encode() + b"\n" + reply.body)

    def clear(self) -> None:
        if self.folder is not None:
            for path in self.folder.glob("*"):
                if re.search(r"[0-9a-f]{64}\.reply", path.name):
                    path.unlink(missing_ok=True)
            with suppress(OSError):
                self.folder.rmdir()

    @staticmethod
    def _path(folder: Path, url: str) -> Path:
        return folder / f"{hashlib.sha256(f'{__version__} {url}'.encode()).hexdigest()}.reply"
