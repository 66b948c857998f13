"""A Google Merchant feed, as text, RSS or Atom. Rows that share an `item_group_id` are one item's variants."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from catalog.evidence import ITEM
from catalog.importing import cells
from catalog.importing.offers import OfferReader, check_period
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table, refuse_past_row_limit, table_of_records

NAME = "Google Merchant feed"
_VARIES_BY = ("color", "size", "material", "pattern", "age_group", "gender")
_OWN_COLUMNS = ("image_link", "item_group_id", "sale_price_effective_date", "google_product_category")


def is_header(columns: Sequence[str]) -> bool:
    is_googles = any(column in columns for column in _OWN_COLUMNS) or {"link", "availability"} <= set(columns)
    return is_googles and {"id", "title", "price"} <= set(columns)


def table_from_xml(name: str, data: bytes) -> Table:
    records = []
    try:
        for _, element in iterparse(io.BytesIO(data.lstrip())):
            if _local(element.tag) in ("item", "entry"):
                # Only its own fields: <g:shipping> has a price too. Where both are given, g:title wins over title.
                fields = sorted(
                    (child for child in element if not len(child)), key=lambda child: "base.google" in child.tag
                )
                records.append(
                    {_local(f.tag).replace("summary", "description"): f.text or f.get("href", "") for f in fields}
                )
                refuse_past_row_limit(len(records))
                element.clear()
    except DefusedXmlException:
        raise BadValue("it declares XML entities, which are not allowed.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise error if isinstance(error, BadValue) else BadValue(f"it is not well-formed XML ({error}).") from None
    table = table_of_records(name, records, "item")
    if not {"id", "title", "price"} <= table.headings.keys():
        raise BadValue("this XML is not a Google Merchant feed: it needs items with g:id, a title and g:price.")
    return table


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def read(table: Table, options: Options, reading: Reading) -> None:
    offers = OfferReader(table, {"price": "price", "sale_price": "sale_price"}, options)
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.rows:
        groups[row["item_group_id"] or row["id"]].append(row)
    for key, rows in groups.items():
        varying = [column for column in _VARIES_BY if len({row[column] for row in rows}) > 1]
        with table.reading(rows[0], reading):
            reading.entries.append(item := _product(table, key, rows, varying))
            for row in rows:
                with table.reading(row, reading):
                    item.add_variant(
                        row["id"], _variant(row, offers, options) | {"options": _options(row, rows, varying, item)}
                    )


def _product(table: Table, key: str, rows: list[Row], varying: list[str]) -> IncomingEntry:
    first = rows[0]
    if not all(row["id"] and row["title"] for row in rows):
        raise BadValue("the id or the title is empty.")
    kind = first["product_type"] or (
        "" if first["google_product_category"].isdecimal() else first["google_product_category"]
    )
    fields = {
        "title": _shared_title(rows, varying),
        "body": cells.description(first["description"]),
        "category": kind.rpartition(">")[2].strip(),
        "url": cells.link(first["link"], "link"),
        "image": cells.link(first["image_link"], "image_link"),
    }
    item = IncomingEntry(ITEM, str(key), table.where(first), fields)
    for column in ("brand", "condition", *_VARIES_BY):
        item.attributes[column] = ("text", first[column]) if first[column] and column not in varying else None
    return item


def _shared_title(rows: list[Row], varying: list[str]) -> str:
    """A variant's title usually has its colour or size in it."""
    titles = [cells.one_line(row["title"]) for row in rows]
    if len(set(titles)) == 1:
        return titles[0]
    for i, row in enumerate(rows):
        for value in filter(None, (row[column] for column in varying)):
            titles[i] = re.sub(rf"(?:\bsize:? )?(?<![\w']){re.escape(value)}(?!\w)", "", titles[i], flags=re.I)
    words = os.path.commonprefix([title.split() for title in titles])  # noqa: RUF071
    return " ".join(words).strip(" -–,/|(:)") or cells.one_line(rows[0]["title"])


def _options(row: Row, rows: list[Row], varying: list[str], item: IncomingEntry) -> list[list[str]]:
    if not varying and len({each["title"] for each in rows}) > 1:
        return [["Option", row["title"].removeprefix(item.fields["title"]).strip(" -–,/|()") or row["id"]]]
    return [[column.replace("_", " ").capitalize(), row[column]] for column in varying if row[column]]


def _variant(row: Row, offers: OfferReader, options: Options) -> dict[str, Any]:
    variant: dict[str, Any] = {"sale_price": None, "sale_starts": "", "sale_ends": ""} | offers.read(row)
    if period := row["sale_price_effective_date"]:
        if len(ends := [end.strip() for end in period.split("/")]) != 2:
            raise BadValue(f"“{period}” is not a start and an end with a slash between them.")
        # Google takes a time with no offset as UTC.
        zoned = [end + "Z" * bool(re.search(r"T\d\d:\d\d(?::\d\d)?$", end)) for end in ends]
        dates = cells.DateReader(zoned, options)
        variant |= {
            "sale_starts": dates.moment(zoned[0], is_end=False),
            "sale_ends": dates.moment(zoned[1], is_end=True),
        }
        check_period(variant["sale_starts"], variant["sale_ends"])
    stock, image = cells.stock(row["availability"]), cells.link(row["image_link"], "image_link")
    return variant | {"sku": str(row["id"]), "in_stock": stock, "image": image}
