"""Where documents come from: folders, archives, WARC files and tables."""
