"""Dead links, anchors and files as findings, and the redirects that would mend them."""

from collections.abc import Iterator

import polars as pl

from pagekin.advice.finding import REDIRECTS, Finding
from pagekin.urls.editions import unmarked
from pagekin.urls.private import holds_secret


def without_traffic(dead: pl.DataFrame) -> pl.DataFrame:
    """`Audit.dead` with `visits` and `private`. A link may hold a secret, even on a public page."""
    return dead.with_columns(
        visits=pl.lit(0, pl.UInt32), private=holds_secret(pl.col("url")) & (pl.col("role") == "link")
    )


def broken(dead: pl.DataFrame) -> Iterator[tuple[str, Finding]]:
    """The kind and finding for each row of `Audit.dead` with `visits` and `private`."""
    kind, url, href = pl.col("kind"), pl.col("url"), pl.col("href")
    fragment = ("#" + pl.col("fragment")).fill_null("")
    # The same target in each language or version is one cause.
    dead = dead.with_columns(cause=pl.when("is_external").then(url).otherwise(unmarked(url)))
    target = url.min().over(kind, "cause")
    target += (
        pl.when(url.n_unique().over(kind, "cause") > 1)
        .then(pl.lit(" (in several editions)"))
        .otherwise(pl.lit(""))
    )
    cause = (
        pl.when(kind == "broken_anchor").then(pl.format("links lead to missing anchors in {}", target))
        .when(kind == "broken_file").then(pl.format("pages load {}, which is missing", target))
        .otherwise(pl.format("links lead to {}, which does not exist", target))
    )  # fmt: skip
    # An editor searches the page for the link as it is written. A query may be personal.
    written = pl.format(" The {} is written as “{}”.", "role", href.str.replace(r"\?[^#]*", ""))
    rows = dead.select(
        "kind",
        subject=pl.format("{} {}{}", pl.col("source_key").fill_null(""), "key", fragment),
        url=url + fragment,
        source=pl.col("source").fill_null(""),
        reason=pl.col("reason")
        + pl.when(href.str.replace(r"\?[^#]*", "") != url + fragment).then(written).otherwise(pl.lit("")),
        cause_text=cause,
        cause="cause",
        text=pl.when(pl.col("text") != "").then("text"),
        fix="fix",
        visits="visits",
        private="private",
    )
    for (
        name,
        subject,
        to,
        source,
        reason,
        cause_text,
        cause_subject,
        text,
        fix,
        visits,
        private,
    ) in rows.iter_rows():
        urls = [to, source] if source else [to]
        details = {
            "cause_subject": cause_subject,
            "source": source,
            "text": text,
            "fix": fix,
            "private": private,
        }
        yield name, Finding(subject, urls, reason, visits, cause_text, **details)


def redirect_list(dead: pl.DataFrame) -> pl.DataFrame:
    """The likeliest fix for each dead page or file, by visits lost. A server cannot redirect an anchor."""
    dead = dead.filter(pl.col("kind") != "broken_anchor", ~pl.col("is_external"))
    dead = dead.with_columns(votes=pl.col("fix").count().over("url", "fix"))
    best = (
        dead.sort("votes", "fix", "evidence", descending=[True, False, False])
        .group_by("url")
        .agg(
            pl.col("fix", "evidence").first(),
            pl.col("visits").sum(),
            links=pl.col("source").count(),
            private=pl.col("private").all(),
        )
    )
    best = best.drop_nulls("fix").select(REDIRECTS.names()).cast(REDIRECTS)
    return best.sort("visits", "links", "url", descending=[True, True, False])
