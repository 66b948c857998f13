"""The label by which a customer picks an entry. A button sends it as the next message."""

from collections.abc import Callable, Sequence

from catalog.evidence import ITEM, Record
from conversations.assistant import formatting

LONGEST_MARK = 40


def choice_label(record: Record, others: Sequence[Record]) -> str:
    """The name. Items that share it also get the first thing that tells them all apart, such as the price."""
    if record.kind != ITEM:
        return record.title
    name = formatting.full_name(record)
    namesakes = [other for other in others if formatting.full_name(other) == name]
    if len(namesakes) < 2:
        return name
    marks: list[Callable[[Record], str]] = [
        lambda item: "".join(map(str, item.prices[:1])),
        *(_detail(detail.name) for detail in record.details),
        lambda item: ", ".join(values for _, values in formatting.option_lists(item)),
        lambda item: item.category,
        lambda item: item.sku,
    ]
    for mark in marks:
        if len(values := {mark(item) for item in namesakes}) == len(namesakes) and all(
            0 < len(value) <= LONGEST_MARK for value in values
        ):
            return f"{name} ({mark(record)})"
    return f"{name} ({record.key})"


def _detail(name: str) -> Callable[[Record], str]:
    return lambda item: next((detail.shown for detail in item.details if detail.name == name), "")
