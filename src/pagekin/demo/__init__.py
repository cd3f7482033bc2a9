"""A small simulated site and its access log, with faults planted for pagekin to find."""

from pathlib import Path

from pagekin.demo.visits import log_lines
from pagekin.demo.website import read_pages, site_files
from pagekin.files import PathLike, replacing

__all__ = ["write_demo"]

NOTICE = """\
This site and its access log are simulated. `pagekin demo` wrote them.
The pages were written for the demo, and the visits come from a seeded random generator.
"""


def write_demo(folder: PathLike) -> tuple[Path, Path]:
    """Write `site/`, `access.log` and `SIMULATED.txt` in `folder`, and return the first two."""
    folder = Path(folder)
    pages = read_pages()
    files = {f"site{path}": text for path, text in site_files(pages).items()}
    files |= {"access.log": "".join(log_lines(pages)), "SIMULATED.txt": NOTICE}
    for name, text in files.items():
        with replacing(folder / name) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    return folder / "site", folder / "access.log"
