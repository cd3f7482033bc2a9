"""File documents into classes, by how much they resemble the inside of a class and not its outside."""
