"""Catalogue entries as frozen values: what SQL said at one moment, with no way back to the database."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from babel.dates import format_date
from babel.numbers import format_currency, get_currency_precision

# The kinds of entry.
ITEM = "item"
POLICY = "policy"
FAQ = "faq"
ENTRY_KINDS = (ITEM, POLICY, FAQ)

# Search keeps passages on three separate "shelves", so that Chroma needs no slow metadata filter.
ITEMS = "items"
SHOP_TEXTS = "shop-texts"
ITEM_FAQS = "item-faqs"

# The kinds of facet.
CATEGORY = "category"
ATTRIBUTE = "attribute"
OPTION = "option"

SALE_ENDS = "sale_ends_on"  # The attribute that an item has while a sale with an end is running.


@dataclass(frozen=True, slots=True)
class Money:
    amount: Decimal
    currency: str

    @property
    def decimal_string(self) -> str:
        """The amount with as many decimals as its currency has, or more if it needs them."""
        places_needed = -int(self.amount.normalize().as_tuple().exponent)
        places = max(get_currency_precision(self.currency), places_needed)
        return f"{self.amount:.{places}f}"

    def __str__(self) -> str:
        return _format_money(self.amount.normalize(), self.currency)


@lru_cache(maxsize=4096)
def _format_money(amount: Decimal, currency: str) -> str:
    locale = "en_IN" if currency == "INR" else "en"
    text = format_currency(amount, currency, locale=locale, decimal_quantization=False)
    if text.startswith(currency):  # CLDR runs a code into the digits: CHF12.
        text = f"{text[:3]} {text[3:]}"
    return text.removesuffix(".00")


def spoken_date(day: date) -> str:
    return format_date(day, "d MMMM y", locale="en")


@dataclass(frozen=True, slots=True)
class Offer:
    """One thing that can be bought: an item, or one variant of it."""

    id: int
    key: str
    sku: str = ""
    options: tuple[tuple[str, str], ...] = ()
    price: Money | None = None
    former_price: Money | None = None
    in_stock: bool | None = None
    image: str = ""
    active: bool = True
    price_note: str = ""  # What the price is for or leaves out: "per month", "excl. VAT".

    @property
    def label(self) -> str:
        return " / ".join(value for _, value in self.options)


@dataclass(frozen=True, slots=True)
class Detail:
    """A typed attribute of an item. `value` is in the stored form of its kind."""

    name: str
    kind: str
    value: str

    @property
    def label(self) -> str:
        label = self.name.replace("_", " ").strip()
        return label[:1].upper() + label[1:]

    @property
    def day(self) -> date | None:
        return date.fromisoformat(self.value) if self.kind == "date" else None

    @property
    def is_yes(self) -> bool:
        return self.kind == "boolean" and self.value == "yes"

    @property
    def shown(self) -> str:
        if self.kind == "money":
            amount, currency = self.value.split()
            return str(Money(Decimal(amount), currency))
        day = self.day
        return spoken_date(day) if day else self.value


@dataclass(frozen=True, slots=True)
class Section:
    """A part of a policy or FAQ that can be quoted by itself."""

    heading: str
    text: str
    is_row: bool = False  # Whether it is a table's row, whose cells are written with their headers.

    @property
    def own_heading(self) -> str:
        """The heading without those above it."""
        return self.heading.rpartition("› ")[2]


@dataclass(frozen=True, slots=True)
class Ref:
    """Points at an entry, and perhaps at some of its variants. This is all that memory keeps of it."""

    entry: int
    offers: tuple[int, ...] = ()


def refs_of(variants: Iterable[tuple[int, int]]) -> list[Ref]:
    """Groups pairs of an item's id and a variant's id into one `Ref` for each item, in the order given."""
    offers: dict[int, list[int]] = {}
    for entry, variant in variants:
        offers.setdefault(entry, []).append(variant)
    return [Ref(entry, tuple(ids)) for entry, ids in offers.items()]


@dataclass(frozen=True, slots=True)
class Record:
    id: int
    kind: str
    key: str
    title: str
    version: int = 1
    body: str = ""
    category: str = ""
    keywords: str = ""
    url: str = ""
    image: str = ""
    active: bool = True
    was_published: bool = True
    about: int | None = None
    all_offers: tuple[Offer, ...] = ()
    details: tuple[Detail, ...] = ()
    sections: tuple[Section, ...] = ()
    holds_until: str = ""  # When a sale or the entry itself next starts or ends, on the desk's wall clock.
    # The variants that the customer asked about; none means the item as a whole.
    chosen: tuple[int, ...] = ()

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.chosen)

    @property
    def offers(self) -> tuple[Offer, ...]:
        return tuple(
            offer for offer in self.all_offers if offer.active and (not self.chosen or offer.id in self.chosen)
        )

    @property
    def is_available(self) -> bool:
        return self.active and (self.kind != ITEM or bool(self.offers))

    @property
    def only_offer(self) -> Offer | None:
        offers = self.offers
        return offers[0] if len(offers) == 1 else None

    @property
    def sku(self) -> str:
        offer = self.only_offer
        return offer.sku if offer else ""

    @property
    def source_key(self) -> str:
        offer = self.only_offer
        return offer.key if offer else self.key

    @property
    def prices(self) -> list[Money]:
        """The distinct prices of the offers in view, lowest first."""
        prices = {offer.price for offer in self.offers if offer.price}
        return sorted(prices, key=lambda price: (price.amount, price.currency))

    def narrowed(self, offers: tuple[int, ...]) -> "Record":
        """The record with these variants chosen. An item with only one variant is always taken as a whole."""
        chosen = offers if len(self.all_offers) > 1 else ()
        return self if chosen == self.chosen else replace(self, chosen=chosen)


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that a search found, and the cosine similarity of its text to the query."""

    entry: int
    section: int
    similarity: float
    terms: frozenset[str]


