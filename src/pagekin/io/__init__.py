"""Files: atomic writes, tables, saved objects and the run's folder."""
