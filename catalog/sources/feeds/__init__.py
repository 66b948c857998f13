"""Feeds: files and addresses that the server reads again on a schedule."""
