"""Gives the rows of a table of orders as order lines, whether it is in the plain format or a shop's own export."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files

from catalog.importing.headings import Format
from catalog.importing.schema import BadValue, ImportRefused
from catalog.importing.tables import Row, Table
from catalog.sources.connectors.shopify.orders import status_of
from desk.lists import status_name

Cells = defaultdict[str, str]  # By role.
_DATA = tomllib.loads(files(__package__).joinpath("headings.toml").read_text(encoding="utf-8"))
_PLAIN = Format(_DATA["plain"])
_SHOPIFY = Format(_DATA["shopify"])
_WOOCOMMERCE = Format(_DATA["woocommerce"])
_REQUIRED = ("order", "email", "placed_on", "status", "sku", "quantity", "total")


def is_header(names: Sequence[str]) -> bool:
    return len(_PLAIN.columns_for(names)) >= 3 or _SHOPIFY.is_header(names) or _WOOCOMMERCE.is_header(names)


def by_role(table: Table) -> Table:
    """Returns the table with its columns named by role, such as "sku", whatever their headings were."""
    columns = _PLAIN.columns_for(table.places)
    if missing := [role for role in _REQUIRED if role not in columns]:
        if _SHOPIFY.is_header(table.places):
            columns = _SHOPIFY.columns_for(table.places)
        elif _WOOCOMMERCE.is_header(table.places):
            columns = _WOOCOMMERCE.columns_for(table.places)
        else:
            raise ImportRefused(f"{table.name}: these columns are missing: {', '.join(missing)}.")
    try:
        table.refuse_repeated(columns.values())
    except BadValue as error:
        raise ImportRefused(f"{table.name}: {error}") from None
    return table.by_role(columns)


def unread_columns(table: Table) -> list[str]:
    """The columns that have no role in a table of the plain format. A shop's export always has many."""
    columns = _PLAIN.columns_for(table.places)
    if any(role not in columns for role in _REQUIRED):
        return []
    return [name for name in table.places if name and name not in columns.values()]


def lines_in(table: Table) -> Iterator[tuple[Row, Cells]]:
    """Yields each order line with its row, which may hold several. The table's columns must be named by role."""
    number = ""
    for row in table.rows:
        cells = defaultdict(str, {role: row[role] for role in table.places})
        if "order_total" in table:
            # An export may leave all of an order's own cells empty after its first row.
            if not cells["order"] and not cells["order_total"]:
                cells["order"] = number
            number = cells["order"]
            if "financial_status" in table:
                cells["status"] = _shopify_status(cells)
            else:
                cells["status"] = cells["status"].removeprefix("wc-")
        items = [cell for role, cell in cells.items() if role.startswith("item_") and cell]
        if not items:
            yield row, cells
        for item in items:
            yield row, cells | _read_item(item)


def _shopify_status(cells: Cells) -> str:
    payment = status_name(cells["financial_status"])
    fulfilment = status_name(cells["fulfillment_status"])
    if not payment:
        return ""
    return status_of(payment, fulfilment, is_cancelled=bool(cells["cancelled_at"]))


def _read_item(cell: str) -> dict[str, str]:
    """Reads a line from a cell such as "name:Mug|sku:M-1|quantity:2|total:18.00".

    That total is after discounts and before tax.
    """
    fields = dict(reversed(re.findall(r"(?:^|\|)(\w+):(.*?)(?=\|\w[\w ]*:|$)", cell, re.S)))
    line = {role: fields.get(role, "").strip() for role in ("name", "sku", "quantity", "total")}
    if re.search("[1-9]", fields.get("refunded", "")):
        line["refunds"] = fields["refunded"]
    return line
