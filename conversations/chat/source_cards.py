"""Source cards: an entry as it was read for a reply, and what has changed in it since.

A card's facts are stored and compared in English, so no language or translation can make them seem changed.
"""

import zlib
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from catalog.entries.queries import current_versions, read_records
from catalog.records import ENTRY_KINDS, ITEM, Record
from conversations.assistant import formatting, localised
from conversations.assistant.offline.quoter.labels import choice_label, choice_message
from desk.languages import ENGLISH
from desk.models import DeskSettings

Card = dict[str, Any]
MAX_FACTS = 12
MAX_VARIANT_PRICES = 8


def cards_for(sources: Sequence[Record], excerpts: Mapping[int, str]) -> list[Card]:
    items = [record for record in sources if record.kind == ITEM]
    labels = {item.ref: _choice(item, items) for item in items if len(items) > 1}
    return [_card(record, excerpts.get(record.id, "")) | labels.get(record.ref, {}) for record in sources]


def suggestion_for(record: Record, others: tuple[Record, ...]) -> Card:
    return {"kind": record.kind, "key": record.source_key, "title": record.title} | _choice(record, others)


def as_shown(card: Card) -> Card:
    """The card in the language of its reply. An English page, such as the inbox, shows it in English."""
    return card if localised.is_english() else card | card.get("translated", {})


def _choice(record: Record, others: Sequence[Record]) -> Card:
    """The message that picks this record from the others ("say"), and the button's label if that differs."""
    say = choice_message(record, others)
    label = say if localised.is_english() else choice_label(record, others)
    return {"say": say} if label == say else {"say": say, "label": label}


def _card(record: Record, excerpt: str) -> Card:
    card: Card = {"kind": record.kind, "key": record.source_key, "title": record.title, "url": record.url}
    card |= {"entry": record.id, "version": record.version, "holds_until": record.holds_until}
    if record.kind != ITEM:
        return card | {"excerpt": excerpt}
    image = record.image
    if record.chosen:
        image = next((offer.image for offer in record.offers if offer.image), record.image)
    card |= {"sku": record.sku, "image": image, "offers": list(record.chosen), "about": _fingerprint(record)}
    with translation.override(ENGLISH):
        card |= _wording(record)
    return card if localised.is_english() else card | {"translated": _wording(record)}


def _wording(item: Record) -> Card:
    facts = [(formatting.label_text(label), value) for label, value in _facts(item).items()]
    return {"name": formatting.full_name(item), "price": formatting.price_text(item), "facts": facts}


def _fingerprint(item: Record) -> int:
    """A checksum of the description, which is too long to store on every card but may be quoted."""
    return zlib.crc32(item.body.encode())


def _facts(item: Record) -> dict[str, str]:
    """The item's facts by label. The values are in the active language, and the labels are not translated."""
    facts = {"Price": formatting.price_text(item), "Stock": formatting.stock_text(item)}
    if len(item.prices) > 1:
        facts |= {
            offer.label: formatting.offer_price(offer) for offer in item.offers[:MAX_VARIANT_PRICES] if offer.label
        }
    facts |= {detail.label: formatting.detail_text(detail, date.min) for detail in item.details[:MAX_FACTS]}
    facts |= dict(formatting.option_lists(item))
    return {label: value for label, value in facts.items() if value}


def note_changes(cards: list[Card]) -> None:
    """Sets each card's "change" to a sentence on what has changed in its entry since the reply, or ""."""
    cards = [card for card in cards if card["kind"] in ENTRY_KINDS]
    if not cards:
        return
    versions = current_versions({card["entry"] for card in cards})
    doubtful = {
        card["entry"] for card in cards if versions.get(card["entry"]) != card["version"] or card["holds_until"]
    }
    records = read_records(doubtful, DeskSettings.load().wall_clock()) if doubtful else {}
    for card in cards:
        card["change"] = _change(card, records.get(card["entry"])) if card["entry"] in doubtful else ""


def _change(card: Card, record: Record | None) -> str:
    if record:
        record = record.narrowed(tuple(card.get("offers", ())))
    if record is None or not record.is_available:
        return _("No longer available.") if card["kind"] == ITEM else _("This has been withdrawn since.")
    if record.kind != ITEM:
        text = "\n".join(f"{section.heading.rpartition('› ')[2]}: {section.text}" for section in record.sections)
        is_intact = all(line in text or line in record.body for line in card["excerpt"].split("\n"))
        return "" if is_intact else _("This has changed since. Ask again for today's wording.")
    with translation.override(ENGLISH):
        english_facts = _facts(record)
    changes = []
    for label, old_value in card["facts"]:
        if english_facts.get(label) != old_value:
            changes.append(_describe_new_value(label, _facts(record).get(label, "")))
    if card["about"] != _fingerprint(record):
        changes.append(_("its description is not the same"))
    if not changes:
        return ""
    return _("Changed since: {changes}.").format(changes="; ".join(changes))


def _describe_new_value(label: str, value: str) -> str:
    change = _("{label} is now {value}") if value else _("{label} is now not listed")
    return change.format(label=formatting.label_in_a_sentence(label), value=value)
