"""Decides, for every format, what each column of a table means and whether customers may hear of it."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum

from catalog.importing import cells
from catalog.importing.advice import advised
from catalog.importing.headings import FORMATS, Format, column_name, has_word, looks_private
from catalog.importing.price_columns import Amounts, find_grid, find_price
from catalog.importing.price_headings import rank_of, terms_in, terms_of
from catalog.importing.schema import (
    ATTRIBUTE,
    IGNORE,
    OPTION_PRICE,
    PRIVATE,
    ROLES,
    BadValue,
    IfStored,
    Options,
    Reading,
)
from catalog.importing.tables import Row, Table

Attributes = dict[str, tuple[str, str] | None]
HIDDEN, LOOKS_PRIVATE, CUSTOM = "It is hidden.", "It looks private.", "The shop may not show this field."
_OTHER_MONEY, _NO_HEADING = "It holds money that may not be for customers.", "It has no heading."
# A hidden column may still say which item a row is and whether it is on offer.
_UNSPOKEN = ("sku", "currency", "active", "withdrawn", "unlisted", "sale_starts", "sale_ends")
_ITEMS, _FAQS, _FLAGS = FORMATS["items"], FORMATS["faqs"], FORMATS["flags"]


class _Use(Enum):
    TOLD = "told"
    UPDATED = "updated where it is stored"
    REMOVED = "removed"
    LEFT_OUT = "left out"


class Columns:
    """`table` has the columns by role. Attributes are read through this class, which leaves out the private ones."""

    def __init__(self, table: Table, format_: Format | None, options: Options, reading: Reading) -> None:
        """A plain table has no `format_`."""
        self._format, self._options, self._reading = format_, options, reading
        self._uses: dict[tuple[str, str], _Use] = {}
        self.option_prices: list[str] = []
        roles, extras = self._of_a_shop(table, format_) if format_ else self._of_a_plain_table(table)
        self._readers: dict[str, tuple[_Use, cells.AttributeReader]] = {}
        for name, (column, reason) in extras.items():
            if (use := self._use(name, table.heading(column), table.example(column), reason)) is not _Use.LEFT_OUT:
                power = terms_of(table, column).power
                self._readers[name] = use, cells.AttributeReader(name, table.column(column), options, power)
        others = {f":{name}": extras[name][0] for name in self._readers} | {
            f":{name}": name for name in self.option_prices
        }
        self.table = table.by_role(roles | others)

    def attributes(self, row: Row, currency: str) -> Attributes:
        found: Attributes = {}
        for name, (use, reader) in self._readers.items():
            typed = self._typed(row[f":{name}"], reader, currency) if use is not _Use.REMOVED else None
            found[name] = IfStored(typed) if typed and use is _Use.UPDATED else typed
        return found

    def _typed(self, cell: str, reader: cells.AttributeReader, currency: str) -> tuple[str, str] | None:
        if not (cell and self._format):
            return reader.read(cell, currency) if cell else None
        # Shops store references and rich text as ids and JSON, which say nothing to a customer.
        if cell.startswith(("gid://", "{", "[{", '["gid')):
            return None
        # An export is not the owner's to correct, so a value of no clear type is kept as it is written.
        with suppress(BadValue):
            return ("text", ", ".join(cell.split("\n"))) if "\n" in cell else reader.read(cell, currency)
        return "text", str(cell)

    def attribute(self, name: str, value: str, reason: str = "") -> Attributes:
        """For an attribute that a cell names, or that the format itself defines. `reason` speaks against telling it."""
        if (name, reason) not in self._uses:
            self._uses[name, reason] = self._use(name, name, value, reason or LOOKS_PRIVATE * looks_private(name))
        if (use := self._uses[name, reason]) is _Use.LEFT_OUT:
            return {}
        typed = ("text", value) if value and use is not _Use.REMOVED else None
        return {name: IfStored(typed) if typed and use is _Use.UPDATED else typed}

    def custom_attribute(self, name: str, value: str) -> Attributes:
        """For a field that the shop added to its platform, and that a cell names."""
        if not self._format or not self._format.custom_attribute(name):
            return {}
        return self.attribute(name, value, _against_a_custom_field(self._format, name, name))

    def _use(self, name: str, heading: str, example: str, reason: str) -> _Use:
        """The owner's choice comes first, then their earlier decision, then what is stored, then the default."""
        options, reading, key = self._options, self._reading, column_name(name)
        chosen = options.columns.get(key) or options.columns.get(column_name(heading))
        is_public = chosen == ATTRIBUTE or (not chosen and not options.publish.isdisjoint([key, column_name(heading)]))
        if is_public or chosen == PRIVATE:
            reading.decided[name] = is_public
        if chosen == IGNORE:
            use = _Use.LEFT_OUT
        elif is_public or (options.decided.get(name) and not chosen and reason != HIDDEN):
            use = _Use.TOLD
        elif chosen == PRIVATE or options.decided.get(name) is False:
            use, reason = _Use.REMOVED, "You made it private."
        elif not reason or (reason == CUSTOM and name in options.stored):
            use = _Use.TOLD
        elif name in options.stored:
            use, reason = _Use.UPDATED, f"{reason} Items that already have it keep it up to date."
        else:
            use = _Use.LEFT_OUT
        if example and use is not _Use.TOLD and chosen != IGNORE:
            reading.hold_back(key, heading, example, reason)
        if (shown := reading.columns.get(key)) and not shown["role"]:
            shown["role"] = ATTRIBUTE if use is _Use.TOLD else PRIVATE
        return use

    def _of_a_shop(self, table: Table, format_: Format) -> tuple[dict[str, str], dict[str, tuple[str, str]]]:
        roles = format_.columns_for(table.places)
        extras: dict[str, tuple[str, str]] = {}
        table.refuse_repeated(roles[role] for role in ("price", "sale_price") if role in roles)
        for column in table.places:
            if column not in roles.values() and (name := format_.custom_attribute(heading := table.heading(column))):
                is_hidden = table.places[column] in table.hidden
                extras.setdefault(
                    name, (column, HIDDEN if is_hidden else _against_a_custom_field(format_, name, heading))
                )
        return roles, extras

    def _of_a_plain_table(self, table: Table) -> tuple[dict[str, str], dict[str, tuple[str, str]]]:
        chosen = {name: role for name, role in self._options.columns.items() if name in table}
        hidden = {name for name, place in table.places.items() if place in table.hidden} - self._options.publish
        for name in table.places:
            shown = {"heading": table.heading(name), "example": table.example(name), "role": chosen.get(name, "")}
            self._reading.columns.setdefault(name, shown)
        given = [role for role in chosen.values() if role not in (ATTRIBUTE, PRIVATE, IGNORE, OPTION_PRICE)]
        if twice := next((role for role in given if given.count(role) > 1), ""):
            raise BadValue(f"two columns have been chosen as “{ROLES[twice]}”.")
        roles = {role: name for name, role in chosen.items() if role in given}
        free = [name for name in table.places if name not in chosen]
        if is_of_faqs(list(table.places), chosen):
            roles = (
                _FAQS.columns_for(name for name in free if name not in hidden or name in ("id", "key", "item")) | roles
            )
            extras: dict[str, tuple[str, str]] = {}
        else:
            amounts = Amounts(table, self._options)
            self.option_prices = [name for name, role in chosen.items() if role == OPTION_PRICE]
            for name in hidden:
                if name in free and set(_ITEMS.columns_for([name]) | _FLAGS.columns_for([name])).isdisjoint(_UNSPOKEN):
                    self._reading.hold_back(name, table.heading(name), table.example(name), HIDDEN)
                    free.remove(name)
            roles = self._roles_of_items(amounts, free, roles)
            # A count of the stock, or how a price is billed, is also worth asking about.
            used = {name for role, name in roles.items() if role != "stock" and not name.startswith("bill")}
            extras = {
                name: (name, HIDDEN if name in hidden else _against_a_plain_column(amounts, name, roles))
                for name in table.places
                if name not in used and name not in self.option_prices
            }
        table.refuse_repeated(roles.values())
        for role, name in (*roles.items(), *((OPTION_PRICE, name) for name in self.option_prices)):
            self._reading.columns[name]["role"] = role
        return roles, extras

    def _roles_of_items(self, amounts: Amounts, free: list[str], chosen: dict[str, str]) -> dict[str, str]:
        table, roles = amounts.table, dict(chosen)
        flags = _FLAGS.columns_for(
            name for name in free if all(map(cells.is_yes_or_no, set(table.column(name)) - {""}))
        )
        if (
            "price" not in roles
            and not self.option_prices
            and (price := find_price(amounts, free, _known(table, free)))
        ):
            roles["price"] = price
        free = [name for name in free if name not in roles.values()]
        known = {role: name for role, name in flags.items() if table.sample(name)} | _known(table, free)
        # In the plain format the key is the SKU, else the name, and `id` or `code` is an attribute like any other.
        if "name" in table and "price" in table and known.get("sku") != "sku":
            known.pop("sku", None)
        if not (known | roles).keys() & {"sale_price", "former_price"}:
            known = {role: name for role, name in known.items() if role not in ("sale_starts", "sale_ends")}
        roles = known | roles
        free = [name for name in free if name not in roles.values()]
        if not (roles.keys() & {"price", "sale_price"} or self.option_prices):
            self.option_prices = find_grid(amounts, free)
        if not (roles.keys() & {"price", "sale_price"} or self.option_prices):
            raise _no_column_for(table, "price")
        if "name" not in roles:
            roles["name"] = self._name_column(amounts, free, roles)
        return roles

    def _name_column(self, amounts: Amounts, free: list[str], roles: dict[str, str]) -> str:
        """The first column of text. Lists from accounting programs call it Description."""
        table = amounts.table
        for name in table.places:
            is_text = table.sample(name) and not amounts.are_prices(name) and not looks_private(table.heading(name))
            if is_text and (name in free or name == roles.get("description")):
                self._reading.warnings.append(f"{table.name}: column {table.places[name] + 1} was read as the names.")
                if name == roles.get("description"):
                    del roles["description"]
                return name
        raise _no_column_for(table, "name")


