"""WooCommerce's product CSV: a row for each product, and one for each variation of a variable product."""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from catalog.importing import cells
from catalog.importing.columns import Columns
from catalog.importing.offers import OfferReader, availability_of
from catalog.importing.prices import PriceReader
from catalog.importing.privacy import HIDDEN
from catalog.importing.schema import ANY, SUBSCRIPTION_NOTE, BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table
from catalog.records import ITEM, Money

Chosen = tuple[tuple[str, str], ...]  # The name and value of each option.
MAX_COMBINATIONS = 1000
# A full export has its columns in one order in every language. These are the places after the catalogue visibility.
_ORDER = {
    "Name": -3,
    "Published": -2,
    "Visibility in catalog": 0,
    "Short description": 1,
    "Description": 2,
    "Date sale price starts": 3,
    "Date sale price ends": 4,
    "In stock?": 7,
    "Sale price": 18,
    "Regular price": 19,
    "Categories": 20,
    "Tags": 21,
    "Images": 23,
    "Parent": 26,
    "External URL": 30,
}
_TAX_STATUS = 5
_MEASURES = {"Weight": 12, "Length": 13, "Width": 14, "Height": 15}


def in_english(table: Table) -> Table:
    """A full export in any language, with English headings. Any other table is returned as it is."""

    def holds_only(place: int, *values: str) -> bool:
        return {row.at(place) for row in table.rows[:200]} <= set(values)

    header = list(table.header)
    start = next((place for place in (6, 7) if holds_only(place, "visible", "catalog", "search", "hidden")), None)
    if start is None:
        return table
    if len(header) <= start + 30 or not holds_only(start + _TAX_STATUS, "taxable", "shipping", "none"):
        return table
    units = [re.search(r"[(（](.+)[)）]", header[start + offset]) for offset in _MEASURES.values()]
    if not all(units):
        return table
    header[:3] = ["ID", "Type", "SKU"]
    for heading, offset in _ORDER.items():
        header[start + offset] = heading
    for (heading, offset), unit in zip(_MEASURES.items(), filter(None, units), strict=True):
        header[start + offset] = f"{heading} ({unit[1]})"
    # An attribute is four numbered columns: its name, its values, and whether it is visible and global.
    for place in range(start + 31, len(header) - 3):
        numbers = {"".join(re.findall(r"\d", heading)) for heading in table.header[place : place + 4]}
        are_flags = holds_only(place + 2, "", "0", "1") and holds_only(place + 3, "", "0", "1")
        number = numbers.pop() if len(numbers) == 1 else ""
        if number and are_flags and not holds_only(place, ""):
            header[place : place + 4] = [
                f"Attribute {number} {part}" for part in ("name", "value(s)", "visible", "global")
            ]
    return table.under(header, table.rows)


def read(columns: Columns, options: Options, reading: Reading) -> None:
    table = columns.table
    offers = OfferReader(table, options, zero_is_free=True)
    for row, variations in _products_with_variations(table, reading):
        with table.reading(row, reading):
            item = _product(columns, row, variations, options)
            reading.entries.append(item)
            # A variation that names every option wins over one for any.
            variant_rows = sorted(variations, key=_open_option_count)
            if not variations and "variable" not in row["type"].lower():
                variant_rows = [row]
            availability: dict[str, str] = {}
            for variant_row in variant_rows:
                with table.reading(variant_row, reading):
                    keys = _add_variants(item, row, variant_row, _variant(variant_row, offers, options))
                    note = "on backorder" if variant_row["stock"] == "backorder" else ""
                    availability |= dict.fromkeys(keys, note)
            if "stock" in table and not item.attributes.get("availability"):
                item.attributes |= columns.attribute("availability", availability_of(item, availability))
            if not item.variants:  # A variable product with no variations has nothing to buy.
                item.variants[item.key] = {"price": None, "currency": options.currency, "active": False}


