"""The redirect and rewrite files of static hosts, read into one kind of rule."""
