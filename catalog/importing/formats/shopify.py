"""Shopify's product CSV, with its old or current headings: a row for each variant or extra image."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from catalog.evidence import ITEM
from catalog.importing import cells
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table, column_name

NAME = "Shopify products"
_HEADINGS = {
    "handle": ("handle", "url_handle"),
    "body": ("body_html", "description"),
    "category": ("type", "custom_product_type"),
    "published": ("published", "published_on_online_store"),
    "image": ("image_src", "product_image_url"),
    "sku": ("variant_sku", "sku"),
    "price": ("variant_price", "price"),
    "former_price": ("variant_compare_at_price", "compare_at_price"),
    "tracker": ("variant_inventory_tracker", "inventory_tracker"),
    "quantity": ("variant_inventory_qty", "inventory_quantity"),
    "oversell": ("variant_inventory_policy", "continue_selling_when_out_of_stock"),
    "variant_image": ("variant_image", "variant_image_url"),
}
# "Fabric (product.metafields.custom.fabric)", or as apps write it, "Metafield: custom.fabric [string]".
_METAFIELD = re.compile(
    r"(.+?) \(product\.metafields\.(?!mm-google|reviews\.rating_count|shopify--).*\)|Metafield: \w+\.(\w+).*"
)
_MIN_PRODUCTS_FOR_BOILERPLATE = 10


def is_header(columns: Sequence[str]) -> bool:
    has_variants = any(column in columns for column in ("variant_price", "option1_value", "url_handle"))
    return has_variants and any(column in columns for column in _HEADINGS["handle"])


def read(table: Table, options: Options, reading: Reading) -> None:
    products = _Products(table, options)
    for row in table.rows:
        with table.reading(row, reading):
            products.add(row)
    for item in products.items.values():
        if not item.variants and not reading.problems:
            reading.problems.append(f"{item.where}: “{item.fields['title']}” has no variant row with a price.")
    _move_boilerplate_last(list(products.items.values()))
    reading.entries += products.items.values()


class _Products:
    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.column = {meaning: table.first_of(*names) for meaning, names in _HEADINGS.items()}
        if not self.column["price"] or "title" not in table:
            raise BadValue("this Shopify file needs its Title and Variant Price (or Price) columns.")
        self.offers = OfferReader(table, self.column, options)
        named = ((column, _METAFIELD.fullmatch(heading)) for column, heading in table.headings.items())
        self.metafields = {
            column: (
                name := column_name(found[1] or found[2]),
                cells.AttributeReader(name, table.column(column), options),
            )
            for column, found in named
            if found
        }
        self.items: dict[str, IncomingEntry] = {}
        # Only a product's first row has its title and option names, and a sorted sheet may have it anywhere.
        self.first_rows = {row[self.column["handle"]]: row for row in reversed(table.rows) if row["title"]}

    def add(self, row: Row) -> None:
        handle = row[self.column["handle"]]
        if not handle or handle not in self.first_rows:
            raise BadValue(f"no row gives “{handle}” a title." if handle else "the handle is empty.")
        first = self.first_rows[handle]
        if handle not in self.items:
            self.items[handle] = self._product(handle, first)
        if not any(row[column] for column in (self.column["price"], self.column["sku"], "option1_value")):
            return  # Only another image.
        values = [(first[f"option{n}_name"] or "Option", row[f"option{n}_value"]) for n in (1, 2, 3)]
        options = [[name, value] for name, value in values if value and value != "Default Title"]
        key = "/".join([handle, *(value for _, value in options)])
        self.items[handle].add_variant(key, self._variant(row) | {"options": options})

    def _product(self, handle: str, row: Row) -> IncomingEntry:
        column = self.column
        is_published = cells.yes_or_no(row[column["published"]], "Published")
        is_active = row["status"].lower() == "unlisted" or cells.yes_or_no(row["status"], "Status")
        optional = {
            column["body"]: ("body", cells.html_as_text(row[column["body"]])),
            column["category"]: ("category", row[column["category"]] or row["product_category"].split(">")[-1].strip()),
            column["image"]: ("image", cells.link(row[column["image"]], "Image")),
            "tags": ("keywords", row["tags"]),
        }
        fields: dict[str, Any] = {"title": " ".join(row["title"].split())}
        fields |= {"active": is_published and is_active} if column["published"] or "status" in self.table else {}
        fields |= dict(given for name, given in optional.items() if name in self.table)
        if self.options.shop_url:
            fields["url"] = f"{self.options.shop_url.rstrip('/')}/products/{quote(handle)}"
        item = IncomingEntry(ITEM, handle, self.table.where(row), fields)
        if "vendor" in self.table:
            item.attributes["brand"] = ("text", row["vendor"]) if row["vendor"] else None
        for metafield, (name, reader) in self.metafields.items():
            # References and rich text are stored as ids and JSON, which say nothing to a customer.
            is_readable = row[metafield] and not row[metafield].startswith(("gid://", "{", "[{", '["gid'))
            item.attributes[name] = reader.read(row[metafield], self.options.currency) if is_readable else None
        return item

    def _variant(self, row: Row) -> dict[str, Any]:
        column = self.column
        is_counted = bool(row[column["tracker"]]) and row[column["oversell"]].lower() not in ("continue", "true")
        optional = {
            "sku": ("sku", cells.code(row[column["sku"]])),
            "quantity": ("in_stock", cells.stock(row[column["quantity"]]) if is_counted else None),
            "variant_image": ("image", cells.link(row[column["variant_image"]], "Variant Image")),
        }
        given = dict(value for meaning, value in optional.items() if column[meaning])
        return self.offers.read(row) | given


def _move_boilerplate_last(items: list[IncomingEntry]) -> None:
    """A paragraph that most products share says nothing about one of them. Summaries stop at the gap before it."""
    bodies = [item.fields.get("body", "").split("\n") for item in items]
    counts = Counter(line for lines in bodies for line in set(lines) if line)
    common = {line for line, count in counts.items() if count > max(len(items) / 2, _MIN_PRODUCTS_FOR_BOILERPLATE)}
    for item, lines in zip(items, bodies, strict=True):
        if shared := [line for line in lines if line in common]:
            own = [line for line in lines if line not in common]
            item.fields["body"] = "\n".join([*own, "", "", *shared]).strip()
