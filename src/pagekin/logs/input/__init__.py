"""Finding, opening and splitting log files."""
