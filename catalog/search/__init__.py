"""Finds entries: the Chroma index, full-text search and SQL filters."""
