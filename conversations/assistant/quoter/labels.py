"""The label by which a customer picks an entry. A button sends it as the next message."""

from collections.abc import Sequence

from catalog.evidence import ITEM, Record
from conversations.assistant import formatting
from conversations.assistant.attributes import OWN

LONGEST_MARK = 40


def choice_label(record: Record, others: Sequence[Record]) -> str:
    """The name. Items that share it also get the first thing that tells them all apart, such as the price."""
    name = formatting.full_name(record) if record.kind == ITEM else record.title
    namesakes = [marks_of(other) for other in others if other.kind == ITEM and formatting.full_name(other) == name]
    if len(namesakes) < 2:
        return name
    for what, mark in marks_of(record).items():
        values = {each.get(what, "") for each in namesakes}
        if len(values) == len(namesakes) and all(0 < len(value) <= LONGEST_MARK for value in values):
            return f"{name} ({mark})"
    return f"{name} ({record.key})"


def marks_of(item: Record) -> dict[str, str]:
    """What may tell an item from one with the same name, the most telling first."""
    return {
        "price": "".join(map(str, item.prices[:1])),
        **{OWN + detail.name: detail.shown for detail in item.details},
        "options": ", ".join(values for _, values in formatting.option_lists(item)),
        "category": item.category,
        "sku": item.sku,
        "key": item.key,
    }
