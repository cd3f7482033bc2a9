"""Learning to rank, shared by next-page recommendations and missing links."""
