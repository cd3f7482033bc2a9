"""The passes over the requests: scan, encode, deduplicate, filter views, sessionize."""
