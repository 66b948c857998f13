"""Shopify's product CSV, with its old or current headings: a row for each variant or extra image."""

from collections import Counter
from typing import Any
from urllib.parse import quote

from catalog.importing import cells
from catalog.importing.columns import Columns
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row
from catalog.records import ITEM

_MIN_PRODUCTS_FOR_BOILERPLATE = 10


def read(columns: Columns, options: Options, reading: Reading) -> None:
    table = columns.table
    if "price" not in table or "name" not in table:
        raise BadValue("this Shopify file needs its Title and Variant Price (or Price) columns.")
    offers = OfferReader(table, options)
    # Only a product's first row has its title and option names, and a sorted sheet may have it anywhere.
    first_rows = {row["handle"]: row for row in reversed(table.rows) if row["name"]}
    items: dict[str, IncomingEntry] = {}
    for row in table.rows:
        with table.reading(row, reading):
            handle = row["handle"]
            if not handle:
                raise BadValue("the handle is empty.")
            first = first_rows.get(handle)
            if not first:
                raise BadValue(f"no row gives “{handle}” a title.")
            if handle not in items:
                items[handle] = _product(columns, first, options)
            if row["price"] or row["sku"] or row["option_1_value"]:  # Otherwise it is only another image.
                values = [(first[f"option_{n}_name"] or "Option", row[f"option_{n}_value"]) for n in (1, 2, 3)]
                chosen = [[name, value] for name, value in values if value and value != "Default Title"]
                key = "/".join([handle, *(value for _, value in chosen)])
                items[handle].add_variant(key, _variant(row, offers) | {"options": chosen})
    for item in items.values():
        if not item.variants and not reading.problems:
            reading.problems.append(f"{item.where}: “{item.fields['title']}” has no variant row with a price.")
    _move_boilerplate_last(list(items.values()))
    reading.entries += items.values()


def _product(columns: Columns, row: Row, options: Options) -> IncomingEntry:
    table = columns.table
    is_unlisted = row["status"].lower() == "unlisted"
    is_active = cells.yes_or_no(row["published"], "Published")
    if is_active and not is_unlisted:
        is_active = cells.yes_or_no(row["status"], "Status")
    optional: dict[str, dict[str, Any]] = {
        "description": {"body": cells.html_as_text(row["description"])},
        "type": {"category": row["type"] or row["category"].split(">")[-1].strip()},
        "image": {"image": cells.link(row["image"], "Image")},
        "keywords": {"keywords": row["keywords"]},
        "published": {"active": is_active},
        "status": {"active": is_active, "unlisted": is_unlisted},
    }
    fields: dict[str, Any] = {"title": cells.one_line(row["name"]), **row.given(optional)}
    if options.shop_url:
        fields["url"] = f"{options.shop_url.rstrip('/')}/products/{quote(row['handle'])}"
    item = IncomingEntry(ITEM, row["handle"], table.where(row), fields)
    if "brand" in table:
        item.attributes = columns.attribute("brand", row["brand"])
    item.attributes |= columns.attributes(row, options.currency)
    return item


def _variant(row: Row, offers: OfferReader) -> dict[str, Any]:
    is_counted = bool(row["tracker"]) and row["oversell"].lower() not in ("continue", "true")
    optional: dict[str, dict[str, Any]] = {
        "sku": {"sku": cells.code(row["sku"])},
        "stock": {"in_stock": cells.stock(row["stock"]) if is_counted else None},
        "variant_image": {"image": cells.link(row["variant_image"], "Variant Image")},
    }
    return offers.read(row) | row.given(optional)


def _move_boilerplate_last(items: list[IncomingEntry]) -> None:
    """Moves the paragraphs that most products share to the end of each description, after a gap.

    They say nothing about any one product, and summaries stop at the gap.
    """
    bodies = [item.fields.get("body", "").split("\n") for item in items]
    counts = Counter(line for lines in bodies for line in set(lines) if line)
    common = {line for line, count in counts.items() if count > max(len(items) / 2, _MIN_PRODUCTS_FOR_BOILERPLATE)}
    for item, lines in zip(items, bodies, strict=True):
        if shared := [line for line in lines if line in common]:
            specific = [line for line in lines if line not in common]
            item.fields["body"] = "\n".join([*specific, "", "", *shared]).strip()
