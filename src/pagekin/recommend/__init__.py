"""Pages to offer visitors: the next ones in a visit, and those on the same subject."""
