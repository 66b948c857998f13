"""Writes an entry out for the model."""

from collections import defaultdict
from datetime import date

from catalog.records import FAQ, ITEM, Offer, Record
from conversations.assistant import formatting
from conversations.assistant.retrieval.cutting import how_many_fit

VARIANTS_LENGTH = 1200
_STOCK = {True: "in stock", False: "sold out", None: ""}


def entry_text(record: Record, today: date) -> str:
    if not record.is_available:
        return f"{record.title}\nNo longer available."
    if record.kind != ITEM:
        lines, heading = [f"Question: {record.title}" if record.kind == FAQ else record.title], record.title
        for section in record.sections:
            lines += [section.heading] * (section.heading != heading) + [section.text]
            heading = section.heading
    else:
        lines = [record.title, f"Category: {record.category}" * bool(record.category), *_offer_lines(record)]
        lines += [f"{detail.label}: {formatting.detail_text(detail, today)}" for detail in record.details]
        lines.append(record.body)
    return "\n".join(filter(None, [*lines, record.url and f"Link: {record.url}"]))


def _offer_lines(item: Record) -> list[str]:
    offers = [offer for offer in item.all_offers if offer.active]
    if len(offers) == 1:
        options = [f"{name}: {value}" for name, value in offers[0].options if name != "Title"]
        return [f"Price: {_terms(offers[0])}", f"SKU: {offers[0].sku}" * bool(offers[0].sku), *options]
    labels: defaultdict[str, list[str]] = defaultdict(list)
    in_order = sorted(offers, key=lambda offer: offer.id not in item.chosen)
    shown = in_order[: how_many_fit((f"{offer.label or offer.sku}; " for offer in in_order), VARIANTS_LENGTH)]
    for offer in shown:
        labels[_terms(offer)].append(offer.label or offer.sku)
    lines = [f"Variants ({' / '.join(name for name, _ in offers[0].options)}):"]
    lines += [f"{terms}: {'; '.join(each)}" for terms, each in labels.items()]
    lines += ["It has more variants than these. Search with an option to see others."] * (len(shown) < len(offers))
    if item.chosen and (meant := item.only_offer) and meant.sku:
        lines.append(f"SKU of {meant.label}: {meant.sku}")
    return lines


def _terms(offer: Offer) -> str:
    return ", ".join(filter(None, [formatting.offer_price(offer), _STOCK[offer.in_stock]]))
