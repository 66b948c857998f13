"""Tells open pages about changes, through the channel layer."""
