"""What a site's owner should fix."""

BROKEN = ("broken_link", "broken_anchor", "broken_file")
# In the order in which findings of equal traffic and number are listed.
KINDS = (
    *BROKEN,
    "orphan",
    "dead_end",
    "buried",
    "empty_title",
    "duplicate_title",
    "bounce_back",
    "duplicate",
    "misfiled",
    "scattered",
    "unfocused",
)
# What the pages alone show, with no log and no clustering.
STRUCTURAL = (*BROKEN, "orphan", "dead_end", "empty_title", "duplicate_title")
MISSING_LINK = "missing_link"  # the kind in the ids of links.csv


def kind_named(typed: str) -> str:
    """A kind as people type it, such as "Broken links", as the tables spell it."""
    return typed.strip().lower().replace("-", "_").replace(" ", "_").removesuffix("s")
