"""Postal addresses, as dictionaries of the parts that they have."""

from collections.abc import Mapping

from babel import Locale
from django.utils.translation import pgettext_lazy

from catalog.text.words import code_of
from conversations.validators import storable

Address = dict[str, str]

LONGEST_PART = 200
PARTS = {
    "name": pgettext_lazy("part of an address", "Name"),
    "line1": pgettext_lazy("part of an address", "Street and number"),
    "line2": pgettext_lazy("part of an address", "Second line"),
    "city": pgettext_lazy("part of an address", "Town or city"),
    "region": pgettext_lazy("part of an address", "State or region"),
    "postcode": pgettext_lazy("part of an address", "Postcode"),
    "country": pgettext_lazy("part of an address", "Country"),
}
PUBLIC_PARTS = ("city", "region", "country")  # A model is sent no other.
_COUNTRY_CODES = {code_of(name): code for code, name in Locale("en").territories.items()}


def tidy(parts: Mapping[str, str | None]) -> Address:
    """The parts of an address that are given, each on one line."""
    written = {part: " ".join(storable(parts.get(part) or "").split()) for part in PARTS}
    return {part: text for part, text in written.items() if text}


def written(address: Address, parts: tuple[str, ...] = tuple(PARTS)) -> str:
    return ", ".join(address[part] for part in parts if part in address)


def are_the_same(one: Address, other: Address) -> bool:
    return written(one).casefold() == written(other).casefold()


def country_of(address: Address) -> str:
    """The country in one spelling, whether it was given by its code or its English name. "" if there is none."""
    country = code_of(address.get("country", ""))
    return _COUNTRY_CODES.get(country, country.upper())
