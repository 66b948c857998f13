"""Reads orders from files and stores them."""
