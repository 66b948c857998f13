"""Any table of items or FAQs, by the roles that its columns were given."""

import re
from collections.abc import Iterator
from typing import Any

from catalog.evidence import FAQ, ITEM
from catalog.importing import cells, price_headings
from catalog.importing.columns import ATTRIBUTE, IGNORE, assign_roles, without_note
from catalog.importing.offers import OfferReader
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.importing.tables import Row, Table
from catalog.text.passages import phrasings

_TEXT_FIELDS = {"category": "category", "description": "body", "keywords": "keywords"}


def read(table: Table, options: Options, reading: Reading) -> None:
    show_columns(table, options.columns, reading)
    roles = assign_roles(list(table.headings), options.columns)
    # "Status" says draft or published in one shop, and something to ask about in another.
    statuses = set(table.column("status")) - {""}
    if statuses and all(map(cells.is_yes_or_no, statuses)) and "active" not in roles.values():
        roles["status"] = options.columns.get("status", "active")
    show_columns(table, roles, reading)
    column = {role: name for name, role in roles.items()}
    if "question" in column and "answer" in column:
        rows = list(_faqs(table, column, reading))
    elif "name" in column and ("price" in column or "sale_price" in column):
        rows = _free_in_the_same_currency(list(_Items(table, roles, options).read(reading)))
        reading.warnings += (
            f"{table.name}: the column “{table.headings[name]}” looks private and was left out. "
            f"To let customers ask about it, use --column {name}=attribute."
            for name, role in roles.items()
            if role == IGNORE and name not in options.columns
        )
    else:
        for name in table.headings:
            if name.startswith(("price", "fee")):
                price_headings.refuse_scaled_prices(table, name)
        raise BadValue(
            f"its columns are {', '.join(table.headings.values())[:300]}. Items need a name and a price, and FAQs a "
            'question and an answer. Say which they are, as in --column "My column=price".'
        )
    reading.entries += rows


def _free_in_the_same_currency(items: list[IncomingEntry]) -> list[IncomingEntry]:
    """ "Free" has no sign, so it takes that of the table's other prices."""
    variants = [variant for item in items for variant in item.variants.values()]
    if len(named := {variant["currency"] for variant in variants} - {""}) == 1:
        for variant in variants:
            if variant.get("price") == 0 and not variant["currency"]:
                variant["currency"] = min(named)
    return items


def show_columns(table: Table, roles: dict[str, str], reading: Reading) -> None:
    for name, heading in table.headings.items():
        example = next((row[name] for row in table.rows[:50] if row[name]), "")
        reading.columns[name] = {"heading": heading, "example": example[:80], "role": roles.get(name, "")}


def _published(value: dict[str, str]) -> dict[str, bool]:
    return {"active": cells.yes_or_no(value["active"], "active")} if "active" in value else {}


def _faqs(table: Table, column: dict[str, str], reading: Reading) -> Iterator[IncomingEntry]:
    for row in table.rows:
        with table.reading(row, reading):
            value = {role: row[name] for role, name in column.items()}
            if empty := [role for role in ("question", "answer") if not value[role]]:
                raise BadValue(f"the {empty[0]} is empty.")
            question, item = cells.one_line(value["question"]), value.get("item", "")
            fields: dict[str, Any] = {"title": question, "body": cells.description(value["answer"])}
            fields |= _published(value)
            if "phrasings" in value:
                fields["keywords"] = "\n".join(phrasings(value["phrasings"].replace("|", "\n")))
            fields |= {"about": item or None} if "item" in column else {}
            # Two items may well have the same question.
            yield IncomingEntry(
                FAQ, str(value.get("id") or (f"{item}: {question}" if item else question)), table.where(row), fields
            )


class _Items:
    def __init__(self, table: Table, roles: dict[str, str], options: Options) -> None:
        self.table = table
        self.column = {role: name for name, role in roles.items()}
        self.offers = OfferReader(table, self.column, options)
        asked_about = [name for name, role in roles.items() if role in (ATTRIBUTE, "stock")]
        self.attributes = {name: cells.AttributeReader(name, table.column(name), options) for name in asked_about}
        price = self.column.get("price", "")
        price_headings.refuse_scaled_prices(table, price)
        if price not in options.columns:
            price_headings.refuse_trade_prices(table, price)
        self.currency = price_headings.stated_currency(table, price)
        note = price.removeprefix(without_note(price)).replace("_", " ").strip()
        self.price_basis = note if re.match("per|inc|ex", note) else ""

    def read(self, reading: Reading) -> Iterator[IncomingEntry]:
        for row in self.table.rows:
            with self.table.reading(row, reading):
                if self._is_a_note(row):
                    reading.warnings.append(
                        f"{self.table.where(row)} was skipped: it is a heading or a note, not an item."
                    )
                else:
                    yield self._item(row)

    def _is_a_note(self, row: Row) -> bool:
        """A line of text across the table, or its total. A name alone may be an item with no price."""
        filled = [cell for cell in row.cells if cell]
        is_total = bool(re.fullmatch(r"(?:grand |sub ?)?totals?:?", filled[0], re.I)) and len(filled) <= 3
        is_text = len(set(filled)) == 1 and (len(filled) > 2 or not row[self.column["name"]]) and " " in filled[0]
        return is_total or is_text

    def _item(self, row: Row) -> IncomingEntry:
        value = {role: row[name] for role, name in self.column.items()}
        if not value["name"]:
            raise BadValue("the name is empty.")
        name, sku = cells.one_line(value["name"]), cells.code(value.get("sku", ""))
        fields: dict[str, Any] = {"title": name, **_published(value)}
        fields |= {field: cells.description(value[role]) for role, field in _TEXT_FIELDS.items() if role in value}
        fields |= {role: cells.link(value[role], role) for role in ("url", "image") if role in value}
        variant = self.offers.read(row, value.get("currency") or self.currency) | {"sku": sku}
        item = IncomingEntry(ITEM, sku or name, self.table.where(row), fields, {sku or name: variant})
        for column, reader in self.attributes.items():
            item.attributes[column] = reader.read(row[column], variant["currency"]) if row[column] else None
        if self.price_basis:
            item.attributes["price_is"] = ("text", self.price_basis)
        if "stock" in value:
            variant["in_stock"] = cells.stock(value["stock"])
            # A count is worth keeping as an attribute too; "in stock" would only be said twice.
            if variant["in_stock"] is not None and (
                self.column["stock"] == "in_stock" or not value["stock"].isdecimal()
            ):
                item.attributes[self.column["stock"]] = None
        return item
