"""Under which prefix a folder's files are served, by the URLs that name them."""

import polars as pl

MAX_DEPTH = 8  # folders in a prefix. A judgement: "/docs/en/stable/" has three.


def prefix_votes(keys: pl.Series, files: pl.Series) -> pl.DataFrame:
    """Each distinct key votes for the shortest prefix after which it names one of the `files`.

    Args:
        files: Keys from the folder's root. The root itself is no evidence, as every prefix has one.

    Returns:
        `host`, `prefix` ("" or such as "/docs") and `votes`, the most first.
    """
    known = files.filter(files != "/").implode()
    host, path = keys.drop_nulls().unique().str.splitn("/", 2).struct.unnest()
    left = pl.DataFrame({"host": host, "rest": "/" + path}).with_columns(prefix=pl.lit(""))
    found = []
    for _ in range(MAX_DEPTH + 1):
        is_file = left["rest"].is_in(known)
        found.append(left.filter(is_file))
        left = left.filter(~is_file)
        folder, rest = left["rest"].str.slice(1).str.splitn("/", 2).struct.unnest()
        left = left.with_columns(prefix=pl.col("prefix") + "/" + folder, rest="/" + rest).drop_nulls()
    votes = pl.concat(found).group_by("host", "prefix").len("votes")
    return votes.sort("votes", "host", "prefix", descending=[True, False, False])
