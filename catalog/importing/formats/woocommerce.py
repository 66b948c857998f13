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
_TAX_STATUS, _MEASURES = 5, {"Weight": 12, "Length": 13, "Width": 14, "Height": 15}


def in_english(table: Table) -> Table:
    """A full export in any language, with English headings. Any other table is returned as it is."""

    def holds_only(place: int, *values: str) -> bool:
        return {row.at(place) for row in table.rows[:200]} <= set(values)

    header = list(table.header)
    start = next((at for at in (6, 7) if holds_only(at, "visible", "catalog", "search", "hidden")), len(header))
    if len(header) <= start + 30 or not holds_only(start + _TAX_STATUS, "taxable", "shipping", "none"):
        return table
    if not all(units := [re.search(r"[(（](.+)[)）]", header[start + at]) for at in _MEASURES.values()]):
        return table
    header[:3] = ["ID", "Type", "SKU"]
    for heading, at in _ORDER.items():
        header[start + at] = heading
    for (heading, at), unit in zip(_MEASURES.items(), filter(None, units), strict=True):
        header[start + at] = f"{heading} ({unit[1]})"
    # An attribute is four numbered columns: its name, its values, and whether it is visible and global.
    for place in range(start + 31, len(header) - 3):
        numbers = {"".join(re.findall(r"\d", heading)) for heading in table.header[place : place + 4]}
        are_flags = holds_only(place + 2, "", "0", "1") and holds_only(place + 3, "", "0", "1")
        if len(numbers) == 1 and (number := numbers.pop()) and are_flags and not holds_only(place, ""):
            header[place : place + 4] = [
                f"Attribute {number} {part}" for part in ("name", "value(s)", "visible", "global")
            ]
    return table.under(header, table.rows)


def read(columns: Columns, options: Options, reading: Reading) -> None:
    table = columns.table
    offers = OfferReader(table, options, zero_is_free=True)
    # A variation names its parent by SKU, or as id:123.
    parents: dict[str, tuple[Row, list[Row]]] = {}
    products = [(row, list[Row]()) for row in table.rows if "variation" not in row["type"].lower()]
    for row, variations in products:
        parents |= dict.fromkeys(filter(None, [_text(row["sku"]), f"id:{row['id']}"]), (row, variations))
    orphans = []
    for row in (row for row in table.rows if "variation" in row["type"].lower()):
        with table.reading(row, reading):
            if not (parent := _text(row["parent"])):  # WooCommerce writes none once the product has been deleted.
                orphans.append(f"“{row['name'][:60]}”")
            elif parent not in parents:
                raise BadValue(
                    f"its parent “{parent}” is not in the file. Export variable products with their variations."
                )
            else:
                parents[parent][1].append(row)
    if orphans:
        named = ", ".join(orphans[:3])
        reading.warnings.append(
            f"{table.name}: variations of no product were left out: {len(orphans):,}, such as {named}."
        )
    for row, variations in products:
        with table.reading(row, reading):
            reading.entries.append(item := _product(columns, row, variations, options))
            later: dict[str, str] = {}
            # A variation that names every option wins over one for any.
            variations.sort(key=lambda each: sum(not values for _, values, _ in _attributes(each)))
            for each in variations or [row] * ("variable" not in row["type"].lower()):
                with table.reading(each, reading):
                    keys = _add_variants(item, row, each, _variant(each, offers, options))
                    later |= dict.fromkeys(keys, "on backorder" * (each["stock"] == "backorder"))
            if "stock" in table and not item.attributes.get("availability"):
                item.attributes |= columns.attribute("availability", availability_of(item, later))
            if not item.variants:  # A variable product with no variations has nothing to buy.
                item.variants[item.key] = {"price": None, "currency": options.currency, "active": False}


def _add_variants(item: IncomingEntry, parent: Row, row: Row, variant: dict[str, Any]) -> list[str]:
    """Returns their keys. A variation that leaves an option empty is for any of the parent's values."""
    if row is parent:
        item.add_variant(item.key, variant)
        return [item.key]
    key, offered = _text(row["sku"]) or f"id:{row['id']}", {name: values for name, values, _ in _attributes(parent)}
    given = {name: ", ".join(values) for name, values, _ in _attributes(row)}
    variant |= {"active": _is_published(row), "image": _image(row)}
    is_open = any(not value and offered.get(name) for name, value in given.items())
    earlier = item.variants.values() if is_open and variant["active"] else ()
    taken = {tuple(map(tuple, each["options"])) for each in earlier if each["active"]}
    keys = []
    for own, options in combinations_of(key, given, offered, taken):
        keys.append(own)
        item.add_variant(own, variant | {"options": list(map(list, options))})
        item.attributes |= dict.fromkeys(name.lower() for name, _ in options)
    return keys