@dataclass(frozen=True, slots=True, order=True)
class Facet:
    """A value that items can be filtered by: a category, an attribute such as a brand, or a variant's option."""

    kind: str
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions for SQL to apply to items. Bounds are inclusive, and empty fields do not restrict."""

    categories: tuple[str, ...] = ()
    entries: tuple[int, ...] = ()
    lowest: Decimal | None = None
    highest: Decimal | None = None
    currencies: tuple[str, ...] = ()
    earliest: date | None = None
    month: int = 0
    date_names: tuple[str, ...] = ()
    # Bounds on a measure, applied to the entries as read and not by SQL: in seconds, or in `unit`, such as "g".
    shortest: int = 0
    longest: int = 0
    unit: str = ""
    excluded: tuple[int, ...] = ()
    in_stock: bool = False
    sold_out: bool = False
    on_sale: bool | None = None
    having: tuple[tuple[Facet, ...], ...] = ()  # An item has at least one facet of each group.
    lacking: tuple[Facet, ...] = ()
    words: tuple[str, ...] = ()  # Each is in the item's name, category or attributes.
    mentioning: tuple[str, ...] = ()  # Each is somewhere in the item's text.
    without: tuple[str, ...] = ()  # Phrases that are nowhere in the item's text.
    without_words: tuple[str, ...] = ()  # Phrases that are not in its name, category or attributes.
    order: str = ""  # "cheapest", "dearest", or "" for the catalogue's own

    def narrowed_by(self, other: "Filter") -> "Filter":
        """Combines two filters. Where both set a bound or an option, `other` wins."""
        changes: dict[str, Any] = {"order": ""}
        for field in fields(self):
            value = getattr(other, field.name)
            if value != field.default:
                changes[field.name] = value
        for name in ("excluded", "lacking", "words", "mentioning", "without"):
            changes[name] = tuple(dict.fromkeys(getattr(self, name) + getattr(other, name)))
        if self.entries and other.entries:
            # No entry has the id 0, whereas an empty tuple would not restrict at all.
            changes["entries"] = tuple(id_ for id_ in self.entries if id_ in other.entries) or (0,)
        return replace(self, **changes)
