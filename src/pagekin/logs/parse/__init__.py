"""Log lines to fields, in any format."""
