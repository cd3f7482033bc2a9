"""A polite crawl of one site."""
