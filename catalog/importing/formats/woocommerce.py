"""WooCommerce's product CSV: a row for each product, and one for each variation of a variable product."""

import re
from collections.abc import Sequence
from typing import Any

from catalog.evidence import ITEM
from catalog.importing import cells
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table

NAME = "WooCommerce products"
_OFFER = {
    "price": "regular_price",
    "sale_price": "sale_price",
    "sale_starts": "date_sale_price_starts",
    "sale_ends": "date_sale_price_ends",
}
_MEASURE = re.compile(r"(weight|length|width|height)_(\w+)")


def is_header(columns: Sequence[str]) -> bool:
    is_woos_own = any(column in columns for column in ("parent", "visibility_in_catalog", "date_sale_price_starts"))
    return is_woos_own and {"name", "regular_price"} <= set(columns)


def read(table: Table, options: Options, reading: Reading) -> None:
    offers = OfferReader(table, _OFFER, options)
    # A variation names its parent by SKU, or as id:123.
    parents: dict[str, IncomingEntry] = {}
    variations = [row for row in table.rows if "variation" in _types(row)]
    items = []
    for row in table.rows:
        with table.reading(row, reading):
            if "variation" not in _types(row):
                items.append(item := _product(table, row))
                parents |= dict.fromkeys(filter(None, [_text(row["sku"]), f"id:{row['id']}"]), item)
                if "variable" not in _types(row):
                    item.add_variant(item.key, _variant(row, offers))
    for row in variations if not reading.problems else ():
        with table.reading(row, reading):
            if not (parent := parents.get(_text(row["parent"]))):
                raise BadValue(
                    f"its parent “{row['parent']}” is not in the file. Export variable products with their variations."
                )
            chosen = [[name, value] for name, value in _attributes(table, row) if value]
            variant = _variant(row, offers) | {"options": chosen, "active": _is_published(row), "image": _image(row)}
            parent.add_variant(_text(row["sku"]) or f"id:{row['id']}", variant)
            for name, _ in chosen:
                parent.attributes.pop(name.lower(), None)
    for item in items:
        if not item.variants:  # A variable product with no variations has nothing to buy.
            item.variants[item.key] = {"price": None, "currency": options.currency, "active": False}
    reading.entries += items


def _types(row: Row) -> list[str]:
    return _listed(row["type"].lower())


def _text(cell: str) -> str:
    """WooCommerce writes line breaks as \\n, and guards a leading = + - or @ with an apostrophe."""
    return re.sub(r"(?<!\\)\\n", "\n", cell).replace("\\\\n", "\\n").removeprefix("'")


def _listed(cell: str) -> list[str]:
    return [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", cell) if part.strip()]


def _is_published(row: Row) -> bool:
    """1 is published; 0 is private, and -1 a draft."""
    return _text(row["published"]) not in ("-1", "2") and cells.yes_or_no(row["published"], "Published")


def _image(row: Row) -> str:
    """A bare file name is in the shop's media library, where no link can be made to it."""
    return next((cells.link(name, "Images") for name in _listed(row["images"]) if name.startswith("http")), "")


def _attributes(table: Table, row: Row) -> list[tuple[str, str]]:
    numbers = [found[1] for column in table.headings if (found := re.fullmatch(r"attribute_(\d+)_name", column))]
    is_product = "variation" not in _types(row)
    shown = (
        n for n in numbers if row[f"attribute_{n}_name"] and not (is_product and row[f"attribute_{n}_visible"] == "0")
    )
    return [(row[f"attribute_{n}_name"], ", ".join(_listed(_text(row[f"attribute_{n}_value_s"])))) for n in shown]


def _product(table: Table, row: Row) -> IncomingEntry:
    if not row["name"]:
        raise BadValue("the name is empty.")
    name = cells.one_line(cells.html_as_text(_text(row["name"])))
    texts = (cells.description(_text(row[column])) for column in ("short_description", "description"))
    categories = [cells.html_as_text(path) for path in _listed(row["categories"])]
    optional = {
        "published": ("active", _is_published(row)),
        "description": ("body", "\n".join(dict.fromkeys(filter(None, texts)))),
        "categories": ("category", categories[0].rpartition(">")[2].strip() if categories else ""),
        "tags": ("keywords", ", ".join([*_listed(row["tags"]), *categories])),
        "images": ("image", _image(row)),
        "external_url": ("url", cells.link(row["external_url"], "External URL")),
    }
    fields: dict[str, Any] = {"title": name}
    fields |= dict(given for column, given in optional.items() if column in table)
    item = IncomingEntry(
        ITEM, _text(row["sku"]) or (f"id:{row['id']}" if row["id"] else name), table.where(row), fields
    )
    item.attributes = {label.lower(): ("text", value) for label, value in _attributes(table, row) if value}
    for column in table.headings:
        if measure := _MEASURE.fullmatch(column):
            item.attributes[measure[1]] = ("text", f"{row[column]} {measure[2]}") if row[column] else None
    return item


def _variant(row: Row, offers: OfferReader) -> dict[str, Any]:
    # "backorder" can be ordered though there is none, which is neither in stock nor out of it.
    return offers.read(row) | {"sku": _text(row["sku"]), "in_stock": cells.stock(row["in_stock"])}
