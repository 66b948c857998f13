"""Writes raised digits as text that cannot be taken for more digits of the number beside them."""

import re

from catalog.figures import Kind, find_figures

CONTEXT = 30  # Characters on each side that `as_text` needs.
_RAISED = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")
_CENTS = re.compile(r"[.,]?(\d\d)")
_WHOLE_NUMBER = re.compile(r"(?<![\d.,])(\d+|\d{1,3}(?:[.,]\d{3})+)([.,]?)$")


def as_text(before: str, raised: str, after: str, is_a_note: bool = False) -> str:
    """Returns what to write for raised text.

    The cents of a price become its decimals, as in €3.50. A note's mark or a power stays raised: €12⁽¹⁾, m².
    """
    cents = "" if is_a_note else as_cents(before, raised, after)
    if cents:
        return cents
    if not re.fullmatch(r"[\d, ]*\d[\d, ]*", raised):
        return raised
    touches_a_number = re.search(r"\d[.,]?$", before) or after[:1].isdecimal()
    if touches_a_number:
        raised = f"({raised.strip()})"
    return raised.translate(_RAISED)


def as_cents(before: str, raised: str, after: str) -> str:
    """What to write after `before` if `raised` holds the cents of a price, or ""."""
    cents = _CENTS.fullmatch(raised.strip())
    whole = _WHOLE_NUMBER.search(before)
    if not (cents and whole):
        return ""
    mark = "," if "." in whole[1] else "."
    decimals = cents[1] if whole[2] else mark + cents[1]
    figures = find_figures(before + decimals + after)
    is_money = any(figure.kind is Kind.MONEY and figure.start < len(before) < figure.end for figure in figures)
    return decimals if is_money else ""
