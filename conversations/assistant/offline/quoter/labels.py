"""The names that a reply gives to entries and attributes. A button sends an entry's name as the next message."""

from collections.abc import Sequence

from django.utils import translation
from django.utils.translation import pgettext_lazy

from catalog.records import ITEM, Record
from conversations.assistant import formatting, localised
from conversations.assistant.attributes import OWN, label_of

LONGEST_MARK = 40
_ATTRIBUTES = {
    "price": pgettext_lazy("attribute", "price"),
    "start date": pgettext_lazy("attribute", "start date"),
    "end date": pgettext_lazy("attribute", "end date"),
    "duration": pgettext_lazy("attribute", "duration"),
    "timetable": pgettext_lazy("attribute", "timetable"),
    "stock": pgettext_lazy("attribute", "stock"),
    "options": pgettext_lazy("attribute", "options"),
    "size": pgettext_lazy("attribute", "size"),
    "colour": pgettext_lazy("attribute", "colour"),
    "address": pgettext_lazy("attribute", "address"),
    "phone number": pgettext_lazy("attribute", "phone number"),
    "rating": pgettext_lazy("attribute", "rating"),
    "weight": pgettext_lazy("attribute", "weight"),
    "material": pgettext_lazy("attribute", "material"),
    "brand": pgettext_lazy("attribute", "brand"),
    "teacher": pgettext_lazy("attribute", "teacher"),
    "SKU": pgettext_lazy("attribute", "SKU"),
    "link": pgettext_lazy("attribute", "link"),
    "description": pgettext_lazy("attribute", "description"),
}


def attribute_label(ask: str) -> str:
    label = label_of(ask)
    return label if ask.startswith(OWN) else str(_ATTRIBUTES.get(label, label))


def choice_message(record: Record, others: Sequence[Record]) -> str:
    """What the entry's button sends. It is English, which the desk can read without a model."""
    with translation.override("en"):
        return choice_label(record, others)


def choice_label(record: Record, others: Sequence[Record]) -> str:
    """The entry's name.

    If several of `others` share it, the first thing that tells them apart, such as the price, follows it.
    """
    name = formatting.full_name(record) if record.kind == ITEM else record.title
    namesakes = [_marks(other) for other in others if other.kind == ITEM and formatting.full_name(other) == name]
    if len(namesakes) < 2:
        return name
    for field, mark in _marks(record).items():
        values = {marks.get(field, "") for marks in namesakes}
        if len(values) == len(namesakes) and all(0 < len(value) <= LONGEST_MARK for value in values):
            return f"{name} ({mark})"
    return f"{name} ({record.key})"


def marks_of(item: Record) -> dict[str, str]:
    """What may tell an item from one with the same name, the most telling first. In English, as buttons send it."""
    with translation.override("en"):
        return _marks(item)


def _marks(item: Record) -> dict[str, str]:
    return {
        "price": localised.money(item.prices[0]) if item.prices else "",
        **{OWN + detail.name: formatting.detail_value(detail) for detail in item.details},
        "options": ", ".join(values for _, values in formatting.option_lists(item)),
        "category": item.category,
        "sku": item.sku,
        "key": item.key,
    }
