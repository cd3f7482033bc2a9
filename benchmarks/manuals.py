"""Real sites: the HTML manuals in Debian's packages, installed or linked from the data folder."""

import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGES = {
    "OpenJDK manual": ("openjdk-17-doc", "/usr/share/doc/openjdk-17-jre-headless/api"),
    "Linux manual": ("linux-doc-6.1", "/usr/share/doc/linux-doc-6.1/html"),
    "Rust manual": ("rust-doc", "/usr/share/doc/rust-doc/html"),
}


def manuals(data: Path) -> Iterator[tuple[str, Path]]:
    """The name and folder of each manual that is at hand."""
    for name, (package, installed) in PACKAGES.items():
        if folder := next(filter(Path.is_dir, (data / package, Path(installed))), None):
            yield name, folder.resolve()
        else:
            print(f"Skipped the {name}: it needs Debian's {package}.", file=sys.stderr)
