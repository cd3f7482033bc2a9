"""A small simulated site and its access log, with faults planted for pagekin to find."""

from pathlib import Path

from pagekin.demo.visits import log_lines
from pagekin.demo.website import read_pages, site_files
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike, replacing, writing_to

__all__ = ["write_demo"]

NOTICE = """\
This site and its access log are simulated. `pagekin demo` wrote them.
The pages were written for the demo, and the visits come from a seeded random generator.
"""


def write_demo(folder: PathLike) -> tuple[Path, Path]:
    """Write `site/`, `access.log` and `SIMULATED.txt` in `folder`, and return the first two.

    A site or log that is already there and is not the demo's, or has been edited, is never overwritten.
    """
    site, log, notice = (Path(folder, name) for name in ("site", "access.log", "SIMULATED.txt"))
    pages = read_pages()
    texts = {notice: NOTICE, log: "".join(log_lines(pages))}
    texts |= {site / path.lstrip("/"): text for path, text in site_files(pages).items()}
    with writing_to(folder):
        foreign = [site] if site.exists() and not notice.exists() else []
        foreign += [path for path in texts if path.exists() and path.read_bytes() != texts[path].encode()]
    if foreign:
        raise PagekinError(
            f"{foreign[0]} is not as the demo wrote it, so it was left alone. "
            "Move it away, or choose another folder with --out."
        )
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_bytes(text.encode())
    return site, log
