"""The least that reading a site can cost: parse each HTML file in a folder on one core, and take its text."""

import sys
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

files = list(Path(sys.argv[1]).rglob("*.html"))
characters = sum(len(LexborHTMLParser(path.read_bytes()).text()) for path in files)
print(f"{len(files):,} files, {characters:,} characters")
