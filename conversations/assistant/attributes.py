"""Connects what was asked ("start") with an item's own attributes ("starts_on")."""

from catalog.records import SALE_ENDS, Detail, Record
from catalog.text.words import words
from conversations.assistant.language import ATTRIBUTES

PRICE, STOCK, OPTIONS, ABOUT, START, DURATION = "price", "stock", "options", "about", "start", "duration"
WEIGHT = "weight"
OWN = "detail:"
OF_VARIANTS = (OPTIONS, "size", "colour")


def meaning_of(detail: Detail) -> str:
    """The common attribute that this one is, or ""."""
    name = set(words(detail.name))
    fitting = [attribute.name for attribute in ATTRIBUTES.values() if name & attribute.columns]
    if detail.name == SALE_ENDS:
        return "end"
    if detail.kind == "date":
        return "end" if "end" in fitting else START if START in fitting else ""
    if DURATION in fitting and "schedule" in fitting and detail.kind != "duration":
        return "schedule"
    return "" if detail.kind == "money" or "email" in name else next(iter(fitting), "")


def details_for(item: Record, ask: str) -> list[Detail]:
    if ask.startswith(OWN):
        return [detail for detail in item.details if detail.name == ask.removeprefix(OWN)]
    named = [detail for detail in item.details if meaning_of(detail) == ask]
    kind = {START: "date", DURATION: "duration"}.get(ask)
    # An item's only date answers "when", whatever it is called; the reply gives its name.
    return named or [detail for detail in item.details if detail.kind == kind and not meaning_of(detail)]


def is_asked_option(name: str, asks: tuple[str, ...]) -> bool:
    """Whether a variant's option, such as "Frame size", is among those asked for."""
    return any(
        ask == OPTIONS or not ATTRIBUTES[ask].columns.isdisjoint(words(name)) for ask in asks if ask in OF_VARIANTS
    )


def can_answer(item: Record, ask: str) -> bool:
    built_in = {
        PRICE: bool(item.prices),
        STOCK: True,
        ABOUT: True,
        **dict.fromkeys(
            OF_VARIANTS, any(is_asked_option(name, (ask,)) for each in item.offers for name, _ in each.options)
        ),
        "code": any(offer.sku for offer in item.offers),
        "link": bool(item.url),
    }
    return built_in.get(ask, False) or bool(details_for(item, ask))


def label_of(ask: str) -> str:
    return ask.removeprefix(OWN).replace("_", " ") if ask.startswith(OWN) else ATTRIBUTES[ask].label
