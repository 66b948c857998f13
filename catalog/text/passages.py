"""The text by which an entry is found. An item's price, stock and dates are left out, so editing them
needs no new embedding."""

import re
from collections.abc import Iterable
from typing import Any

from catalog.evidence import FAQ, ITEM, ITEM_FAQS, ITEMS, SHOP_TEXTS, Detail, Record, Section
from catalog.text.sections import split_sections

_LINK_ADDRESS = re.compile(r"\]\(https?://[^)]*\)")


def passages_of(state: dict[str, Any]) -> list[tuple[str, int, str]]:
    """(shelf, section, text) for a published entry. One that is not yet in force is indexed ahead."""
    variants = state["variants"].values()
    if not state["active"] or (state["kind"] == ITEM and not any(variant["active"] for variant in variants)):
        return []
    if state["kind"] == ITEM:
        details = (Detail(name, *typed) for name, typed in state["attributes"].items())
        options = (value for variant in variants for _, value in variant["options"])
        return [
            (
                ITEMS,
                0,
                _item_text([state[name] for name in ("title", "category", "body", "keywords")], details, options),
            )
        ]
    sections = [Section("", state["body"])] if state["kind"] == FAQ else split_sections(state["body"])
    shelf = ITEM_FAQS if state["about"] else SHOP_TEXTS
    return [(shelf, number, section_text(state["title"], section)) for number, section in enumerate(sections)]


def item_text(item: Record) -> str:
    options = (value for offer in item.all_offers for _, value in offer.options)
    return _item_text([item.title, item.category, item.body, item.keywords], item.details, options)


def _item_text(texts: list[str], details: Iterable[Detail], options: Iterable[str]) -> str:
    described = [f"{detail.label}: {detail.value}" for detail in details if detail.kind == "text"]
    return ". ".join(part.rstrip(".") for part in [*texts, *described, ", ".join(dict.fromkeys(options))] if part)


def section_text(title: str, section: Section) -> str:
    heading = section.heading.removeprefix(title).lstrip(" ›")
    text = _LINK_ADDRESS.sub("", section.text).replace("[", "")
    return "\n".join(part for part in (title, heading, text) if part)
