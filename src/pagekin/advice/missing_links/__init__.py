"""Links that a site lacks."""
