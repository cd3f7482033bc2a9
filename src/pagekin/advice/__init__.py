"""What a site's owner should fix."""

# In the order in which findings of equal traffic are listed.
KINDS = (
    "broken_link",
    "orphan",
    "dead_end",
    "buried",
    "bounce_back",
    "duplicate",
    "misfiled",
    "scattered",
    "unfocused",
)
