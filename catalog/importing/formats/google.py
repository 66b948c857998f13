"""A Google Merchant feed, as text, RSS or Atom. Rows that share an `item_group_id` are one item's variants."""

import os
import re
from collections import defaultdict
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from catalog.importing import cells
from catalog.importing.columns import Columns
from catalog.importing.offers import OfferReader, availability_of, check_period
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row
from catalog.records import ITEM, Money, spoken_date

_VARIES_BY = ("color", "size", "material", "pattern", "age_group", "gender")
_LATER = {"preorder": "pre-order", "backorder": "on backorder"}


def read(columns: Columns, options: Options, reading: Reading) -> None:
    table = columns.table
    offers = OfferReader(table, options)
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.rows:
        groups[row["group"] or row["id"]].append(row)
    expired = 0
    for key, rows in groups.items():
        varying = [column for column in _VARIES_BY if len({row[column] for row in rows}) > 1]
        with table.reading(rows[0], reading):
            item = _product(columns, key, rows, varying)
            reading.entries.append(item)
            availability = {}
            for row in rows:
                with table.reading(row, reading):
                    variant = _variant(row, offers, options) | {"options": _options(row, rows, varying, item)}
                    item.add_variant(row["id"], variant)
                    availability[row["id"]] = _availability(row, options)
                    if variant.get("active") is False:
                        expired += 1
            if "stock" in table:
                item.attributes |= columns.attribute("availability", availability_of(item, availability))
    if expired:
        reading.warnings.append(f"{table.name}: past their expiration_date, and so not on offer: {expired:,}.")


def _product(columns: Columns, key: str, rows: list[Row], varying: list[str]) -> IncomingEntry:
    first = rows[0]
    if not all(row["id"] and _text(row, "name") for row in rows):
        raise BadValue("the id or the title is empty.")
    category = first["type"]
    if not category and not first["category"].isdecimal():
        category = first["category"]
    fields = {
        "title": _shared_title(rows, varying),
        "body": cells.description(_text(first, "description")),
        "category": category.rpartition(">")[2].strip(),
        "url": cells.link(first["url"], "link"),
        "image": cells.link(first["image"], "image_link"),
    }
    item = IncomingEntry(ITEM, str(key), columns.table.where(first), fields)
    for column in ("brand", "condition", *_VARIES_BY):
        item.attributes |= columns.attribute(column, "" if column in varying else first[column])
    return item


def _text(row: Row, role: str) -> str:
    """Returns a row's title or description. A structured one comes after its source and a colon, which are cut off."""
    structured = row[f"structured_{role}"]
    if row[role] and row[role] != structured:
        return row[role]
    return re.sub(r"^(?:default|trained_algorithmic_media)?:", "", structured).strip('"')


def _shared_title(rows: list[Row], varying: list[str]) -> str:
    """Returns the title that the variants share, without the colour or size that each usually has in its own."""
    titles = [cells.one_line(_text(row, "name")) for row in rows]
    if len(set(titles)) == 1:
        return titles[0]
    for i, row in enumerate(rows):
        for value in filter(None, (row[column] for column in varying)):
            titles[i] = re.sub(rf"(?:\bsize:? )?(?<![\w']){re.escape(value)}(?!\w)", "", titles[i], flags=re.I)
    words = os.path.commonprefix([title.split() for title in titles])  # noqa: RUF071
    return " ".join(words).strip(" -–,/|(:)") or cells.one_line(_text(rows[0], "name"))


def _options(row: Row, rows: list[Row], varying: list[str], item: IncomingEntry) -> list[list[str]]:
    if not varying and len({_text(other, "name") for other in rows}) > 1:
        rest_of_title = _text(row, "name").removeprefix(item.fields["title"]).strip(" -–,/|()")
        return [["Option", rest_of_title or row["id"]]]
    return [[column.replace("_", " ").capitalize(), row[column]] for column in varying if row[column]]


def _variant(row: Row, offers: OfferReader, options: Options) -> dict[str, Any]:
    variant: dict[str, Any] = {"sale_price": None, "sale_starts": "", "sale_ends": ""} | offers.read(row)
    if period := row["sale_period"]:
        ends = [end.strip() for end in period.split("/")]
        if len(ends) != 2:
            raise BadValue(f"“{period}” is not a start and an end with a slash between them.")
        variant |= {"sale_starts": _moment(ends[0], options), "sale_ends": _moment(ends[1], options, is_end=True)}
        check_period(variant["sale_starts"], variant["sale_ends"])
    if "expires" in row.places:
        now = f"{datetime.now(ZoneInfo(options.time_zone)):%Y-%m-%d %H:%M:%S}"
        variant["active"] = not row["expires"] or _moment(row["expires"], options, is_end=True) >= now
    if "instalments" in row.places or "subscription" in row.places:
        variant["price_note"] = _plans(row, variant["currency"], options)
    stock = cells.stock(row["stock"])
    image = cells.link(row["image"], "image_link")
    return variant | {"sku": str(row["id"]), "in_stock": stock, "image": image}


def _moment(cell: str, options: Options, is_end: bool = False) -> str:
    """Returns a date and time on the desk's wall clock. Google takes a time with no offset as UTC."""
    if re.search(r"T\d\d:\d\d(?::\d\d)?$", cell):
        cell += "Z"
    return cells.DateReader([cell], options).moment(cell, is_end)


def _availability(row: Row, options: Options) -> str:
    """Returns a note for a variant that can be ordered but not yet sent, or ""."""
    note = _LATER.get(re.sub(r"[\W_]", "", row["stock"].lower()), "")
    if not note or not row["available_from"]:
        return note
    # The day as the shop wrote it. Another time zone could make it the day before.
    day = _moment(row["available_from"].partition("T")[0], options)[:10]
    return f"{note}, available from {spoken_date(date.fromisoformat(day))}"


def _plans(row: Row, currency: str, options: Options) -> str:
    """Returns a price note on the row's instalments and subscription, or "".

    The price is the whole cost in some countries and the first payment in others, so the note says neither.
    """

    def money(text: str) -> Money:
        amount, code = PriceReader([text], options).read(text, currency)
        if amount is None:
            raise BadValue("its instalments or its subscription have no amount.")
        return Money(amount, code)

    plans = []
    if cell := row["instalments"]:
        parts = re.fullmatch(r"(\d+):([^:]+)(?::([^:]*\d[^:]*))?(?::\w*)*", cell)
        if not parts:
            raise BadValue(f"the instalments “{cell}” are not months and an amount, as in 24:35.00 GBP.")
        deposit = f" and a deposit of {money(parts[3])}" if parts[3] else ""
        plans.append(f"a plan of {parts[1]} monthly payments of {money(parts[2])}{deposit}")
    if cell := row["subscription"]:
        parts = re.fullmatch(r"(week|month|year):(\d+):([^:]+)", cell, re.I)
        if not parts:
            raise BadValue(f"the subscription “{cell}” is not a period, a length and an amount, as in month:24:20 GBP.")
        period = parts[1].lower()
        periods = period if parts[2] == "1" else f"{period}s"
        plans.append(f"a subscription of {money(parts[3])} per {period} for {parts[2]} {periods}")
    return f"with {', and '.join(plans)}" if plans else ""
