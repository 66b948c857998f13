"""Reads words, search terms and sections in text. It uses no database."""
