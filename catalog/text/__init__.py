"""Reads words, sections and figures in text. It uses no database."""
