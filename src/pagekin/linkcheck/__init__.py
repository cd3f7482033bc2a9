"""A site's own links, anchors and files, checked against what its host would serve."""
