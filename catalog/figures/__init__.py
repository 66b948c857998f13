"""Finds money, dates, durations and other figures in running text, and compares them by value."""

from catalog.figures.figure import DateParts, Figure, Kind
from catalog.figures.scanner import find_figures

__all__ = ["DateParts", "Figure", "Kind", "find_figures"]
