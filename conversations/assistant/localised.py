"""Writes prices, dates and numbers in the active language, with Babel."""

import re
from datetime import date

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_decimal_symbol
from django.utils.translation import get_language

from catalog.records import Money, spoken_date


def language() -> str:
    return (get_language() or "en").partition("-")[0]


def is_english() -> bool:
    return language() == "en"


def locale() -> str:
    # British English has no comma before the "and" of a list.
    return "en_GB" if is_english() else language()


def money(price: Money) -> str:
    """Writes a price in the active language. A whole amount has no decimals, as in `str(price)`."""
    if is_english():
        return str(price)
    text = format_currency(price.amount.normalize(), price.currency, locale=locale(), decimal_quantization=False)
    return re.sub(rf"{re.escape(get_decimal_symbol(locale()))}00(?!\d)", "", text)


def day(value: date) -> str:
    return spoken_date(value) if is_english() else format_date(value, "long", locale=locale())


def weekday(value: date) -> str:
    return format_date(value, "EEEE", locale=locale())


def number(value: int) -> str:
    return format_decimal(value, locale=locale())