def combinations_of(
    key: str, given: dict[str, str], offered: dict[str, list[str]], taken: Container[Chosen]
) -> list[tuple[str, Chosen]]:
    """What a variation stands for, each with its key. The first has its own key, by which the API changes all."""
    choices = {name: [value] if value else offered[name] for name, value in given.items() if value or offered.get(name)}
    if prod(map(len, choices.values())) > MAX_COMBINATIONS:
        choices = {name: values for name, values in choices.items() if given[name]}
    combinations = (tuple(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [
        (key + (ANY + "/".join(value for name, value in options if not given[name])) * bool(place), options)
        for place, options in enumerate(each for each in combinations if each not in taken)
    ]


def _text(cell: str) -> str:
    """WooCommerce writes line breaks as \\n, and guards a leading = + - or @ with an apostrophe."""
    return re.sub(r"(?<!\\)\\n", "\n", cell).replace("\\\\n", "\\n").removeprefix("'")


def _listed(cell: str) -> list[str]:
    return [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", cell) if part.strip()]


def _is_published(row: Row) -> bool:
    """1 is published; 0 is private, -1 a draft, and 2 awaits review."""
    return _text(row["published"]).removesuffix(".0") not in ("-1", "2") and cells.yes_or_no(
        row["published"], "Published"
    )


def _image(row: Row) -> str:
    """A bare file name is in the shop's media library, where no link can be made to it."""
    return next((cells.link(name, "Images") for name in _listed(row["images"]) if name.startswith("http")), "")


def _attributes(row: Row) -> list[tuple[str, list[str], bool]]:
    """Each with its values, and whether the product's page shows it."""
    return [
        (row[f"attribute_{n}_name"], _listed(_text(row[f"attribute_{n}_value"])), row[f"attribute_{n}_visible"] != "0")
        for n in _attribute_numbers(tuple(row.places))
        if row[f"attribute_{n}_name"]
    ]


@lru_cache(maxsize=8)
def _attribute_numbers(roles: tuple[str, ...]) -> list[int]:
    return sorted(int(found[1]) for role in roles if (found := re.fullmatch(r"attribute_(\d+)_name", role)))


def _product(columns: Columns, row: Row, variations: list[Row], options: Options) -> IncomingEntry:
    if not row["name"]:
        raise BadValue("the name is empty.")
    table, name = columns.table, cells.one_line(cells.html_as_text(_text(row["name"])))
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
    key = _text(row["sku"]) or (f"id:{row['id']}" if row["id"] else name)
    item = IncomingEntry(ITEM, key, table.where(row), {"title": name, **row.given(optional)})
    item.attributes = columns.attributes(row, options.currency)
    varied = {label for each in variations for label, _, _ in _attributes(each)}
    for label, values, is_shown in _attributes(row):
        if values and (is_shown or label not in varied):
            item.attributes |= columns.attribute(label.lower(), ", ".join(values), "" if is_shown else HIDDEN)
    for measure in (each for each in map(str.lower, _MEASURES) if each in table):
        unit = re.split(r"[ _(]+", table.heading(measure).rstrip(")"))[-1].lower()
        item.attributes |= columns.attribute(measure, row[measure] and f"{row[measure]} {unit}")
    return item


def _variant(row: Row, offers: OfferReader, options: Options) -> dict[str, Any]:
    # "backorder" can be ordered though there is none, which is neither in stock nor out of it.
    variant: dict[str, Any] = offers.read(row) | {"sku": _text(row["sku"]), "in_stock": cells.stock(row["stock"])}
    if "subscription" not in row["type"].lower():
        return variant
    # The period is in the file only if custom meta was exported.
    period, interval = row["period"].lower(), row["interval"]
    note = f"per {period}" if interval in ("", "1") else f"every {interval} {period}s"
    fee = PriceReader([row["sign_up_fee"]], options).read(row["sign_up_fee"])[0]
    sign_up = f", plus a sign-up fee of {Money(fee, variant['currency'])}" if fee and variant["currency"] else ""
    return variant | {"price_note": (note if period else SUBSCRIPTION_NOTE) + sign_up}
