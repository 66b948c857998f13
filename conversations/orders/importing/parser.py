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
    """`totals` says whether a row's total is its "line"'s or the whole "order"'s, where the file leaves that open."""
    reading, grouped = Reading(), defaultdict[str, list[_Line]](list)
    for table in map(formats.by_role, tables):
        reader = _Rows(table, options)
        for row, cell in formats.lines_in(table):
            with table.reading(row, reading):
                lines = grouped[code_of(cells.code(cells.one_line(cell["order"])))]
                lines.append(reader.read(row, cell, len(lines) + 1))
    # One order with different totals on its rows shows that they are the lines' own.
    has_own_totals = any(len({line.total for line in lines} - {None}) > 1 for lines in grouped.values())
    orders = []
    for key, lines in grouped.items() if not reading.problems else ():
        try:
            orders.append(_order(key, lines, totals or "line" * has_own_totals))
        except ChoiceNeeded as question:
            reading.add_problem(lines[-1].where, question)
        except BadValue as error:
            reading.problems.append(f"{lines[-1].where}: order {lines[0].facts['number']} {error}")
    if reading.problems:
        raise ImportRefused(*reading.problems)
    return orders


class _Rows:
    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.is_an_export = table, "order_total" in table
        self.terms = price_heading_of(table, "order_total" if self.is_an_export else "total")
        if self.terms.power:
            raise ImportRefused(
                f"{table.name}: its totals are not in whole units of their currency. Give each in full."
            )
        self.dates = cells.DateReader(table.column("placed_on"), options)
        self.prices = PriceReader(table.column("total", "refunded", "unit_price", *_OF_THE_ORDER), options)

    def read(self, row: Row, cell: formats.Cells, place: int) -> _Line:
        paid, currency = self.prices.read(
            cell["order_total" if self.is_an_export else "total"], cell["currency"] or self.terms.currency
        )
        # An export may have an order with no items, and counts a refunded item as none.
        quantity = re.fullmatch(r"([0-9]{1,6})(?:[.,]00?)?", cell["quantity"] or "0")
        if not code_of(cell["order"]) or len(cell["sku"]) > 200:
            raise BadValue("it needs an order number, and its SKU may have up to 200 characters.")
        if not quantity or not (int(quantity[1]) or self.is_an_export):
            raise BadValue(f"the quantity “{cell['quantity']}” is not a whole number from 1 to 999999.")
        facts = {name: cells.code(cells.one_line(cell[name])) for name in ("carrier", "tracking", "customer_id")} | {
            "number": cells.code(cells.one_line(cell["order"])),
            "email": cell["email"] and _address(cell["email"]),
            "placed_on": cell["placed_on"] and self.dates.moment(cell["placed_on"], is_end=False)[:10],
            "status": status_name(cell["status"]),
            "currency": str(currency) if paid is not None else "",
            "refunded": self.prices.read(cell["refunded"].removeprefix("-" * self.is_an_export), currency)[0],
        }
        sku = cells.code(cell["sku"]) or cells.one_line(cell["name"])[:200] or f"Item {place}"
        line = _Line(self.table.where(row), sku, int(quantity[1]), paid, facts, {})
        if self.is_an_export:
            each = self.prices.amount_or_none(cell["unit_price"])
            line.total = self.prices.amount_or_none(cell["total"]) if each is None else each * line.quantity
            line.amounts = {name: self.prices.amount_or_none(cell[name]) for name in _OF_THE_ORDER}
            line.shows_a_refund = bool(cell["refunds"] or (cell["quantity"] and not line.quantity))
        return line


def _address(cell: str) -> str:
    try:
        return checked_address(cell)
    except Refused:
        raise BadValue(f"“{cell[:80]}” is not an e-mail address.") from None


