"""The replies of an unfinished crawl, kept so that it can go on where it stopped."""

import hashlib
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pagekin import __version__
from pagekin.io.atomic import replacing
from pagekin.pages.crawl.fetcher import Reply

RESUME_SECONDS = 12 * 3600  # under a day, so that a nightly run never sees yesterday's pages


@dataclass(frozen=True)
class ReplyCache:
    """A file for each reply. With no folder, nothing is kept."""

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
