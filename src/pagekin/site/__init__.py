"""Pages, links and visits, joined into one `Site`."""
