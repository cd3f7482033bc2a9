"""Main text and links of each HTML file in a folder, by trafilatura."""

import json
import sys
from pathlib import Path

import trafilatura

with Path(sys.argv[2]).open("w", encoding="utf-8") as out:
    for path in sorted(Path(sys.argv[1]).rglob("*.html")):
        text = trafilatura.extract(path.read_bytes(), include_links=True)
        print(json.dumps({"url": str(path), "text": text}), file=out)
