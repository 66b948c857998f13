"""Reads what a message points at and asks for: names, places in a list, pronouns, conditions and attributes."""
