"""Magento's product CSV. A configurable product names its variants, which are simple products of their own rows."""

import re
from typing import Any

from catalog.importing import cells
from catalog.importing.columns import Columns
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row
from catalog.records import ITEM

_PAIR = re.compile(r'(?:^|,)(\w+)=("(?:[^"]|"")*"(?=,\w+=|$)|.*?(?=,\w+=|$))', re.S)


def read(columns: Columns, options: Options, reading: Reading) -> None:
    table = columns.table
    # A row for one store view only overrides the default row, in that view's language or currency.
    rows = [row for row in table.rows if row["store_view"] in ("", "admin")] or table.rows
    if len(rows) < len(table.rows):
        reading.warnings.append(
            f"{table.name}: {len(table.rows) - len(rows):,} rows for single store views were left out."
        )
    offers = OfferReader(table, options)
    by_sku = {row["sku"]: row for row in rows}
    variations = {row["sku"]: _variations(row) for row in rows}
    children = {pairs.get("sku") for listed in variations.values() for pairs in listed}
    for row in rows:
        if row["sku"] in children and not _is_visible(row):
            continue
        with table.reading(row, reading):
            item = _product(columns, row, options)
            for pairs in variations[row["sku"]]:
                sku = pairs.get("sku", "")
                child = by_sku.get(sku)
                if not child:
                    raise BadValue(f"its variant “{sku}” is not in the file. Export simple products too.")
                chosen = [
                    [name.replace("_", " ").capitalize(), value]
                    for name, value in pairs.items()
                    if name not in ("sku", "price", "default", "image")
                ]
                item.add_variant(sku, _variant(child, offers) | {"options": chosen, "active": _is_enabled(child)})
            if not item.variants:
                item.add_variant(item.key, _variant(row, offers))
            reading.entries.append(item)


def _variations(row: Row) -> list[dict[str, str]]:
    """Returns the SKU and options of each variant that a configurable product names."""
    return [_pairs(variation) for variation in row["variations"].split("|") if variation]


def _pairs(cell: str) -> dict[str, str]:
    """Parses a cell such as "size=M,color=Blue". A value may hold commas, and several values are joined by |."""
    pairs = {}
    for name, value in _PAIR.findall(cell):
        pairs[name] = ", ".join(part.strip('"') for part in value.split("|"))
    return pairs


def _is_enabled(row: Row) -> bool:
    return row["published"] != "2" and cells.yes_or_no(row["published"], "product_online")


def _is_visible(row: Row) -> bool:
    return row["visibility"].lower() not in ("not visible individually", "1")


def _product(columns: Columns, row: Row, options: Options) -> IncomingEntry:
    if not row["sku"] or not row["name"]:
        raise BadValue("the SKU or the name is empty.")
    if row["categories"]:
        paths = [path.split("/") for path in row["categories"].split(",")]
    else:
        paths = [row["category"].split("\n")[:2]]
    texts = (cells.description(row[column]) for column in ("summary", "description"))
    fields: dict[str, Any] = {
        "title": cells.one_line(cells.html_as_text(row["name"])),
        "body": "\n".join(dict.fromkeys(filter(None, texts))),
        "category": max(paths, key=len)[-1].strip().removeprefix("Default Category"),
    }
    if "published" in columns.table or "visibility" in columns.table:
        fields["active"] = _is_enabled(row) and _is_visible(row)
    if shop := options.shop_url.rstrip("/"):
        fields["url"] = f"{shop}/{row['url']}.html" if row["url"] else ""
        fields["image"] = f"{shop}/media/catalog/product{row['image']}" if row["image"] else ""
    if row["image"].startswith("http"):
        fields["image"] = cells.link(row["image"], "base_image")
    item = IncomingEntry(ITEM, row["sku"], columns.table.where(row), fields)
    item.attributes = columns.attributes(row, options.currency)
    for name, value in _pairs(row["attributes"]).items():
        item.attributes |= columns.custom_attribute(name, ", ".join(value.split("\n")))
    return item


def _variant(row: Row, offers: OfferReader) -> dict[str, Any]:
    variant = offers.read(row)
    # These are priced by their parts. A bundle's own price is 0, and its special price a percentage.
    if row["type"] in ("bundle", "grouped", "configurable", "giftcard"):
        variant |= {"price": None, "sale_price": None}
    is_counted = row["manage_stock"] != "0" or row["use_config_manage_stock"] == "1"
    return variant | {
        "sku": row["sku"],
        "in_stock": cells.stock(row["stock"] or row["quantity"]) if is_counted else None,
    }
