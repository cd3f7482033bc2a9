"""Find which pages of a web site belong together, from what visitors do and what the pages say."""

__version__ = "0.1.0"
