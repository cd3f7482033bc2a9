"""Small simulated inputs, and calls of the command line."""

import contextlib
import io
import random
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from pagekin.cli import main

BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:131.0) Gecko/20100101 Firefox/131.0"
SUBJECTS = {
    "tea": "tea leaf kettle teapot oolong jasmine infusion cup steam harvest aroma blend",
    "sailing": "sail mast keel harbour anchor rudder tide wind deck rope buoy compass",
    "chess": "chess pawn bishop knight rook gambit opening endgame checkmate board clock tournament",
    "garden": "garden soil compost seedling spade mulch weed blossom hedge root shed greenhouse",
}


def prose(subject, seed, words=50):
    return " ".join(random.Random(f"{subject} {seed}").choices(SUBJECTS[subject].split(), k=words))


def write(path, *lines):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def site(subjects=("tea", "sailing"), each=4, folder="site"):
    """Write /SUBJECT/N.html for each subject."""
    for subject in subjects:
        for n in range(each):
            write(f"{folder}/{subject}/{n}.html", f"<title>{subject} {n}</title><p>{prose(subject, n)}</p>")
    return folder


def line(second, url, client=1, status=200, referrer="-", agent=BROWSER):
    """A combined log line, `second` seconds into 1 June 2026."""
    minutes, second = divmod(second, 60)
    hours, minute = divmod(minutes, 60)
    day, hour = divmod(hours, 24)
    stamp = f"{day + 1:02}/Jun/2026:{hour:02}:{minute:02}:{second:02} +0000"
    return f'2001:db8:{client:x}::1 - - [{stamp}] "GET {url} HTTP/1.1" {status} 900 "{referrer}" "{agent}"'


def pagekin(*args, status=0):
    """Run the command line in this process, and return its `out` and `err`."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["pagekin", *map(str, args)]),
        mock.patch("signal.signal"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            assert (stop.code or 0) == status, err.getvalue()
    return SimpleNamespace(out=out.getvalue(), err=err.getvalue())
