"""One page, one identity: URL normalisation, link resolution, and editions of a page."""
