"""Raw documents to titles, text and links."""
