"""Checks of the desk's setup, for its owner."""