def _order(key: str, lines: list[_Line], totals: str) -> Order:
    facts = {name: _agreed(name, [line.facts[name] for line in lines]) for name in lines[0].facts}
    amounts = {name: _agreed(name, [line.amounts.get(name) for line in lines]) for name in lines[0].amounts}
    has_a_total = amounts["order_total"] is not None if amounts else any(line.total is not None for line in lines)
    if missing := [name for name in ("placed_on", "status") if not facts[name]] + ["total"] * (not has_a_total):
        raise BadValue(f"has no {missing[0]}.")
    # With the amount unknown, the order's whole total would be paid back on top of it.
    if any(line.shows_a_refund for line in lines) and not facts["refunded"] and facts["status"] not in _CLOSED:
        facts["status"] = "partly refunded"
    if not facts["currency"]:
        raise ChoiceNeeded(f"order {facts['number']} has no currency.", "currency")
    if too_long := [name for name, limit in _LENGTHS.items() if len(facts[name] or "") > limit] or ["number"] * (
        len(key) > 60
    ):
        raise BadValue(f"has a {too_long[0]} of more than {_LENGTHS[too_long[0]]} characters.")
    if len(lines) > MAX_LINES:
        raise BadValue(f"has more than {MAX_LINES} lines, which is the limit.")
    total, are_of_lines = _total_of_an_export(lines, amounts) if amounts else _total(lines, totals)
    if total >= 10**11:
        raise BadValue("has a total of more than 11 digits.")
    merged: dict[str, dict[str, Any]] = {}
    for line in (line for line in lines if line.quantity):
        entry = merged.setdefault(line.sku, {"sku": line.sku, "quantity": 0, "total": "0" if are_of_lines else None})
        entry["quantity"] += line.quantity
        entry["total"] = str(Decimal(entry["total"]) + (line.total or 0)) if are_of_lines else None
    return Order(
        key=key,
        lines=list(merged.values()),
        total=total,
        **{name: value for name, value in facts.items() if value or name == "refunded"},
    )


def _total(lines: list[_Line], totals: str) -> tuple[Decimal, bool]:
    """The order's total, and whether the rows' totals are those of its lines."""
    if len(lines) > len({(line.sku, line.quantity, line.total) for line in lines}):
        raise BadValue("has the same row twice. Remove one, or join them with a larger quantity.")
    given = [line.total for line in lines if line.total is not None]
    # Some shops give the order's facts, its total among them, on its first row alone.
    is_on_first_row = (
        len(given) == 1 and lines[0].total is not None and not any(line.facts["status"] for line in lines[1:])
    )
    totals = totals or ("order" if is_on_first_row else "line" if len(given) < len(lines) else "")
    are_of_lines = len(lines) == 1 or _are_of_lines(given, len(lines), totals)
    return sum(given, Decimal(0)) if are_of_lines else given[0], are_of_lines


def _total_of_an_export(lines: list[_Line], amounts: dict[str, Any]) -> tuple[Decimal, bool]:
    """The lines' prices are what was paid for them only if no discount or tax lies between them and the total."""
    goods = amounts["order_total"] - (amounts["shipping"] or 0)
    given = [line.total for line in lines if line.total is not None]
    return amounts["order_total"], len(given) == len(lines) and sum(given) == goods and not amounts["discount"]


def _agreed(name: str, values: list[Any]) -> Any:
    """Returns a value that all rows of an order share. Later rows may leave it empty."""
    given = list(dict.fromkeys(value for value in values if value not in ("", None)))
    if name in _MAY_DIFFER:
        return ", ".join(given)
    if len(given) > 1:
        raise BadValue(f"has more than one {name}: “{given[0]}” and “{given[1]}”.")
    return given[0] if given else None


def _are_of_lines(given: list[Decimal], rows: int, totals: str) -> bool:
    if totals == "line" and len(given) == rows:
        return True
    if len(set(given)) == 1 and totals == "order":
        return False
    if totals:
        raise BadValue(f"needs {'a total on every row' if totals == 'line' else 'the same total on every row'}.")
    raise BadValue(
        "has the same total on each row, which may be each line's or the whole order's. Settle it with "
        "--totals line or order."
    )
