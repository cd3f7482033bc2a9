"""Fuzzy clusters of pages, from use, content and links."""
