"""Joins the rows of a plain table that are one item's variants, or keeps them apart."""

from collections import defaultdict

from catalog.importing.headings import FORMATS
from catalog.importing.schema import IncomingEntry
from catalog.records import ITEM, Detail

LONGEST_OPTION = 100


def differing(items: list[IncomingEntry]) -> list[str]:
    """The attributes that tell rows of one name apart. A count of the stock is no choice that a customer makes."""
    names = [name for name in items[0].attributes if len({item.attributes.get(name) for item in items}) > 1]
    return [name for name in names if "stock" not in FORMATS["items"].columns_for([name])]


def as_items(groups: list[list[IncomingEntry]]) -> list[IncomingEntry]:
    """Joins each group of rows. A name that is merged over SKUs in two places, as for each colour, is one item."""
    joined: dict[object, list[IncomingEntry]] = {}
    for place, rows in enumerate(groups):
        first = rows[0]
        is_merged = first.key != rows[-1].key
        joined.setdefault((first.fields["title"], first.fields.get("category")) if is_merged else place, []).extend(
            rows
        )
    return [item for rows in joined.values() for item in _as_variants(rows)]


def _as_variants(rows: list[IncomingEntry]) -> list[IncomingEntry]:
    """One item, if attributes tell the rows apart. Rows that cannot be joined are returned as they are."""
    first, names = rows[0], differing(rows) if len(rows) > 1 else []
    if not names or len({row.key for row in rows}) not in (1, len(rows)):
        return rows
    fields = {
        name: next((row.fields[name] for row in rows if row.fields[name]), value)
        for name, value in first.fields.items()
    }
    if any(row.fields[name] not in ("", fields[name]) for row in rows for name in fields.keys() - {"active"}):
        return rows
    shared = {
        name: typed if all(row.attributes.get(name) == typed for row in rows) else None
        for name, typed in first.attributes.items()
    }
    has_skus = first.key != rows[1].key
    if first.goes_by_sku and not has_skus:
        return rows
    item = IncomingEntry(ITEM, fields["title"], first.where, fields, attributes=shared, goes_by_sku=has_skus)
    for row in rows:
        chosen = [
            [Detail(name, *typed).label, Detail(name, *typed).shown]
            for name in names
            if (typed := row.attributes[name])
        ]
        for own_key, variant in row.variants.items():
            options = chosen + variant.get("options", [])
            key = own_key if has_skus else "/".join([first.key, *(value for _, value in options)])
            variant = variant | {"options": options} | ({"active": row.fields["active"]} if "active" in fields else {})
            if item.variants.setdefault(key, variant) != variant or any(
                len(value) > LONGEST_OPTION for _, value in options
            ):
                return rows
    return [item]


def keep_sections_apart(items: list[IncomingEntry]) -> None:
    """ "Cheese" under Pizza and under Wraps are two items."""
    categories: defaultdict[str, set[str]] = defaultdict(set)
    for item in items:
        categories[item.key].add(item.fields.get("category", ""))
    for item in items:
        if (
            len(categories[item.key]) > 1
            and item.key == item.fields["title"]
            and (category := item.fields.get("category"))
        ):
            item.key = f"{category}/{item.key}"
            if not item.goes_by_sku:
                item.variants = {f"{category}/{key}": variant for key, variant in item.variants.items()}
