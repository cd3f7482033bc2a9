"""Dead links, anchors and files as findings, and the redirects that would mend them."""

import polars as pl

from pagekin.advice.finding import EXAMPLES, REDIRECTS, URL_BREAK
from pagekin.linkcheck.dead_links import NO_SCHEME
from pagekin.urls.editions import unmarked
from pagekin.urls.private import holds_secret


def without_traffic(dead: pl.DataFrame) -> pl.DataFrame:
    """`Audit.dead` with `visits` and `private`. A link may hold a secret, even on a public page."""
    return dead.with_columns(
        visits=pl.lit(0, pl.UInt32),
        former_visits=pl.lit(0, pl.UInt32),
        private=holds_secret(pl.col("url")) & (pl.col("role") == "link"),
    )


def broken(dead: pl.DataFrame) -> pl.DataFrame:
    """A finding for each row that `without_traffic` gives, in the columns of `FINDINGS`."""
    fragment = ("#" + pl.col("fragment")).fill_null("")
    target = pl.col("url") + fragment
    href = pl.col("href").str.replace(r"\?[^#]*", "")  # a query may be personal
    # An editor searches the page for the link as it is written.
    written = pl.when(href != target).then(pl.format(" The {} is written as “{}”.", "role", href))
    return _with_causes(dead).select(
        *("kind", "visits", "cause_text", "cause_subject", "fix", "private"),
        subject=pl.format("{} {}{}", pl.col("source_key").fill_null(""), "key", fragment),
        urls=pl.concat_str(target, "source", separator=URL_BREAK, ignore_nulls=True),
        source="source",
        reason=pl.col("reason") + written.fill_null(""),
        text=pl.when(pl.col("text") != "").then("text"),
    )


def _with_causes(dead: pl.DataFrame) -> pl.DataFrame:
    """A cause is one target in all its languages and versions, or a whole folder that the site lacks."""
    kind, url, cause = pl.col("kind"), pl.col("url"), pl.col("cause_subject")
    dead = dead.with_columns(lost=pl.when(~pl.col("private")).then("absent_folder"))
    dead = dead.with_columns(lost=pl.when(url.n_unique().over(kind, "lost") > EXAMPLES).then("lost"))
    dead = dead.with_columns(
        cause_subject=pl.coalesce("lost", pl.when("is_external").then(url), unmarked(url))
    )
    editions = pl.when(url.n_unique().over(kind, cause) > 1).then(pl.lit(" (in several editions)"))
    target = url.min().over(kind, cause) + editions.fill_null("")
    others = pl.when(pl.col("source").has_nulls().over(kind, cause)).then(pl.lit(" and other ways"))
    is_lost = pl.col("lost").is_not_null()
    words = (
        pl.when(kind == "broken_anchor").then(pl.format("links lead to missing anchors in {}", target))
        .when(is_lost).then(pl.format("references lead into {}, which does not exist", "lost"))
        .when(kind == "broken_file").then(pl.format("pages load {}, which is missing", target))
        .otherwise(pl.format("links{} lead to {}, which does not exist", others.fill_null(""), target))
    )  # fmt: skip
    return dead.with_columns(cause_text=words)


def redirect_list(dead: pl.DataFrame) -> pl.DataFrame:
    """The likeliest fix for each dead page or file, by visits lost. A server cannot redirect an anchor."""
    dead = dead.filter(pl.col("kind") != "broken_anchor", ~pl.col("is_external"))
    dead = dead.filter(pl.col("evidence").ne_missing(NO_SCHEME))  # the link is to be mended, not followed
    dead = dead.with_columns(votes=pl.col("fix").count().over("url", "fix"))
    best = (
        dead.sort("votes", "fix", "evidence", descending=[True, False, False])
        .group_by("url")
        .agg(
            pl.col("fix", "evidence").first(),
            pl.col("visits").sum() + pl.col("former_visits").max().fill_null(0),
            links=pl.col("source").count(),
            private=pl.col("private").all(),
        )
    )
    best = best.drop_nulls("fix").select(REDIRECTS.names()).cast(REDIRECTS)
    return best.sort("visits", "links", "url", descending=[True, True, False])
