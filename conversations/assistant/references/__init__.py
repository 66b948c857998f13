"""Resolves references to the page in view and to earlier conversations."""
