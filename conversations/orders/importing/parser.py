"""Parses a table with a row for each order line. Ambiguous values are refused, because refunds depend on them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from catalog.importing import cells
from catalog.importing.price_headings import stated_currency
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, ImportRefused, Options, Reading
from catalog.importing.tables import Row, Table
from catalog.text.words import code_of
from conversations.exceptions import Refused
from conversations.models import Order
from conversations.validators import checked_address
from desk.lists import status_name

COLUMNS = {
    "order": ("order", "order_number", "order_no", "order_id"),
    "email": ("email", "e_mail", "customer_email", "email_address"),
    "placed_on": ("placed_on", "order_date", "placed_at", "created_at", "date"),
    "status": ("status", "order_status"),
    "sku": ("sku",),
    "quantity": ("quantity", "qty"),
    "total": ("total", "line_total"),
    "currency": ("currency",),
    "carrier": ("carrier",),
    "tracking": ("tracking", "tracking_number", "tracking_url"),
    "refunded": ("refunded", "refunded_amount"),
    "customer_id": ("customer_id",),
}
REQUIRED = list(COLUMNS)[:7]
MAX_LINES = 200
_LENGTHS = {"number": 60, "status": 60, "carrier": 100, "tracking": 500, "customer_id": 200}
_MAY_DIFFER = ("carrier", "tracking")  # An order may leave in several parcels.


@dataclass
class _Line:
    where: str
    sku: str
    quantity: int
    total: Decimal | None
    facts: dict[str, Any]


def read_orders(tables: list[Table], options: Options, totals: str = "") -> list[Order]:
    """`totals` says whether a row's total is its "line"'s or the whole "order"'s, where the file leaves that open."""
    reading, grouped = Reading(), defaultdict(list)
    for table in tables:
        reader = _Rows(table, options)
        for row in table.rows:
            with table.reading(row, reading):
                line = reader.read(row)
                grouped[code_of(line.facts["number"])].append(line)
    # One order with different totals on its rows shows that they are the lines' own.
    has_own_totals = any(len({line.total for line in lines} - {None}) > 1 for lines in grouped.values())
    orders = []
    for key, lines in grouped.items() if not reading.problems else ():
        try:
            orders.append(_order(key, lines, totals or "line" * has_own_totals))
        except BadValue as error:
            reading.problems.append(f"{lines[-1].where}: order {lines[0].facts['number']} {error}")
    if reading.problems:
        raise ImportRefused(*reading.problems)
    return orders


class _Rows:
    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.columns = table, {name: table.first_of(*spellings) for name, spellings in COLUMNS.items()}
        self.columns["total"] = self.columns["total"] or next(
            (name for name in table.headings if re.fullmatch("total_[a-z]{3}", name) and stated_currency(table, name)),
            "",
        )
        if missing := [name for name in REQUIRED if not self.columns[name]]:
            raise ImportRefused(f"{table.name}: these columns are missing: {', '.join(missing)}.")
        self.currency = stated_currency(table, self.columns["total"])
        self.dates = cells.DateReader(table.column(self.columns["placed_on"]), options)
        self.prices = PriceReader(table.column(self.columns["total"], self.columns["refunded"]), options)

    def read(self, row: Row) -> _Line:
        cell = {name: row[column] for name, column in self.columns.items()}
        total, currency = self.prices.read(cell["total"], cell["currency"] or self.currency)
        quantity = re.fullmatch(r"([1-9][0-9]{0,5})(?:[.,]00?)?", cell["quantity"])
        if not code_of(cell["order"]) or not 0 < len(cell["sku"]) <= 200:
            raise BadValue("it needs an order number, and a SKU of up to 200 characters.")
        if not quantity:
            raise BadValue(f"the quantity “{cell['quantity']}” is not a whole number from 1 to 999999.")
        facts = {name: cells.code(cells.one_line(cell[name])) for name in ("carrier", "tracking", "customer_id")} | {
            "number": cells.code(cells.one_line(cell["order"])),
            "email": cell["email"] and _address(cell["email"]),
            "placed_on": cell["placed_on"] and self.dates.moment(cell["placed_on"], is_end=False)[:10],
            "status": status_name(cell["status"]),
            "currency": str(currency) if total is not None else "",
            "refunded": self.prices.read(cell["refunded"], currency)[0],
        }
        return _Line(self.table.where(row), cells.code(cell["sku"]), int(quantity[1]), total, facts)


def _address(cell: str) -> str:
    try:
        return checked_address(cell)
    except Refused:
        raise BadValue(f"“{cell[:80]}” is not an e-mail address.") from None


def _order(key: str, lines: list[_Line], totals: str) -> Order:
    facts = {name: _agreed(name, [line.facts[name] for line in lines]) for name in lines[0].facts}
    if missing := [name for name in ("email", "placed_on", "status", "currency") if not facts[name]]:
        raise BadValue(f"has no {missing[0] if any(line.total is not None for line in lines) else 'total'}.")
    if too_long := [name for name, limit in _LENGTHS.items() if len(facts[name] or "") > limit] or ["number"] * (
        len(key) > 60
    ):
        raise BadValue(f"has a {too_long[0]} of more than {_LENGTHS[too_long[0]]} characters.")
    if len(lines) > MAX_LINES:
        raise BadValue(f"has more than {MAX_LINES} lines, which is the limit.")
    if len(lines) > len({(line.sku, line.quantity, line.total) for line in lines}):
        raise BadValue("has the same row twice. Remove one, or join them with a larger quantity.")
    given = [line.total for line in lines if line.total is not None]
    # Some shops give the order's facts, its total among them, on its first row alone.
    is_on_first_row = (
        len(given) == 1 and lines[0].total is not None and not any(line.facts["status"] for line in lines[1:])
    )
    totals = totals or ("order" if is_on_first_row else "line" if len(given) < len(lines) else "")
    are_of_lines = len(lines) == 1 or _are_of_lines(given, len(lines), totals)
    merged: dict[str, dict[str, Any]] = {}
    for line in lines:
        entry = merged.setdefault(line.sku, {"sku": line.sku, "quantity": 0, "total": "0" if are_of_lines else None})
        entry["quantity"] += line.quantity
        entry["total"] = str(Decimal(entry["total"]) + (line.total or 0)) if are_of_lines else None
    if (total := sum(given) if are_of_lines else given[0]) >= 10**11:
        raise BadValue("has a total of more than 11 digits.")
    return Order(
        key=key,
        lines=list(merged.values()),
        total=total,
        **{name: value for name, value in facts.items() if value or name == "refunded"},
    )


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
