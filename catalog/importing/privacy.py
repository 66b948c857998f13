"""Decides, for every format, whether customers may hear of a column. What they may not is never stored on an item."""

from collections.abc import Iterable
from enum import Enum

from catalog.entries.privacy import decisions, stored_names
from catalog.importing.amounts import Amounts
from catalog.importing.cells import is_yes_or_no
from catalog.importing.headings import Format, column_name, has_word, looks_private
from catalog.importing.price_headings import rank_of, terms_in
from catalog.importing.schema import ATTRIBUTE, IGNORE, PRIVATE, Options, Reading

HIDDEN, LOOKS_PRIVATE, CUSTOM = "It is hidden.", "It looks private.", "The shop may not show this field."
_OTHER_MONEY, _NO_HEADING = "It holds figures that may not be for customers.", "It has no heading."


class Use(Enum):
    TOLD = "told"
    UPDATED = "updated where it is stored"
    REMOVED = "removed"
    LEFT_OUT = "left out"


def decide(name: str, heading: str, example: str, reason: str, options: Options, reading: Reading) -> Use:
    """The owner's choice comes first, then their earlier decision, then what is stored, then the `reason` against."""
    key = column_name(name)
    chosen = options.columns.get(key) or options.columns.get(column_name(heading))
    is_public = chosen == ATTRIBUTE or (not chosen and not options.publish.isdisjoint([key, column_name(heading)]))
    if options.is_unattended and options.decided.get(name) is False:
        is_public = False
    if is_public or chosen == PRIVATE:
        reading.decided[name] = is_public
    if chosen == IGNORE:
        return Use.LEFT_OUT
    if is_public or (options.decided.get(name) and not chosen and reason != HIDDEN):
        return Use.TOLD
    if chosen == PRIVATE or options.decided.get(name) is False:
        use, reason = Use.REMOVED, "You made it private."
    elif not reason or (reason == CUSTOM and name in options.stored):
        return Use.TOLD
    elif name in options.stored:
        use, reason = Use.UPDATED, f"{reason} Items that already have it keep it up to date."
    else:
        use = Use.LEFT_OUT
    if example:
        reading.hold_back(key, heading, example, reason)
    return use


def decide_by_name(name: str, example: str, reason: str, options: Options, reading: Reading) -> Use:
    """For an attribute that has no column of its own."""
    return decide(name, name, example, reason or LOOKS_PRIVATE * looks_private(name), options, reading)


def look_private(stored: Iterable[str], decided: dict[str, bool]) -> list[str]:
    """The stored attributes that the owner should decide on, or that came back after being made private."""
    return [name for name in stored if not decided.get(name, not looks_private(name))]


def against_a_custom_field(format_: Format, name: str, heading: str) -> str:
    """Why a field that a shop added to its platform is held back, or ""."""
    return LOOKS_PRIVATE if looks_private(name) else "" if format_.is_public(heading) else CUSTOM


def against_plain_columns(amounts: Amounts, names: list[str], price: str) -> dict[str, str]:
    """Why each of a plain table's other columns is held back, or ""."""
    table = amounts.table
    headings = {name: table.header[place] for name, place in table.places.items()}
    public = {name for name in headings if has_word(headings[name], "public") or has_word(headings[name], "tax")}
    # Two columns that add up to the price are a cost and a profit, unless one is something like a deposit.
    parts = {name for pair in amounts.sums_with(price) if public.isdisjoint(pair) for name in pair}
    values = amounts.stock_values(price)
    # A sheet with costs in it is one that the shop calculates in.
    has_costs = any(looks_private(headings[name]) and amounts.are_prices(name) for name in headings)

    def reason(name: str) -> str:
        # "Private garden" and "Staff pick" say only yes or no.
        if not has_word(headings[name], "private") and all(
            cell.isalpha() and is_yes_or_no(cell) for cell in table.sample(name)
        ):
            return "" if headings[name] else _NO_HEADING
        if not headings[name] or looks_private(headings[name]):
            return LOOKS_PRIVATE if headings[name] else _NO_HEADING
        if name in public:
            return ""
        is_another_price = (
            rank_of(headings[name]) and not terms_in(headings[name]).currency and amounts.are_prices(name)
        )
        is_money = amounts.are_money(name) or amounts.are_written_like(name, price) or name in parts
        is_worked_out = name in values or (has_costs and amounts.are_fractions(name))
        is_below = is_money and not (amounts.are_lower(price, name) or terms_in(headings[name]).base == "price")
        return _OTHER_MONEY if is_another_price or is_worked_out or is_below else ""

    return {name: reason(name) for name in names}


def attributes_to_decide() -> list[str]:
    return look_private(stored_names(), decisions())
