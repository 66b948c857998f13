"""Parses a table with a row for each order line. Ambiguous values are refused, because refunds depend on them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from catalog.importing import cells
from catalog.importing.price_headings import price_heading_of
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, ChoiceNeeded, ImportRefused, Options, Reading
from catalog.importing.tables import Row, Table
from catalog.text.words import code_of
from conversations.exceptions import Refused
from conversations.models import Order
from conversations.orders.importing import formats
from conversations.validators import checked_address
from desk.lists import status_name

MAX_LINES = 200
_LENGTHS = {"number": 60, "status": 60, "carrier": 100, "tracking": 500, "customer_id": 200}
_CLOSED = ("refunded", "cancelled")
_OF_THE_ORDER = ("order_total", "shipping", "discount")
_MAY_DIFFER = ("carrier", "tracking")  # An order may leave in several parcels.


@dataclass
class _Line:
    where: str
    sku: str
    quantity: int
    total: Decimal | None
    facts: dict[str, Any]
    amounts: dict[str, Decimal | None]  # Those of the whole order, in a shop's export.
    shows_a_refund: bool = False


def read_orders(tables: list[Table], options: Options, totals: str = "") -> list[Order]:
    """Returns the orders in the tables, unsaved.

    `totals` says whether a row's total is its "line"'s or the whole "order"'s, where the file leaves that open.
    """
    reading = Reading()
    lines_by_order: defaultdict[str, list[_Line]] = defaultdict(list)
    for table in map(formats.by_role, tables):
        reader = _RowReader(table, options)
        for row, cell in formats.lines_in(table):
            with table.reading(row, reading):
                key = code_of(cells.code(cells.one_line(cell["order"])))
                lines = lines_by_order[key]
                lines.append(reader.read(row, cell, len(lines) + 1))
    if reading.problems:
        raise ImportRefused(*reading.problems)
    # One order with different totals on its rows shows that they are the lines' own.
    if not totals and any(_has_different_totals(lines) for lines in lines_by_order.values()):
        totals = "line"
    orders = []
    for key, lines in lines_by_order.items():
        try:
            orders.append(_order(key, lines, totals))
        except ChoiceNeeded as question:
            reading.add_problem(lines[-1].where, question)
        except BadValue as error:
            reading.problems.append(f"{lines[-1].where}: order {lines[0].facts['number']} {error}")
    if reading.problems:
        raise ImportRefused(*reading.problems)
    return orders


def _has_different_totals(lines: list[_Line]) -> bool:
    return len({line.total for line in lines if line.total is not None}) > 1


class _RowReader:
    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.is_an_export = "order_total" in table
        self.total_column = "order_total" if self.is_an_export else "total"
        self.total_heading = price_heading_of(table, self.total_column)
        if self.total_heading.power:
            raise ImportRefused(
                f"{table.name}: its totals are not in whole units of their currency. Give each in full."
            )
        self.dates = cells.DateReader(table.column("placed_on"), options)
        self.prices = PriceReader(table.column("total", "refunded", "unit_price", *_OF_THE_ORDER), options)

    def read(self, row: Row, cell: formats.Cells, place: int) -> _Line:
        paid, currency = self.prices.read(cell[self.total_column], cell["currency"] or self.total_heading.currency)
        # An export may have an order with no items, and counts a refunded item as none.
        quantity = re.fullmatch(r"([0-9]{1,6})(?:[.,]00?)?", cell["quantity"] or "0")
        if not code_of(cell["order"]) or len(cell["sku"]) > 200:
            raise BadValue("it needs an order number, and its SKU may have up to 200 characters.")
        if not quantity or not (int(quantity[1]) or self.is_an_export):
            raise BadValue(f"the quantity “{cell['quantity']}” is not a whole number from 1 to 999999.")
        refunded = cell["refunded"].removeprefix("-") if self.is_an_export else cell["refunded"]
        facts = {
            "carrier": cells.code(cells.one_line(cell["carrier"])),
            "tracking": cells.code(cells.one_line(cell["tracking"])),
            "customer_id": cells.code(cells.one_line(cell["customer_id"])),
            "number": cells.code(cells.one_line(cell["order"])),
            "email": _address(cell["email"]) if cell["email"] else "",
            "placed_on": self.dates.moment(cell["placed_on"], is_end=False)[:10] if cell["placed_on"] else "",
            "status": status_name(cell["status"]),
            "currency": str(currency) if paid is not None else "",
            "refunded": self.prices.read(refunded, currency)[0],
        }
        sku = cells.code(cell["sku"]) or cells.one_line(cell["name"])[:200] or f"Item {place}"
        line = _Line(self.table.where(row), sku, int(quantity[1]), paid, facts, {})
        if self.is_an_export:
            unit_price = self.prices.amount_or_none(cell["unit_price"])
            if unit_price is None:
                line.total = self.prices.amount_or_none(cell["total"])
            else:
                line.total = unit_price * line.quantity
            line.amounts = {name: self.prices.amount_or_none(cell[name]) for name in _OF_THE_ORDER}
            line.shows_a_refund = bool(cell["refunds"] or (cell["quantity"] and not line.quantity))
        return line


def _address(cell: str) -> str:
    try:
        return checked_address(cell)
    except Refused:
        raise BadValue(f"“{cell[:80]}” is not an e-mail address.") from None


def _order(key: str, lines: list[_Line], totals: str) -> Order:
    facts = {name: _shared_value(name, [line.facts[name] for line in lines]) for name in lines[0].facts}
    amounts = {name: _shared_value(name, [line.amounts.get(name) for line in lines]) for name in lines[0].amounts}
    for name in ("placed_on", "status"):
        if not facts[name]:
            raise BadValue(f"has no {name}.")
    has_a_total = amounts["order_total"] is not None if amounts else any(line.total is not None for line in lines)
    if not has_a_total:
        raise BadValue("has no total.")
    # With the amount unknown, the order's whole total would be paid back on top of it.
    if any(line.shows_a_refund for line in lines) and not facts["refunded"] and facts["status"] not in _CLOSED:
        facts["status"] = "partly refunded"
    if not facts["currency"]:
        raise ChoiceNeeded(f"order {facts['number']} has no currency.", "currency")
    for name, limit in _LENGTHS.items():
        if len(facts[name] or "") > limit:
            raise BadValue(f"has a {name} of more than {limit} characters.")
    if len(key) > _LENGTHS["number"]:
        raise BadValue(f"has a number of more than {_LENGTHS['number']} characters.")
    if len(lines) > MAX_LINES:
        raise BadValue(f"has more than {MAX_LINES} lines, which is the limit.")
    if amounts:
        total, are_line_totals = _total_of_an_export(lines, amounts)
    else:
        total, are_line_totals = _total(lines, totals)
    if total >= 10**11:
        raise BadValue("has a total of more than 11 digits.")
    return Order(
        key=key,
        lines=_merge_by_sku(lines, are_line_totals),
        total=total,
        **{name: value for name, value in facts.items() if value or name == "refunded"},
    )


def _merge_by_sku(lines: list[_Line], are_line_totals: bool) -> list[dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    for line in lines:
        if not line.quantity:
            continue
        entry = merged.setdefault(line.sku, {"sku": line.sku, "quantity": 0, "total": "0"})
        entry["quantity"] += line.quantity
        entry["total"] = str(Decimal(entry["total"]) + (line.total or 0)) if are_line_totals else None
    return list(merged.values())


def _total(lines: list[_Line], totals: str) -> tuple[Decimal, bool]:
    """The order's total, and whether the rows' totals are those of its lines."""
    if len(lines) > len({(line.sku, line.quantity, line.total) for line in lines}):
        raise BadValue("has the same row twice. Remove one, or join them with a larger quantity.")
    row_totals = [line.total for line in lines if line.total is not None]
    # Some shops give the order's facts, its total among them, on its first row alone.
    is_on_first_row = (
        len(row_totals) == 1 and lines[0].total is not None and not any(line.facts["status"] for line in lines[1:])
    )
    if not totals:
        if is_on_first_row:
            totals = "order"
        elif len(row_totals) < len(lines):
            totals = "line"
    if len(lines) == 1 or _are_line_totals(row_totals, len(lines), totals):
        return sum(row_totals, Decimal(0)), True
    return row_totals[0], False


def _total_of_an_export(lines: list[_Line], amounts: dict[str, Any]) -> tuple[Decimal, bool]:
    """The order's total, and whether the lines' prices are what was paid for them.

    They are only if no discount or tax lies between them and the total.
    """
    goods = amounts["order_total"] - (amounts["shipping"] or 0)
    row_totals = [line.total for line in lines if line.total is not None]
    are_line_totals = len(row_totals) == len(lines) and sum(row_totals) == goods and not amounts["discount"]
    return amounts["order_total"], are_line_totals


def _shared_value(name: str, values: list[Any]) -> Any:
    """Returns a value that all rows of an order share. Later rows may leave it empty."""
    distinct = list(dict.fromkeys(value for value in values if value not in ("", None)))
    if name in _MAY_DIFFER:
        return ", ".join(distinct)
    if len(distinct) > 1:
        raise BadValue(f"has more than one {name}: “{distinct[0]}” and “{distinct[1]}”.")
    return distinct[0] if distinct else None


def _are_line_totals(row_totals: list[Decimal], rows: int, totals: str) -> bool:
    """True if each row has its line's total, and False if the order's. Raises BadValue if that is unclear."""
    if totals == "line" and len(row_totals) == rows:
        return True
    if len(set(row_totals)) == 1 and totals == "order":
        return False
    if totals == "line":
        raise BadValue("needs a total on every row.")
    if totals:
        raise BadValue("needs the same total on every row.")
    raise BadValue(
        "has the same total on each row, which may be each line's or the whole order's. Settle it with "
        "--totals line or order."
    )