def look_private(stored: Iterable[str], decided: dict[str, bool]) -> list[str]:
    """The stored attributes that the owner should decide on, or that came back after being made private."""
    return [name for name in stored if not decided.get(name, not looks_private(name))]


def is_of_faqs(names: list[str], chosen: dict[str, str]) -> bool:
    roles = {chosen[name] for name in names if name in chosen} | set(_FAQS.columns_for(set(names) - set(chosen)))
    return roles >= {"question", "answer"} and not is_of_items(names, chosen)


def is_of_items(names: list[str], chosen: dict[str, str]) -> bool:
    roles = {chosen[name] for name in names if name in chosen} | set(_ITEMS.columns_for(set(names) - set(chosen)))
    has_a_price = roles & {"price", "sale_price", OPTION_PRICE} or any(
        rank_of(name) for name in names if name not in chosen
    )
    return "name" in roles and bool(has_a_price)


def _against_a_custom_field(format_: Format, name: str, heading: str) -> str:
    """Why a field that a shop added to its platform is held back, or ""."""
    return LOOKS_PRIVATE if looks_private(name) else "" if format_.is_public(heading) else CUSTOM


def _against_a_plain_column(amounts: Amounts, name: str, roles: dict[str, str]) -> str:
    table, price = amounts.table, roles.get("price", "")
    heading = table.header[table.places[name]]
    if not heading or looks_private(heading):
        return LOOKS_PRIVATE if heading else _NO_HEADING
    if has_word(heading, "public") or name in roles.values():
        return ""
    is_money = amounts.are_money(name) or (price and amounts.are_written_like(name, price))
    is_another_price = rank_of(heading) and not terms_in(heading).currency and amounts.are_prices(name)
    # Two columns that add up to the price are a cost and a profit, unless one is something like a deposit.
    pairs = (pair for pair in amounts.derived_from(price) if name in pair)
    is_a_part = any(not any(has_word(table.heading(each), "public") for each in pair) for pair in pairs)
    return _OTHER_MONEY if is_another_price or ((is_money or is_a_part) and amounts.are_lower(name, price)) else ""


def _known(table: Table, free: list[str]) -> dict[str, str]:
    """The roles that the headings have. "Sale price (EUR)" has that of "Sale price"."""
    bases = {terms_in(table.heading(name)).base: name for name in reversed(free)}
    prices = {role: bases[base] for role, base in _ITEMS.columns_for(bases).items() if role.endswith("_price")}
    return prices | _ITEMS.columns_for(free)


def _no_column_for(table: Table, role: str) -> BadValue:
    headings = ", ".join(filter(None, table.header))[:300]
    message = (
        f"its columns are {headings}. Items need a name and a price, and FAQs a question and an answer. "
        f"Which column is the {role}?"
    )
    return BadValue(
        advised(message, "column", column=list(table.places)[-(role == "price")], role=role, label=ROLES[role])
    )
