"""The passes over the requests: scan and encode, deduplicate, profile, filter views and sessionize."""
