"""Fuzzy clusters of pages, from use, content and links.

`pagekin.cluster.measures` gathers the formulas of Xu and Weng's paper.
"""
