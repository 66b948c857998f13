"""Reads the price columns of a row: the price, a former price, and a sale with its dates."""

import re
from typing import Any

from catalog.entries.snapshots import PRICES
from catalog.importing.cells import DateReader
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, Options
from catalog.importing.tables import Row, Table

_SPLIT_PRICE = re.compile(r"\D{0,4}\d{1,3},(?:\d{3}(?:\.\d\d)?|\d\d)")


class OfferReader:
    def __init__(self, table: Table, column: dict[str, str], options: Options) -> None:
        """`column` maps a variant's field to the table's column for it."""
        self._column = {field: name for field, name in column.items() if name in table}
        self._prices = PriceReader(table.column(*(column.get(field, "") for field in PRICES)), options)
        self._is_delimited = table.is_delimited
        names = list(table.headings)
        following = names[names.index(column["price"]) + 1 :][:1] if "price" in self._column else []
        values = [value for value in table.column(*following) if value]
        is_prose = following in (["description"], ["category"], ["name"], ["currency"], ["url"])
        self._numbers_follow_price = not is_prose and 2 * sum(value[0].isdecimal() for value in values) > len(values)
        self._dates = DateReader(table.column(column.get("sale_starts", ""), column.get("sale_ends", "")), options)

    def read(self, row: Row, stated_currency: str = "") -> dict[str, Any]:
        self._refuse_a_broken_row(row)
        read = {f: self._prices.read(row[self._column[f]], stated_currency) for f in PRICES if f in self._column}
        currency = read.get("price", read.get("sale_price", (None, "")))[1]
        named = {code for amount, code in read.values() if amount is not None and code}
        if len(named) > 1:
            raise BadValue(f"its prices are in different currencies ({', '.join(sorted(named))}).")
        variant: dict[str, Any] = {field: amount for field, (amount, _) in read.items()}
        # Spreadsheets fill an unused sale column with zeros, and nobody gives their stock away by that route.
        if variant.get("sale_price") == 0 and not any(map(str.isalpha, row[self._column["sale_price"]][:1])):
            variant["sale_price"] = None
        if "sale_price" in variant:
            for field in ("sale_starts", "sale_ends"):
                cell = row[self._column.get(field, "")]
                variant[field] = self._dates.moment(cell, is_end=field == "sale_ends") if cell else ""
            check_period(variant["sale_starts"], variant["sale_ends"])
        return variant | {"currency": currency if currency in named or not named else named.pop()}

    def _refuse_a_broken_row(self, row: Row) -> None:
        if (place := row.places.get(self._column.get("price", ""))) is None or not self._is_delimited:
            return
        if place >= len(row.cells):
            raise BadValue("the row ends before its price. Is the file cut off?")
        if not self._numbers_follow_price and _SPLIT_PRICE.fullmatch(split := ",".join(row.cells[place : place + 2])):
            raise BadValue(f"the price “{split}” seems to be split over two cells. Put quotes round it.")


def check_period(starts: str, ends: str) -> None:
    if starts and ends and ends < starts:
        raise BadValue(f"it ends ({ends}) before it starts ({starts}).")