def _products_with_variations(table: Table, reading: Reading) -> list[tuple[Row, list[Row]]]:
    """Returns each product's row, with the rows of its variations."""
    # A variation names its parent by SKU, or as id:123.
    variations_by_parent: dict[str, list[Row]] = {}
    products: list[tuple[Row, list[Row]]] = [(row, []) for row in table.rows if not _is_a_variation(row)]
    for row, variations in products:
        if sku := _text(row["sku"]):
            variations_by_parent[sku] = variations
        variations_by_parent[f"id:{row['id']}"] = variations
    orphans = []
    for row in filter(_is_a_variation, table.rows):
        with table.reading(row, reading):
            parent = _text(row["parent"])
            if not parent:  # WooCommerce writes none once the product has been deleted.
                orphans.append(f"“{row['name'][:60]}”")
            elif parent not in variations_by_parent:
                raise BadValue(
                    f"its parent “{parent}” is not in the file. Export variable products with their variations."
                )
            else:
                variations_by_parent[parent].append(row)
    if orphans:
        examples = ", ".join(orphans[:3])
        reading.warnings.append(
            f"{table.name}: variations of no product were left out: {len(orphans):,}, such as {examples}."
        )
    return products


def _is_a_variation(row: Row) -> bool:
    return "variation" in row["type"].lower()


def _open_option_count(variation: Row) -> int:
    """Returns how many options a variation leaves empty."""
    return sum(1 for _, values, _ in _attributes(variation) if not values)


def _add_variants(item: IncomingEntry, parent: Row, row: Row, variant: dict[str, Any]) -> list[str]:
    """Adds a row's variants to the item, and returns their keys.

    A variation that leaves an option empty is for any of the parent's values.
    """
    if row is parent:
        item.add_variant(item.key, variant)
        return [item.key]
    key = _text(row["sku"]) or f"id:{row['id']}"
    offered = {name: values for name, values, _ in _attributes(parent)}
    given = {name: ", ".join(values) for name, values, _ in _attributes(row)}
    variant |= {"active": _is_published(row), "image": _image(row)}
    is_open = any(not value and offered.get(name) for name, value in given.items())
    taken = set()
    if is_open and variant["active"]:
        taken = {tuple(map(tuple, earlier["options"])) for earlier in item.variants.values() if earlier["active"]}
    keys = []
    for variant_key, options in combinations_of(key, given, offered, taken):
        keys.append(variant_key)
        item.add_variant(variant_key, variant | {"options": list(map(list, options))})
        item.attributes |= dict.fromkeys(name.lower() for name, _ in options)
    return keys


def combinations_of(
    key: str, given: dict[str, str], offered: dict[str, list[str]], taken: Container[Chosen]
) -> list[tuple[str, Chosen]]:
    """Returns the key and options of each variant that a variation stands for, leaving out those that are `taken`.

    `given` has the variation's options, with "" for any of the `offered` values. The first variant has the
    variation's own key, by which the API changes them all.
    """
    choices = {}
    for name, value in given.items():
        if value:
            choices[name] = [value]
        elif offered.get(name):
            choices[name] = offered[name]
    if prod(map(len, choices.values())) > MAX_COMBINATIONS:
        choices = {name: values for name, values in choices.items() if given[name]}
    combinations: list[tuple[str, Chosen]] = []
    for chosen_values in product(*choices.values()):
        options = tuple(zip(choices, chosen_values, strict=True))
        if options in taken:
            continue
        suffix = ""
        if combinations:
            suffix = ANY + "/".join(value for name, value in options if not given[name])
        combinations.append((key + suffix, options))
    return combinations


def _text(cell: str) -> str:
    """Unescapes a cell. WooCommerce writes line breaks as \\n, and guards a leading = + - or @ with an apostrophe."""
    return re.sub(r"(?<!\\)\\n", "\n", cell).replace("\\\\n", "\\n").removeprefix("'")


