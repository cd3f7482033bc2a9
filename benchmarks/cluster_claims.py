"""Xu and Weng's two claims on real data: that content lowers clusters' entropy, and that pruning does.

    python benchmarks/cluster_claims.py DATA FOLDER

DATA holds wikispeedia/ and semicomplete/. Wikispeedia is written to FOLDER as a site, and its pages are
given their editors' subjects as topics. The clustering does not see those. semicomplete has no such
labels, so its entropy is over the topics learned from its text, which favours content.
"""

import sys
from itertools import product
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import wikispeedia

from pagekin import Settings, read_site
from pagekin._utils.sparse import one_hot
from pagekin.cluster.measures import cluster_entropy
from pagekin.cluster.pipeline import cluster_site
from pagekin.cluster.topics import find_topics
from pagekin.content.vectors import read_content


def editors_topics(data: Path, site):
    subjects = {
        unquote(one["name"]): "/".join((one["subject"] or "").split("/")[:2])
        for one in wikispeedia.records(data, "articles")
    }
    names = (unquote(url).removeprefix("/").removesuffix(".html") for url in site.works["url"])
    return one_hot(np.unique([subjects.get(name, "") for name in names], return_inverse=True)[1])


def report(name: str, site, topics=None) -> None:
    """Entropy is summed over topics and weighted by cluster size, over the pages that every run places."""
    content = read_content(site)
    topics = find_topics(site.works, content) if topics is None else topics
    trials = list(product(("graph", "card"), (0, 0.5), (False, True)))
    found = [
        cluster_site(site, content, Settings(method=method, alpha=alpha, prune=prune)).cluster
        for method, alpha, prune in trials
    ]
    compared = np.min(found, axis=0) >= 0
    for (method, alpha, prune), labels in zip(trials, found, strict=True):
        labels = np.unique(labels[compared], return_inverse=True)[1]
        entropy = cluster_entropy(labels, topics[np.flatnonzero(compared)]) * topics.shape[1]
        mean = np.average(entropy, weights=np.bincount(labels))
        cells = f"{name}, {compared.sum():,} pages", method, alpha, prune, len(entropy), f"{mean:.2f}"
        print("", *cells, "", sep=" | ", flush=True)


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    print("| Data | Method | Alpha | Pruned | Clusters | Entropy |\n|---|---|--:|---|--:|--:|")
    wikispeedia.write(data, folder)
    wiki = read_site(folder / "access.log", folder / "site")
    report("Wikispeedia", wiki, editors_topics(data, wiki))
    report("semicomplete", read_site(data / "semicomplete/access.log.gz", data / "semicomplete/site.tar.gz"))
