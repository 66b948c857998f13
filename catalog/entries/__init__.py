"""Reads, versions and exports catalogue entries."""
