"""Writes an entry out for the model."""

from collections import defaultdict
from datetime import date

from catalog.records import FAQ, ITEM, Offer, Record
from conversations.assistant import formatting
from conversations.assistant.evidence.cutting import how_many_fit

VARIANTS_LENGTH = 1200
_STOCK = {True: "in stock", False: "sold out", None: ""}


def entry_text(record: Record, today: date) -> str:
    if not record.is_available:
        return f"{record.title}\nNo longer available."
    if record.kind == ITEM:
        lines = _item_lines(record, today)
    else:
        lines = _text_lines(record)
    if record.url:
        lines.append(f"Link: {record.url}")
    return "\n".join(line for line in lines if line)


def _text_lines(record: Record) -> list[str]:
    lines = [f"Question: {record.title}" if record.kind == FAQ else record.title]
    last_heading = record.title
    for section in record.sections:
        if section.heading != last_heading:
            lines.append(section.heading)
        lines.append(section.text)
        last_heading = section.heading
    return lines


def _item_lines(item: Record, today: date) -> list[str]:
    lines = [item.title]
    if item.category:
        lines.append(f"Category: {item.category}")
    offers = [offer for offer in item.all_offers if offer.active]
    if len(offers) == 1:
        lines += _offer_lines(offers[0])
    else:
        lines += _variant_lines(item, offers)
    lines += [f"{detail.label}: {formatting.detail_text(detail, today)}" for detail in item.details]
    lines.append(item.body)
    return lines


def _offer_lines(offer: Offer) -> list[str]:
    lines = [f"Price: {_price_and_stock(offer)}"]
    if offer.sku:
        lines.append(f"SKU: {offer.sku}")
    lines += [f"{name}: {value}" for name, value in offer.options if name != "Title"]
    return lines


def _variant_lines(item: Record, offers: list[Offer]) -> list[str]:
    """Lists as many variants as fit, the chosen ones first. Those with the same price and stock share a line."""
    chosen_first = sorted(offers, key=lambda offer: offer.id not in item.chosen)
    count = how_many_fit((f"{offer.label or offer.sku}; " for offer in chosen_first), VARIANTS_LENGTH)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for offer in chosen_first[:count]:
        groups[_price_and_stock(offer)].append(offer.label or offer.sku)
    sold_out = sum(offer.in_stock is False for offer in offers)
    counts = f"{len(offers)} in all, and {len(offers) - sold_out} not sold out" if sold_out else f"{len(offers)} in all"
    lines = [f"Variants ({' / '.join(name for name, _ in offers[0].options)}), {counts}:"]
    lines += [f"{price_and_stock}: {'; '.join(labels)}" for price_and_stock, labels in groups.items()]
    if count < len(offers):
        lines.append("It has more variants than these. Search with an option to see others.")
    chosen_offer = item.only_offer if item.chosen else None
    if chosen_offer and chosen_offer.sku:
        lines.append(f"SKU of {chosen_offer.label}: {chosen_offer.sku}")
    return lines


def _price_and_stock(offer: Offer) -> str:
    return ", ".join(filter(None, [formatting.offer_price(offer), _STOCK[offer.in_stock]]))
