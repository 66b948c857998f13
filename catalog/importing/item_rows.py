"""Tells the items of a price list from its section headings, notes and totals. The table's columns go by role."""

from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest

from catalog.importing.headings import FORMATS, column_name, has_word, without_words
from catalog.importing.offers import is_price
from catalog.importing.price_headings import speaks_of_tax
from catalog.importing.prices import PriceReader
from catalog.importing.schema import Emphasised, Options, Reading
from catalog.importing.tables import Row, Table

ROWS_NAMED = 3
LONGEST_SECTION = 60


def item_rows(table: Table, options: Options, reading: Reading) -> Table:
    """The rows that are items, each with its section."""
    text_rows = {row.number for row in table.rows if is_one_text(row) and not has_a_price(row)}
    section = _first_section(table, has_more=bool(text_rows))
    totals = _Totals(options)
    # A name alone may also be an item with no price. A list that has sections starts with one.
    has_sections = bool(section) or table.rows[0].number in text_rows
    is_all_sections = len(text_rows) > 1 and table.rows[0].number in text_rows and "category" not in table
    items: list[Row] = []
    notes = list(table.notes)
    skipped = []
    for row, following in zip_longest(table.rows, table.rows[1:]):
        text = row["name"] or first_text(row)
        is_next_an_item = following and following.number == row.number + 1 and following.number not in text_rows
        ends_a_run = not (is_next_an_item and following["name"] and not has_word(following["name"], "total"))
        leads_items = row.number in text_rows and following and following.number not in text_rows
        if leads_items and _is_a_section(row, following, has_sections, is_all_sections):
            section = _title(text)
            totals.start_again()
        elif row.number in text_rows and _is_a_note(row, text):
            notes.append(text)
        elif not totals.is_total(row, text, section, ends_a_run, is_last=not following):
            row.section = section
            items.append(row)
            continue
        skipped.append(f"{row.number} (“{text[:40]}”)")
    if skipped:
        names = ", ".join(skipped[:ROWS_NAMED])
        if len(skipped) > ROWS_NAMED:
            names += f" and {len(skipped) - ROWS_NAMED:,} more"
        reading.warnings.append(f"{table.name}: these rows were read as headings, notes or totals, not items: {names}.")
    return replace(table, rows=items, notes=notes)


def _is_a_section(row: Row, following: Row, has_sections: bool, is_all_sections: bool) -> bool:
    text = first_text(row)
    if len(text) > LONGEST_SECTION or text.endswith(".") or speaks_of_tax(text):
        return False
    if is_all_sections or not row["name"] or text.endswith(":") or (following["sku"] and not row["sku"]):
        return True
    is_apart = following.number > row.number + 1  # As by a repeated header.
    return (has_sections or isinstance(text, Emphasised)) and (is_apart or stands_out(text, following["name"]))


def _first_section(table: Table, has_more: bool) -> str:
    """Returns the section of the first items, or "".

    A menu has it in place of the names' heading. Other lists have it just above the header.
    """
    heading = table.heading("name")
    if not FORMATS["items"].columns_for([column_name(heading)]) and heading.isupper():
        return _title(heading)
    if not table.titles:
        return ""
    above = [cell for cell in table.titles[-1] if cell]
    is_a_section = has_more and len(above) == 1 and len(above[0]) <= LONGEST_SECTION and not has_word(above[0], "price")
    return _title(above[0]) if is_a_section else ""


def _is_a_note(row: Row, text: str) -> bool:
    is_across = isinstance(text, Emphasised) or sum(map(bool, row.cells)) > 2
    return is_a_sentence(text) or is_across or (not row["name"] and " " in text)


class _Totals:
    """Recognises the totals among rows that it is given in order.

    A total has no text but its label. Either that says only "total", or the row ends a run of items and adds them up.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self._items: list[Row] = []
        self._start = 0  # The index of the first item in the current run.

    def start_again(self) -> None:
        self._start = len(self._items)

    def is_total(self, row: Row, label: str, section: str, ends_a_run: bool, is_last: bool) -> bool:
        """Whether the row is a total. If not, it is remembered as an item that a later total may add up."""
        is_labelled = has_word(label, "total")
        if (is_labelled or not row["name"]) and _has_only_amounts(row, label if is_labelled else ""):
            says_only_total = is_labelled and without_words(label, "total") in ("", column_name(section))
            if says_only_total or (ends_a_run and self._adds_up_items(row, is_last)):
                self.start_again()
                return True
        self._items.append(row)
        return False

    def _adds_up_items(self, row: Row, is_last: bool) -> bool:
        """Whether the row adds up the current run of items or, if it is the last row, all of them."""
        run = self._items[self._start :] or self._items
        return self._adds_up(row, run) or (is_last and self._adds_up(row, self._items))

    def _adds_up(self, row: Row, run: list[Row]) -> bool:
        amount_of = PriceReader(row.cells, self._options).amount_or_none
        if len(run) < 2:
            return False
        for place, cell in enumerate(row.cells):
            total = amount_of(cell)
            if total and total == sum(amount_of(item.at(place)) or Decimal(0) for item in run):
                return True
        return False


def _has_only_amounts(row: Row, label: str) -> bool:
    """Whether every cell is empty, an amount or the label."""
    for cell in filter(None, row.cells):
        first_word = cell.removesuffix("%").partition(" ")[0]
        if not (is_price(first_word) or is_price(cell) or cell == label):
            return False
    return True


def first_text(row: Row) -> str:
    """Returns the first cell that is not empty. The row must have one."""
    return next(filter(None, row.cells))


def is_one_text(row: Row) -> bool:
    return len(set(row.cells) - {""}) == 1


def is_a_sentence(text: str) -> bool:
    is_on_prices = has_word(text, "price") or speaks_of_tax(text)
    return " " in text and (text.endswith(".") or text.startswith("*") or is_on_prices)


def has_a_price(row: Row) -> bool:
    return any(map(is_price, sorted(row.cells, key=len)))  # A price is short, and every row is asked.


def stands_out(text: str, ordinary: str) -> bool:
    """Whether a text is bold or in capitals, where an ordinary one is not."""
    is_bolder = isinstance(text, Emphasised) and not isinstance(ordinary, Emphasised)
    return is_bolder or (text.isupper() and not ordinary.isupper())


def _title(text: str) -> str:
    text = " ".join(text.split()).strip(" :-–—=*#")
    return text.capitalize() if text.isupper() else text
