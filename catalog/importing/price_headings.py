"""What the headings and titles above a price column say of its prices."""

import re

from catalog.importing.columns import looks_private
from catalog.importing.schema import BadValue
from catalog.importing.tables import Table, column_name
from catalog.text.figures import currencies

_SCALE = re.compile(r"(?:^|_)(?:lakhs?|lacs?|crores?|thousands?|millions?|000s?|k|p|pence|cents?|paise)(?:_|$)")
_STATED_CURRENCY = re.compile(r"(?i:\b(?:price|fee|rate|amount)s?\b.*?(?:\bin |\()|\bcurrency\W+)([A-Z]{3})\b")


def stated_currency(table: Table, column: str) -> str:
    """As in the heading "Price (€)" or "fee_inr", or the title "All prices in CAD"."""
    _, *others = re.split(r"[\s_(\[]+", table.headings.get(column, "").strip().rstrip(")]. "))
    if others and currencies.currencies_of(others[-1]):
        return others[-1]
    codes = {code for row in table.titles for code in _STATED_CURRENCY.findall(" ".join(row))} & currencies.CODES
    codes = {code for code in codes if re.fullmatch(currencies.AFTER, code, re.I)}  # "IN ALL BRANCHES" names none.
    return codes.pop() if len(codes) == 1 else ""


def refuse_scaled_prices(table: Table, column: str) -> None:
    if _SCALE.search(column):
        raise BadValue(f"“{table.headings[column]}” is not in whole units of its currency. Give each price in full.")


def refuse_trade_prices(table: Table, column: str) -> None:
    """A heading over a group of columns stands above the first of them."""
    if not table.titles or not table.rows or column not in table:
        return
    group = next(filter(None, reversed(table.titles[-1][: table.rows[0].places[column] + 1])), "")
    if looks_private(column_name(group)):
        raise BadValue(
            f"“{table.headings[column]}” stands under “{group}”, so it may not be what customers pay. "
            'Say which column is, as in --column "My column=price".'
        )
