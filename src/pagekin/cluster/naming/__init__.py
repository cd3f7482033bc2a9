"""Names and keywords for clusters."""
