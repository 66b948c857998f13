"""The catalogue as JSON Lines: a line for each thing that can be bought, each policy and each FAQ."""

from collections.abc import Iterator
from typing import Any

from catalog.entries.queries import record_of
from catalog.entries.snapshots import State, batches, read_states
from catalog.models import Entry
from catalog.records import FAQ, ITEM

# Each maps a field's name in a line to its name in the stored state.
ITEM_FIELDS = {
    "name": "title",
    "description": "body",
    "product_active": "active",
    "category": "category",
    "keywords": "keywords",
    "url": "url",
    "image": "image",
    "unlisted": "unlisted",
}
VARIANT_FIELDS = {
    "regular_price": "price",
    "variant_image": "image",
    "variant_active": "active",
    "sku": "sku",
    "currency": "currency",
    "former_price": "former_price",
    "sale_price": "sale_price",
    "sale_starts": "sale_starts",
    "sale_ends": "sale_ends",
    "in_stock": "in_stock",
    "price_note": "price_note",
}
TEXT_FIELDS = {
    "text": "body",
    "item": "about",
    "title": "title",
    "url": "url",
    "active": "active",
    "starts": "starts",
    "ends": "ends",
}
FAQ_FIELDS = TEXT_FIELDS | {"phrasings": "keywords"}


def text_fields(kind: str) -> dict[str, str]:
    return FAQ_FIELDS if kind == FAQ else TEXT_FIELDS


def export_lines(now: str) -> Iterator[dict[str, Any]]:
    ids = Entry.objects.filter(kind__in=Entry.Kind.values).order_by("kind", "key").values_list("id", flat=True)
    for batch in batches(list(ids)):
        states = read_states(id__in=batch)
        for id_ in batch:
            if id_ in states:
                yield from lines_of(states[id_], now)


def lines_of(state: State, now: str) -> Iterator[dict[str, Any]]:
    if state["kind"] != ITEM:
        yield {
            "kind": state["kind"],
            "key": state["key"],
            **{name: state[field] for name, field in text_fields(state["kind"]).items()},
        }
    for offer in record_of(state, now).all_offers:
        variant = state["variants"][offer.key]
        line = {
            "kind": ITEM,
            "key": offer.key,
            "sku": offer.sku,
            "name": state["title"],
            "price": offer.price.decimal_string if offer.price else None,
            "currency": variant["currency"],
            "active": state["active"] and offer.active,
            "product": state["key"],
            "options": dict(offer.options),
        }
        line |= {name: variant[field] for name, field in VARIANT_FIELDS.items()}
        line |= {name: state[field] for name, field in ITEM_FIELDS.items()}
        line["attributes"] = {
            name: {"type": kind, "value": value} for name, (kind, value) in state["attributes"].items()
        }
        # These say nothing new unless there is a sale, or the line is withdrawn.
        if not variant["sale_price"]:
            del line["regular_price"]
        if line["active"]:
            del line["product_active"]
            del line["variant_active"]
        yield line
