"""Keeps each SKU of a plain table on one item, whether the file lists it alone or among that item's variants."""

from catalog.entries.snapshots import batches
from catalog.importing.schema import IncomingEntry, Reading
from catalog.models import Variant
from catalog.records import ITEM


def follow_stored_skus(reading: Reading) -> None:
    """Changes the reading so that each SKU stays on one item. Otherwise it would be on sale twice, at two prices."""
    by_sku = [entry for entry in reading.entries if entry.goes_by_sku]
    stored = _items_of([key for entry in by_sku for key in entry.variants])
    items = {entry.key: entry for entry in reading.entries if entry.kind == ITEM}
    moved = []
    for entry in by_sku:
        stored_items = stored.get(entry.key, {})
        if entry.key not in entry.variants:  # It gathers rows that may have been items of their own.
            reading.absent |= {stored[key][key] for key in entry.variants if key in stored.get(key, {})}
        elif len(stored_items) == 1 and entry.key not in stored_items:  # It is stored as another item's variant.
            (key,) = stored_items
            item = items.setdefault(key, IncomingEntry(ITEM, key, entry.where, {}, source=entry.source))
            variant = dict(items.pop(entry.key).variants[entry.key])
            if "active" in entry.fields:
                variant["active"] = entry.fields["active"]
            item.variants[entry.key] = variant
            moved.append(entry.key)
    if moved:
        reading.warnings.append(
            f"SKUs that are variants of another item: {len(moved):,}, such as “{moved[0]}”. "
            "Only their prices and stock were read."
        )
    reading.entries = [*items.values(), *(entry for entry in reading.entries if entry.kind != ITEM)]


def _items_of(variant_keys: list[str]) -> dict[str, dict[str, int]]:
    """For each of these variants, the keys and ids of the items that have it."""
    items: dict[str, dict[str, int]] = {}
    for batch in batches(variant_keys):
        variants = Variant.objects.filter(key__in=batch, is_dropped=False, entry__is_dropped=False)
        for key, item_key, item_id in variants.values_list("key", "entry__key", "entry_id"):
            items.setdefault(key, {})[item_key] = item_id
    return items
