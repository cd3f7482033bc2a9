"""A simulated log of given visits."""

from samples import line, write


def walks(*paths):
    """Write a log in which each path is one visitor's, ten minutes after the one before."""
    lines = []
    for who, path in enumerate(paths):
        referrers = ["-", *(f"https://example.org{url}" for url in path)]
        lines += (line(600 * who + 20 * n, url, who, referrer=referrers[n]) for n, url in enumerate(path))
    return write("access.log", *lines)
