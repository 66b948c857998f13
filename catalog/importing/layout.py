"""Takes a price list apart as a reader would: tables side by side or one under another, sections, notes and totals."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, takewhile

from catalog.importing.headings import FORMATS, column_name, has_word, without_words
from catalog.importing.offers import is_price
from catalog.importing.price_headings import Terms, rank_of, speaks_of_tax, terms_in
from catalog.importing.prices import PriceReader, says_no_price
from catalog.importing.schema import Emphasised, Options, Reading
from catalog.importing.tables import Row, Table

ROWS_NAMED = 3
LONGEST_SECTION = 60


def tables_in(table: Table) -> Iterator[Table]:
    """Each part that has a header of its own."""
    # A footnote holds for every part.
    below = takewhile(_is_one_text, reversed(table.rows))
    footnotes = [text for row in below if _is_a_sentence(text := next(filter(None, row.cells)))]
    for block in _side_by_side(_with_units(replace(table, notes=footnotes))):
        yield from (_with_groups(part) for part in _stacked(block) if part.rows)


def _with_units(table: Table) -> Table:
    """A row under the header may give the columns' units, as "(pence)" does under Price."""
    units = table.rows[0]
    said = [terms_in(f"Price {units.at(place)}") for place, heading in enumerate(table.header) if rank_of(heading)]
    has_units = any(each.base == "price" and each != Terms("price") for each in said)
    if units.at(0) or any(map(is_price, units.cells)) or not has_units:
        return table
    header = [
        f"{heading} {units.at(place)}" if rank_of(heading) else heading for place, heading in enumerate(table.header)
    ]
    return table.under([heading.strip() for heading in header], table.rows[1:])


def _with_groups(table: Table) -> Table:
    """A heading that repeats takes that of its group in front, as "Ex VAT" does under Buying and under Selling."""
    header, above = table.header, table.titles[-1] if table.titles else []
    if sum(map(bool, above)) < 2 or len(set(filter(None, header))) == sum(map(bool, header)):
        return table
    groups = [next(filter(None, reversed(above[: place + 1])), "") for place in range(len(header))]
    joined = [
        f"{group} {own}" if own and header.count(own) > 1 else own for group, own in zip(groups, header, strict=True)
    ]
    return replace(table, titles=table.titles[:-1]).under(joined, table.rows)


def _side_by_side(table: Table) -> list[Table]:
    """A second table starts after an empty column, or where the first heading comes again. Each has a price."""
    header = table.header
    first = next(filter(None, header), "")
    gaps = {place + 1 for place in range(len(header)) if place not in table.places.values()}
    starts = [0]
    for place in sorted(gaps | {place for place, heading in enumerate(header) if heading == first}):
        has_names = not any(is_price(row.at(place)) for row in table.rows[:5])
        if has_names and any(map(rank_of, header[starts[-1] : place])) and any(map(rank_of, header[place:])):
            starts += [place] * bool(header[place])
    if len(starts) == 1:
        return [table]
    blocks = []
    for start, end in pairwise([*starts, len(header)]):
        rows = [Row(row.number, row.cells[start:end], {}) for row in table.rows if any(row.cells[start:end])]
        # A title that is alone in its row is of the whole sheet.
        titles = [row if sum(map(bool, row)) == 1 else row[start:end] for row in table.titles]
        block = replace(table, titles=titles, hidden=frozenset(place - start for place in table.hidden))
        blocks.append(block.under(header[start:end], rows))
    return blocks


def _stacked(table: Table) -> Iterator[Table]:
    part, header, start = table, table.header, 0
    for index, (row, following) in enumerate(pairwise(table.rows)):
        before = table.rows[index - 1] if index else None
        if _is_a_header(row, following, is_set_off=not before or row.number > before.number + 1):
            # A heading just above the new header belongs to the new table.
            end = index - bool(before and index > start and _is_one_text(before))
            yield part.under(header, table.rows[start:end])
            above = [each.cells for each in table.rows[end:index]]
            part = replace(table, titles=[*table.titles, *([table.header] * _is_a_group(row, table)), *above])
            header, start = _inherited(row, table.header), index + 1
    yield part.under(header, table.rows[start:]) if start else table


def _is_a_header(row: Row, following: Row, is_set_off: bool) -> bool:
    """Text over the next row's amounts: a price's heading, or several headings in a row that stands out."""
    if _has_a_price(row):
        return False
    over = [
        cell
        for place, cell in enumerate(row.cells)
        if place and is_price(following.at(place)) and not says_no_price(cell)
    ]
    stands_out = is_set_off or _stands_out(row.at(0), following.at(0))
    return any(map(rank_of, over)) or (len(over) > 1 and stands_out)


def _is_a_group(row: Row, table: Table) -> bool:
    """Whether the row's headings divide the table's own, as Small and Large do under Price."""
    return not any(map(rank_of, row.cells))


