"""The catalogue as JSON Lines: a line for each thing that can be bought, each policy and each FAQ."""

from collections.abc import Iterator
from typing import Any

from catalog.entries.queries import record_of
from catalog.entries.snapshots import State, batches, read_states
from catalog.models import Entry
from catalog.records import FAQ, ITEM

# The name in a line, and in the stored state.
ITEM_FIELDS = {"name": "title", "description": "body", "product_active": "active"}
ITEM_FIELDS |= {name: name for name in ("category", "keywords", "url", "image", "unlisted")}
VARIANT_FIELDS = {"regular_price": "price", "variant_image": "image", "variant_active": "active"}
VARIANT_FIELDS |= {
    n: n
    for n in ("sku", "currency", "former_price", "sale_price", "sale_starts", "sale_ends", "in_stock", "price_note")
}
TEXT_FIELDS = {"text": "body", "item": "about"} | {name: name for name in ("title", "url", "active", "starts", "ends")}
FAQ_FIELDS = TEXT_FIELDS | {"phrasings": "keywords"}


def text_fields(kind: str) -> dict[str, str]:
    return FAQ_FIELDS if kind == FAQ else TEXT_FIELDS


def export_lines(now: str) -> Iterator[dict[str, Any]]:
    ids = Entry.objects.filter(kind__in=Entry.Kind.values).order_by("kind", "key").values_list("id", flat=True)
    for batch in batches(list(ids)):
        states = read_states(id__in=batch)
        yield from (line for id_ in batch if id_ in states for line in lines_of(states[id_], now))


def lines_of(state: State, now: str) -> Iterator[dict[str, Any]]:
    if state["kind"] != ITEM:
        yield {
            "kind": state["kind"],
            "key": state["key"],
            **{name: state[field] for name, field in text_fields(state["kind"]).items()},
        }
    for offer in record_of(state, now).all_offers:
        variant = state["variants"][offer.key]
        line = {"kind": ITEM, "key": offer.key, "sku": offer.sku, "name": state["title"]}
        line |= {"price": offer.price and offer.price.decimal_string, "currency": variant["currency"]}
        line |= {"active": state["active"] and offer.active, "product": state["key"], "options": dict(offer.options)}
        line |= {name: variant[field] for name, field in VARIANT_FIELDS.items()}
        line |= {name: state[field] for name, field in ITEM_FIELDS.items()}
        line["attributes"] = {
            name: {"type": kind, "value": value} for name, (kind, value) in state["attributes"].items()
        }
        # These say nothing new unless there is a sale, or the line is withdrawn.
        for name in [
            *["regular_price"] * (not variant["sale_price"]),
            *["product_active", "variant_active"] * line["active"],
        ]:
            del line[name]
        yield line
