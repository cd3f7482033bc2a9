"""The share of exact text neighbours that the approximate search finds: neighbour_recall.py PAGES"""

import sys

import numpy as np

from pagekin import read_site
from pagekin.content.neighbours import best_matches
from pagekin.content.vectors import NEIGHBOURS, read_content

if __name__ == "__main__":
    content = read_content(read_site(pages=sys.argv[1]))
    vectors, found = content.vectors, content.neighbours
    asked = np.random.default_rng(0).permutation(np.flatnonzero(vectors.any(axis=1)))[:1000]
    exact = best_matches(vectors[asked], vectors, NEIGHBOURS + 1)[0]
    hits = [
        np.isin(row[row != page], found[[page]].indices).mean()
        for page, row in zip(asked, exact, strict=True)
    ]
    print(f"{len(vectors):,} pages: recall {np.mean(hits):.3f} at {NEIGHBOURS} neighbours")
