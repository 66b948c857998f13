"""Magento's product CSV. A configurable product names its variants, which are simple products of their own rows."""

import re
from collections.abc import Sequence
from typing import Any

from catalog.evidence import ITEM
from catalog.importing import cells
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table

NAME = "Magento products"
_OFFER = {
    "price": "price",
    "sale_price": "special_price",
    "sale_starts": "special_price_from_date",
    "sale_ends": "special_price_to_date",
}
_OWN_COLUMNS = ("attribute_set_code", "attribute_set", "store_view_code", "product_online", "configurable_variations")
# The columns that only tell Magento how to run the shop.
_SETTINGS = re.compile(
    r"sku|name|price|qty|categor(?:y|ies)|(?:short_)?description|visibility|weight|sale|new|(?:attribute_set|store|special|"
    r"product|tax|url|meta|base|small|thumbnail|swatch|created|updated|new|display|map|msrp|gift|giftcard|custom|page|"
    r"additional|out_of|use_config|is|allow|min|max|notify|manage|qty|enable|website|related|crosssell|upsell|hide|bundle|"
    r"configurable|associated|downloadable|deferred|required|has|quantity|links|samples|shipment|options|tier|cost)(?:_.*)?"
)
_PAIR = re.compile(r'(?:^|,)(\w+)=("(?:[^"]|"")*"(?=,\w+=|$)|.*?(?=,\w+=|$))', re.S)


def is_header(columns: Sequence[str]) -> bool:
    return {"sku", "name", "price"} <= set(columns) and any(column in columns for column in _OWN_COLUMNS)


def read(table: Table, options: Options, reading: Reading) -> None:
    # A row for one store view only overrides the default row, in that view's language or currency.
    rows = [row for row in table.rows if row["store_view_code"] in ("", "admin")] or table.rows
    if len(rows) < len(table.rows):
        reading.warnings.append(
            f"{table.name}: {len(table.rows) - len(rows):,} rows for single store views were left out."
        )
    offers = OfferReader(table, _OFFER, options)
    by_sku = {row["sku"]: row for row in rows}
    variations = {
        row["sku"]: [_pairs(each) for each in row["configurable_variations"].split("|") if each] for row in rows
    }
    children = {pairs.get("sku") for each in variations.values() for pairs in each}
    for row in rows:
        if row["sku"] in children and not _is_visible(row):
            continue
        with table.reading(row, reading):
            item = _product(table, row, options)
            for pairs in variations[row["sku"]]:
                if not (child := by_sku.get(sku := pairs.pop("sku", ""))):
                    raise BadValue(f"its variant “{sku}” is not in the file. Export simple products too.")
                chosen = [
                    [name.replace("_", " ").capitalize(), value]
                    for name, value in pairs.items()
                    if name not in ("price", "default", "image")
                ]
                item.add_variant(sku, _variant(child, offers) | {"options": chosen, "active": _is_enabled(child)})
            if not item.variants:
                item.add_variant(item.key, _variant(row, offers))
            reading.entries.append(item)


def _pairs(cell: str) -> dict[str, str]:
    """From "size=M,color=Blue". A value may hold commas, and several values are joined by |."""
    return {name: ", ".join(part.strip('"') for part in value.split("|")) for name, value in _PAIR.findall(cell)}


def _is_enabled(row: Row) -> bool:
    return row["product_online"] != "2" and cells.yes_or_no(row["product_online"], "product_online")


def _is_visible(row: Row) -> bool:
    return row["visibility"].lower() not in ("not visible individually", "1")


def _product(table: Table, row: Row, options: Options) -> IncomingEntry:
    if not row["sku"] or not row["name"]:
        raise BadValue("the SKU or the name is empty.")
    paths = (
        [path.split("/") for path in row["categories"].split(",")]
        if row["categories"]
        else [row["category"].split("\n")[:2]]
    )
    texts = (cells.description(row[column]) for column in ("short_description", "description"))
    fields: dict[str, Any] = {
        "title": cells.one_line(cells.html_as_text(row["name"])),
        "body": "\n".join(dict.fromkeys(filter(None, texts))),
        "category": max(paths, key=len)[-1].strip().removeprefix("Default Category"),
    }
    if table.first_of("product_online", "visibility"):
        fields["active"] = _is_enabled(row) and _is_visible(row)
    if shop := options.shop_url.rstrip("/"):
        fields["url"] = row["url_key"] and f"{shop}/{row['url_key']}.html"
        fields["image"] = row["base_image"] and f"{shop}/media/catalog/product{row['base_image']}"
    if row["base_image"].startswith("http"):
        fields["image"] = cells.link(row["base_image"], "base_image")
    item = IncomingEntry(ITEM, row["sku"], table.where(row), fields)
    for name, value in (
        {column: row[column] for column in table.headings} | _pairs(row["additional_attributes"])
    ).items():
        if not _SETTINGS.fullmatch(name):
            item.attributes[name] = ("text", ", ".join(value.split("\n"))) if value else None
    return item


def _variant(row: Row, offers: OfferReader) -> dict[str, Any]:
    variant = offers.read(row)
    # These are priced by their parts. A bundle's own price is 0, and its special price a percentage.
    if row["product_type"] in ("bundle", "grouped", "configurable", "giftcard"):
        variant |= {"price": None, "sale_price": None}
    is_counted = row["manage_stock"] != "0" or row["use_config_manage_stock"] == "1"
    return variant | {
        "sku": row["sku"],
        "in_stock": cells.stock(row["is_in_stock"] or row["qty"]) if is_counted else None,
    }
