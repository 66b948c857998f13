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
_PLAIN, _SHOPIFY, _WOOCOMMERCE = (Format(_DATA[name]) for name in ("plain", "shopify", "woocommerce"))
_REQUIRED = ("order", "email", "placed_on", "status", "sku", "quantity", "total")


def is_header(names: Sequence[str]) -> bool:
    return len(_PLAIN.columns_for(names)) >= 3 or _SHOPIFY.is_header(names) or _WOOCOMMERCE.is_header(names)


def by_role(table: Table) -> Table:
    columns = _PLAIN.columns_for(table.places)
    if missing := [role for role in _REQUIRED if role not in columns]:
        if not (shop := next((each for each in (_SHOPIFY, _WOOCOMMERCE) if each.is_header(table.places)), None)):
            raise ImportRefused(f"{table.name}: these columns are missing: {', '.join(missing)}.")
        columns = shop.columns_for(table.places)
    try:
        table.refuse_repeated(columns.values())
    except BadValue as error:
        raise ImportRefused(f"{table.name}: {error}") from None
    return table.by_role(columns)


def lines_in(table: Table) -> Iterator[tuple[Row, Cells]]:
    """Takes a table whose columns go by role."""
    number = ""
    for row in table.rows:
        cells = defaultdict(str, {role: row[role] for role in table.places})
        if "order_total" in table:
            # An export may leave all of an order's own cells empty after its first row.
            number = cells["order"] = cells["order"] or number * (not cells["order_total"])
            cells["status"] = (
                _shopify_status(cells) if "financial_status" in table else cells["status"].removeprefix("wc-")
            )
        items = [cell for role, cell in cells.items() if role.startswith("item_") and cell]
        for item in items or [""]:
            yield row, cells | _item(item) if item else cells


def _shopify_status(cells: Cells) -> str:
    money, goods = status_name(cells["financial_status"]), status_name(cells["fulfillment_status"])
    return money and status_of(money, goods, is_cancelled=bool(cells["cancelled_at"]))


def _item(cell: str) -> dict[str, str]:
    """From "name:Mug|sku:M-1|quantity:2|total:18.00". That total is after discounts and before tax."""
    given = dict(reversed(re.findall(r"(?:^|\|)(\w+):(.*?)(?=\|\w[\w ]*:|$)", cell, re.S)))
    line = {role: given.get(role, "").strip() for role in ("name", "sku", "quantity", "total")}
    return line | ({"refunds": given["refunded"]} if re.search("[1-9]", given.get("refunded", "")) else {})
