"""The default method: consensus Louvain on a graph of text, links and use."""
