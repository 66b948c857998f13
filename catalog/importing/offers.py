"""Reads the price columns of a row: the price with its note, a former price, and a sale with its dates."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from babel.numbers import get_currency_precision

from catalog.entries.snapshots import PRICES
from catalog.importing.cells import DateReader
from catalog.importing.headings import speaks_of_costs
from catalog.importing.price_headings import PriceHeading, read_price_heading, split_note
from catalog.importing.prices import PriceReader, is_amount, within_limits
from catalog.importing.schema import BadValue, Exact, IncomingEntry, Options
from catalog.importing.tables import Row, Table

_SPLIT_PRICE = re.compile(r"\D{0,4}\d{1,3},(?:\d{3}(?:\.\d\d)?|\d\d)")
_FROM = re.compile(r"(?:starting |starts )?from:? ", re.I)
_ASIDE = re.compile(r"([^(]+?) (\([^\W\d][^()]*\))")
_DOTTED_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d{1,4}")
_OWN_UNIT = re.compile(r"(\d{1,4}) ?(p|¢)")


class OfferReader:
    """Takes a table whose columns go by role."""

    def __init__(
        self, table: Table, options: Options, terms: PriceHeading | None = None, zero_is_free: bool = False
    ) -> None:
        self._table, self._zero_is_free = table, zero_is_free
        self._terms = {field: terms or PriceHeading() for field in PRICES if field in table}
        for field in self._terms if terms else ():
            # "Price (p)" may stand beside "Was (£)".
            own = read_price_heading(table.heading(field))
            self._terms[field] = own if field != "price" and (own.currency or own.power) else self._terms[field]
        self._prices = PriceReader((amount_and_note(cell)[0] for cell in set(table.column(*PRICES))), options)
        self._dates = DateReader(table.column("sale_starts", "sale_ends"), options)
        after = table.places.get("price", len(table.header)) + 1
        values = [row.at(after) for row in table.rows if row.at(after)]
        is_prose = any(
            table.places.get(role) == after for role in ("description", "category", "name", "currency", "url")
        )
        is_numbers = after < len(table.header) and table.header[after] and not is_prose
        self._may_be_split = table.delimiter == "," and not (
            is_numbers and 2 * sum(value[0].isdecimal() for value in values) > len(values)
        )

    def read(self, row: Row, stated_currency: str = "") -> dict[str, Any]:
        self._refuse_a_broken_row(row)
        read = {field: self._price(row[field], terms, stated_currency) for field, terms in self._terms.items()}
        _, currency, note = read.get("price") or read.get("sale_price") or (None, "", "")
        named = {code for amount, code, _ in read.values() if amount is not None and code}
        if len(named) > 1:
            raise BadValue(f"its prices are in different currencies ({', '.join(sorted(named))}).")
        variant: dict[str, Any] = {field: amount for field, (amount, _, _) in read.items()}
        # Spreadsheets fill an unused sale column with zeros.
        if variant.get("sale_price") == 0 and not (self._zero_is_free or row["sale_price"].isalpha()):
            variant["sale_price"] = None
        if "discount" in self._table:
            variant["sale_price"] = self._discounted(variant.get("price"), row["discount"], currency)
        if "sale_price" in variant or "sale_ends" in self._table or "sale_starts" in self._table:
            variant |= self._sale(row, variant)
        variant["currency"] = currency if currency in named or not named else named.pop()
        return variant | ({"price_note": note} if note else {})

    def _discounted(self, price: Decimal | None, cell: str, currency: str) -> Decimal | None:
        heading = self._table.heading("discount").lower()
        amount = self._prices.read(cell.removeprefix("-").removesuffix("%"), currency)[0]
        if not (price and amount):
            return None
        is_a_share = cell.endswith("%") or (bool(re.search("%|percent|pct", heading)) and amount >= 1)
        if not (is_a_share or is_amount(cell.removeprefix("-"), with_sign=True) or "amount" in heading):
            raise BadValue(f"the discount “{cell}” may be a percentage or an amount. Write it with % or a currency.")
        if (left := price - (price * amount / 100 if is_a_share else amount)) < 0:
            raise BadValue(f"the discount “{cell}” is more than the price.")
        return left.quantize(Decimal(1).scaleb(-get_currency_precision(currency)), ROUND_HALF_UP)

    def _sale(self, row: Row, variant: dict[str, Any]) -> dict[str, Any]:
        sale: dict[str, Any] = {
            field: row[field] and self._dates.moment(row[field], is_end=field == "sale_ends")
            for field in ("sale_starts", "sale_ends")
        }
        check_period(sale["sale_starts"], sale["sale_ends"])
        if "sale_price" in variant:
            return sale
        # "Was" and "Now" with a date are a sale, after which the old price holds again.
        if any(sale.values()) and variant.get("former_price"):
            return sale | {"price": variant["former_price"], "sale_price": variant["price"], "former_price": None}
        return sale | {"sale_price": None}

    def _price(self, cell: str, terms: PriceHeading, stated_currency: str) -> tuple[Decimal | None, str, str]:
        text, note = amount_and_note(cell)
        if own := _OWN_UNIT.fullmatch(text):
            unit = read_price_heading(f"Price {own[2]}")
            text, terms = own[1], PriceHeading("", unit.currency or terms.currency, unit.power, terms.note)
        amount, currency = self._prices.read(text, stated_currency or terms.currency)
        if amount and terms.power:
            if terms.power < 0 and (is_amount(text, with_sign=True) or amount * 10 % 1):
                raise BadValue(
                    f"the prices are said to be in pence or cents, and “{cell}” is not. Correct one of the two."
                )
            amount = within_limits(cell, amount.scaleb(terms.power))
        return amount, currency, " ".join(dict.fromkeys(filter(None, [note, terms.note])))

    def _refuse_a_broken_row(self, row: Row) -> None:
        if (place := row.places.get("price")) is None or not self._table.delimiter:
            return
        if place >= len(row.cells):
            raise BadValue("the row ends before its price. Is the file cut off?")
        if (
            self._may_be_split
            and row.at(place + 1)
            and _SPLIT_PRICE.fullmatch(split := f"{row['price']},{row.at(place + 1)}")
        ):
            raise BadValue(f"the price “{split}” seems to be split over two cells. Put quotes round it.")


def amount_and_note(cell: str) -> tuple[str, str]:
    """Of a cell such as "from $10 per month", "£10 (pack of 3)" or "£10-£15"."""
    if isinstance(cell, Exact) or len(cell) > 200 or not re.search(r"[^\W\d]|[-–+(]", cell):
        return cell, ""
    lead = _FROM.match(cell)
    amount, note = split_note(text := cell[lead.end() :] if lead else cell, start=1)
    if aside := _ASIDE.fullmatch(text):
        amount, note = aside.groups()
    elif (
        len(ends := re.split(" ?[-–] ?| to ", amount)) == 2
        and is_amount(ends[0], with_sign=True)
        and is_amount(ends[1])
    ):
        amount, note = ends[0], f"to {ends[1]} {note}".strip()
    is_sound = is_amount(amount) and not speaks_of_costs(note)
    return (amount, f"{note}{' and up' * bool(lead)}".strip()) if is_sound else (cell, "")


def is_price(cell: str) -> bool:
    if not re.search(r"\d", cell):  # Most cells, and quicker to tell.
        return False
    if _DOTTED_DATE.fullmatch(cell):
        return False
    return is_amount(amount_and_note(cell)[0]) or bool(_OWN_UNIT.fullmatch(cell))


def availability_of(item: IncomingEntry, notes: dict[str, str]) -> str:
    """One text from what is said of each variant that can be ordered but not yet sent, by its key."""
    if len(set(notes.values())) < 2:
        return next(iter(notes.values()), "")
    labels = {key: " / ".join(value for _, value in item.variants[key].get("options", ())) for key in notes}
    return "; ".join([f"{labels[key] or key}: {note}" for key, note in notes.items() if note][:12])


def check_period(starts: str, ends: str) -> None:
    if starts and ends and ends < starts:
        raise BadValue(f"it ends ({ends}) before it starts ({starts}).")