def _listed(cell: str) -> list[str]:
    return [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", cell) if part.strip()]


def _is_published(row: Row) -> bool:
    # 1 is published; 0 is private, -1 a draft, and 2 awaits review.
    if _text(row["published"]).removesuffix(".0") in ("-1", "2"):
        return False
    return cells.yes_or_no(row["published"], "Published")


def _image(row: Row) -> str:
    """Returns the first image that is a link, or "". A bare file name, in the shop's media library, gives no link."""
    for name in _listed(row["images"]):
        if name.startswith("http"):
            return cells.link(name, "Images")
    return ""


def _attributes(row: Row) -> list[tuple[str, list[str], bool]]:
    """Returns each attribute's name, its values, and whether the product's page shows it."""
    attributes = []
    for number in _attribute_numbers(tuple(row.places)):
        if name := row[f"attribute_{number}_name"]:
            values = _listed(_text(row[f"attribute_{number}_value"]))
            is_shown = row[f"attribute_{number}_visible"] != "0"
            attributes.append((name, values, is_shown))
    return attributes


@lru_cache(maxsize=8)
def _attribute_numbers(roles: tuple[str, ...]) -> list[int]:
    matches = [re.fullmatch(r"attribute_(\d+)_name", role) for role in roles]
    return sorted(int(match[1]) for match in matches if match)


def _product(columns: Columns, row: Row, variations: list[Row], options: Options) -> IncomingEntry:
    if not row["name"]:
        raise BadValue("the name is empty.")
    table = columns.table
    name = cells.one_line(cells.html_as_text(_text(row["name"])))
    texts = (cells.description(_text(row[column])) for column in ("summary", "description"))
    categories = [cells.html_as_text(path) for path in _listed(row["categories"])]
    optional: dict[str, dict[str, Any]] = {
        "published": {"active": _is_published(row)},
        "visibility": {"unlisted": row["visibility"].lower() == "hidden"},
        "description": {"body": "\n".join(dict.fromkeys(filter(None, texts)))},
        "categories": {"category": categories[0].rpartition(">")[2].strip() if categories else ""},
        "keywords": {"keywords": ", ".join([*_listed(row["keywords"]), *categories])},
        "images": {"image": _image(row)},
        "url": {"url": cells.link(row["url"], "External URL")},
    }
    default_key = f"id:{row['id']}" if row["id"] else name
    key = _text(row["sku"]) or default_key
    item = IncomingEntry(ITEM, key, table.where(row), {"title": name, **row.given(optional)})
    item.attributes = columns.attributes(row, options.currency)
    varied = {label for variation in variations for label, _, _ in _attributes(variation)}
    for label, values, is_shown in _attributes(row):
        if values and (is_shown or label not in varied):
            item.attributes |= columns.attribute(label.lower(), ", ".join(values), "" if is_shown else HIDDEN)
    for measure in map(str.lower, _MEASURES):
        if measure in table:
            unit = re.split(r"[ _(]+", table.heading(measure).rstrip(")"))[-1].lower()
            value = f"{row[measure]} {unit}" if row[measure] else ""
            item.attributes |= columns.attribute(measure, value)
    return item


def _variant(row: Row, offers: OfferReader, options: Options) -> dict[str, Any]:
    # "backorder" can be ordered though there is none, which is neither in stock nor out of it.
    variant: dict[str, Any] = offers.read(row) | {"sku": _text(row["sku"]), "in_stock": cells.stock(row["stock"])}
    if "subscription" not in row["type"].lower():
        return variant
    # The period is in the file only if custom meta was exported.
    period = row["period"].lower()
    interval = row["interval"]
    if not period:
        note = SUBSCRIPTION_NOTE
    elif interval in ("", "1"):
        note = f"per {period}"
    else:
        note = f"every {interval} {period}s"
    fee = PriceReader([row["sign_up_fee"]], options).read(row["sign_up_fee"])[0]
    if fee and variant["currency"]:
        note += f", plus a sign-up fee of {Money(fee, variant['currency'])}"
    return variant | {"price_note": note}
