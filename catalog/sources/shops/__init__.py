"""Keeps the catalogue in step with connected shops."""
