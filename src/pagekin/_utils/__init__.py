"""Helpers that know nothing of web sites."""