def _inherited(row: Row, header: list[str]) -> list[str]:
    return [row.at(place) or heading for place, heading in enumerate(header)]


def item_rows(table: Table, options: Options, reading: Reading) -> Table:
    """The rows that are items, each with its section. The table's columns go by role."""
    texts = {row.number for row in table.rows if _is_one_text(row) and not _has_a_price(row)}
    is_section = _section_test(table, texts)
    first = _first_section(table, has_more=bool(texts))
    items: list[Row] = []
    notes, skipped, section, totals = list(table.notes), [], first, _Totals(options)
    for row, following in pairwise([*table.rows, None]):
        assert row is not None
        text = next(filter(None, row.cells))
        if row.number in texts and following and following.number not in texts and is_section(row, following):
            section = _title(text)
        elif row.number in texts and _is_a_note(row, text):
            notes.append(text)
        elif not totals.is_total(row):
            row.section = section
            items.append(row)
            continue
        skipped.append(f"{row.number} (“{text[:40]}”)")
    if skipped:
        named = ", ".join(skipped[:ROWS_NAMED]) + f" and {len(skipped) - ROWS_NAMED:,} more" * (
            len(skipped) > ROWS_NAMED
        )
        reading.warnings.append(f"{table.name}: these rows were read as headings, notes or totals, not items: {named}.")
    return replace(table, rows=items, notes=notes)


def _section_test(table: Table, texts: set[int]) -> Callable[[Row, Row], bool]:
    """A name alone may also be an item with no price, so something more must mark it as a heading."""
    opens_the_table = len(texts) > 1 and table.rows[0].number in texts and "category" not in table
    after_a_gap = {row.number for before, row in pairwise(table.rows) if row.number > before.number + 1}

    def is_section(row: Row, following: Row) -> bool:
        text = next(filter(None, row.cells))
        is_apart = row.number in after_a_gap and following.number in after_a_gap
        is_marked = opens_the_table or is_apart or text.endswith(":") or _stands_out(text, following["name"])
        is_an_item = row["name"] and not is_marked and not (following["sku"] and not row["sku"])
        return len(text) <= LONGEST_SECTION and not text.endswith(".") and not is_an_item and not speaks_of_tax(text)

    return is_section


def _first_section(table: Table, has_more: bool) -> str:
    """A menu has its sections in place of the names' heading. Other lists have the first just above the header."""
    heading = table.heading("name")
    if not FORMATS["items"].columns_for([column_name(heading)]) and heading.isupper():
        return _title(heading)
    above = [cell for cell in (table.titles[-1] if table.titles else ()) if cell]
    is_a_section = has_more and len(above) == 1 and len(above[0]) <= LONGEST_SECTION and not has_word(above[0], "money")
    return _title(above[0]) if is_a_section else ""


def _is_a_note(row: Row, text: str) -> bool:
    is_across = isinstance(text, Emphasised) or sum(map(bool, row.cells)) > 2
    return _is_a_sentence(text) or is_across or (not row["name"] and " " in text)


def _is_a_sentence(text: str) -> bool:
    return " " in text and (
        text.endswith(".") or text.startswith("*") or has_word(text, "price") or speaks_of_tax(text)
    )


class _Totals:
    """Knows a total by its label alone, or by a sum of the rows above beside a label or no name."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._items: list[Row] = []
        self._since = 0

    def is_total(self, row: Row) -> bool:
        label = row["name"] or next(filter(None, row.cells))
        is_labelled = has_word(label, "total")
        is_total = (is_labelled and not without_words(label, "total") and not (row["sku"] and row["name"])) or (
            (is_labelled or not row["name"]) and self._adds_up(row, is_labelled)
        )
        if is_total:
            self._since = len(self._items)
        else:
            self._items.append(row)
        return is_total

    def _adds_up(self, row: Row, is_labelled: bool) -> bool:
        if not is_labelled and not all(map(is_price, filter(None, row.cells))):
            return False
        section = self._items[-1].section if self._items else ""
        runs = (self._items, self._items[self._since :], [each for each in self._items if each.section == section])
        for place, cell in enumerate(row.cells):
            reader = PriceReader([cell], self._options)
            if total := reader.amount_or_none(cell):
                for run in runs:
                    if len(run) > 1 and total == sum(
                        (reader.amount_or_none(each.at(place)) or Decimal(0)) for each in run
                    ):
                        return True
        return False


def _is_one_text(row: Row) -> bool:
    return len(set(row.cells) - {""}) == 1


def _has_a_price(row: Row) -> bool:
    return any(map(is_price, sorted(row.cells, key=len)))  # A price is short, and every row is asked.


def _stands_out(text: str, ordinary: str) -> bool:
    return (text.isupper() and not ordinary.isupper()) or (
        isinstance(text, Emphasised) and not isinstance(ordinary, Emphasised)
    )


def _title(text: str) -> str:
    text = " ".join(text.split()).strip(" :-–—=*#")
    return text.capitalize() if text.isupper() else text
