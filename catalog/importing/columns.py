"""A table's columns by their meaning, in any format. This is the only way from a table to an item's attributes."""

from contextlib import suppress

from catalog.importing import cells, plain_roles, privacy
from catalog.importing.amounts import Amounts
from catalog.importing.headings import Format
from catalog.importing.price_headings import price_heading_of
from catalog.importing.privacy import Use
from catalog.importing.schema import ATTRIBUTE, OPTION_PRICE, PRIVATE, BadValue, Options, Reading
from catalog.importing.tables import Row, Table

Typed = tuple[str, str] | None
Extras = dict[str, tuple[str, str]]  # Each attribute's column, and the reason against telling it.


class Columns:
    """`table` has the columns by role. An attribute's column, and each of `option_prices`, goes by ":" and its name."""

    def __init__(self, table: Table, format_: Format | None, options: Options, reading: Reading) -> None:
        """A plain table has no `format_`."""
        self._format = format_
        self._options = options
        self._reading = reading
        self._uses: dict[tuple[str, str], Use] = {}
        self._readers: dict[str, tuple[Use, cells.AttributeReader]] = {}
        self.option_prices: list[str] = []
        self.held_back: dict[str, int] = {}  # The place of each such column, by its heading.
        if format_:
            roles, extras = _shop_roles(table, format_)
        else:
            roles, extras = self._plain_roles(table)
        for name, (column, reason) in extras.items():
            use = privacy.decide(name, table.heading(column), table.example(column), reason, options, reading)
            if name in reading.columns and not reading.columns[name]["role"]:
                reading.columns[name]["role"] = ATTRIBUTE if use is Use.TOLD else PRIVATE
            if use is not Use.TOLD:
                self.held_back[table.heading(column)] = table.places[column]
            if use is not Use.LEFT_OUT:
                power = price_heading_of(table, column).power
                self._readers[name] = use, cells.AttributeReader(name, table.column(column), options, power)
                roles[f":{name}"] = column
        self.table = table.by_role(roles | {f":{name}": name for name in self.option_prices})

    def attributes(self, row: Row, currency: str) -> dict[str, Typed]:
        return {
            name: None if use is Use.REMOVED else self._typed(row[f":{name}"], reader, currency)
            for name, (use, reader) in self._readers.items()
        }

    def attribute(self, name: str, value: str, reason: str = "") -> dict[str, Typed]:
        """Returns an attribute that a cell names or that the format defines, unless it is left out as private.

        `reason` is why it should be held back from customers, if it should.
        """
        if not value:
            return text_attribute(name, value, Use.REMOVED)
        if (name, reason) not in self._uses:
            self._uses[name, reason] = privacy.decide(
                name, name, value, reason or privacy.reason_against_shown(name), self._options, self._reading
            )
        return text_attribute(name, value, self._uses[name, reason])

    def custom_attribute(self, name: str, value: str) -> dict[str, Typed]:
        """Like `attribute`, for a field that the shop added to its platform and that a cell names."""
        if not self._format or not self._format.custom_attribute(name):
            return {}
        return self.attribute(name, value, privacy.reason_against(name))

    def _typed(self, cell: str, reader: cells.AttributeReader, currency: str) -> Typed:
        if not cell:
            return None
        if not self._format:
            return reader.read(cell, currency)
        # Shops store references and rich text as ids and JSON, which say nothing to a customer.
        if cell.startswith(("gid://", "{", "[{", '["gid')):
            return None
        if "\n" in cell:
            return "text", cell.replace("\n", ", ")
        # An export is not the owner's to correct, so a value of no clear type is kept as it is written.
        with suppress(BadValue):
            return reader.read(cell, currency)
        return "text", str(cell)

    def _plain_roles(self, table: Table) -> tuple[dict[str, str], Extras]:
        """Returns each role's column in a plain table, and the columns that may be attributes."""
        options = self._options
        shown = self._reading.columns
        for name in table.places:  # Before anything can be refused, so that the form can offer every column.
            role = options.columns.get(name, "")
            shown.setdefault(name, {"heading": table.heading(name), "example": table.example(name), "role": role})
        hidden = {name for name, place in table.places.items() if place in table.hidden} - options.publish
        extras: Extras = {}
        if plain_roles.is_of_faqs(list(table.places), options.columns):
            roles = plain_roles.of_faqs(table, hidden, options)
        else:
            amounts = Amounts(table, options)
            for name in hidden:
                self._reading.hold_back(name, table.heading(name), table.example(name), privacy.HIDDEN)
            roles, self.option_prices = plain_roles.of_items(amounts, hidden, options, self._reading)
            used = {name for role, name in roles.items() if role not in plain_roles.ALSO_ATTRIBUTES}
            names = [name for name in table.places if name not in used and name not in self.option_prices]
            for name in names:
                if name in hidden:
                    reason = privacy.HIDDEN
                elif name in roles.values():  # Its role tells it to customers anyway.
                    reason = ""
                else:
                    reason = privacy.reason_against(table.heading(name))
                extras[name] = name, reason
            for name in hidden & used:
                del self._reading.held_back[name]
        table.refuse_repeated(roles.values())
        for role, name in roles.items():
            shown[name]["role"] = role
        for name in self.option_prices:
            shown[name]["role"] = OPTION_PRICE
        return roles, extras


def _shop_roles(table: Table, format_: Format) -> tuple[dict[str, str], Extras]:
    """Returns each role's column in a shop's export, and the columns that may be attributes."""
    roles = format_.columns_for(table.places)
    table.refuse_repeated(roles[role] for role in ("price", "sale_price") if role in roles)
    extras: Extras = {}
    for column, place in table.places.items():
        if column in roles.values():
            continue
        heading = table.heading(column)
        name = format_.custom_attribute(heading)
        if not name:
            continue
        if place in table.hidden:
            reason = privacy.HIDDEN
        elif format_.is_public(heading):
            reason = ""
        else:
            reason = privacy.reason_against(name)
        extras.setdefault(name, (column, reason))
    return roles, extras


def text_attribute(name: str, value: str, use: Use) -> dict[str, Typed]:
    if use is Use.LEFT_OUT:
        return {}
    return {name: None if use is Use.REMOVED else ("text", value)}
