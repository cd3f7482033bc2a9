"""Where each page lies on the report's map."""
