"""Takes a sheet apart into its tables, which may stand side by side or one under another."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from catalog.importing.item_rows import first_text, has_a_price, is_a_sentence, is_one_text, stands_out
from catalog.importing.offers import is_price
from catalog.importing.price_headings import PriceHeading, rank_of, read_price_heading
from catalog.importing.prices import says_no_price
from catalog.importing.tables import Row, Table


def tables_in(table: Table) -> Iterator[Table]:
    """Yields each part of the table that has a header of its own."""
    # A footnote holds for every part.
    last_texts = [first_text(row) for row in takewhile(is_one_text, reversed(table.rows))]
    footnotes = [text for text in last_texts if is_a_sentence(text)]
    for block in _side_by_side(_with_units(replace(table, notes=footnotes))):
        for part in _stacked(block):
            if part.rows:
                yield _with_groups(part)


def _with_units(table: Table) -> Table:
    """Moves a first row of units into the header, such as "(pence)" under Price."""
    units = table.rows[0]
    price_places = [place for place, heading in enumerate(table.header) if rank_of(heading)]
    parsed = [read_price_heading(f"Price {units.at(place)}") for place in price_places]
    has_units = any(heading.base == "price" and heading != PriceHeading("price") for heading in parsed)
    if units.at(0) or any(map(is_price, units.cells)) or not has_units:
        return table
    header = list(table.header)
    for place in price_places:
        header[place] = f"{header[place]} {units.at(place)}"
    return table.under([heading.strip() for heading in header], table.rows[1:])


def _with_groups(table: Table) -> Table:
    """Puts the group's title in front of each heading that repeats, such as "Ex VAT" under Buying and under Selling."""
    above = table.titles[-1] if table.titles else []
    headings = [heading for heading in table.header if heading]
    if sum(map(bool, above)) < 2 or len(set(headings)) == len(headings):
        return table
    header = list(table.header)
    for place, heading in enumerate(table.header):
        if headings.count(heading) > 1:
            header[place] = f"{table.title_above(place)} {heading}"
    return replace(table, titles=table.titles[:-1]).under(header, table.rows)


def _side_by_side(table: Table) -> list[Table]:
    """Splits tables that stand side by side, each with a price.

    A second table starts after an empty column, or where the first heading comes again.
    """
    header = table.header
    first = next(filter(None, header), "")
    after_gaps = {place + 1 for place in range(len(header)) if place not in table.places.values()}
    repeats = {place for place, heading in enumerate(header) if heading == first}
    starts = [0]
    for place in sorted(after_gaps | repeats):
        has_names = not any(is_price(row.at(place)) for row in table.rows[:5])
        has_prices_on_both_sides = any(map(rank_of, header[starts[-1] : place])) and any(map(rank_of, header[place:]))
        if has_names and has_prices_on_both_sides and header[place]:
            starts.append(place)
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
    """Splits tables that stand one under another."""
    part = table
    header = table.header
    start = 0
    for index, (row, following) in enumerate(pairwise(table.rows)):
        before = table.rows[index - 1] if index else None
        if not _is_a_header(row, following, is_set_off=not before or row.number > before.number + 1):
            continue
        end = index
        # A heading just above the new header belongs to the new table.
        if before and index > start and is_one_text(before):
            end -= 1
        yield part.under(header, table.rows[start:end])
        titles = list(table.titles)
        if _is_a_group(row):
            titles.append(table.header)
        titles += [title.cells for title in table.rows[end:index]]
        part = replace(table, titles=titles)
        header = _inherited(row, table.header)
        start = index + 1
    if start:
        yield part.under(header, table.rows[start:])
    else:
        yield table


def _is_a_header(row: Row, following: Row, is_set_off: bool) -> bool:
    """Whether a row is a header over the next row's amounts: it has a price's heading, or stands out with several."""
    if has_a_price(row):
        return False
    headings = [
        cell
        for place, cell in enumerate(row.cells)
        if place > 0 and is_price(following.at(place)) and not says_no_price(cell)
    ]
    is_marked = is_set_off or stands_out(row.at(0), following.at(0))
    return any(map(rank_of, headings)) or (len(headings) > 1 and is_marked)


def _is_a_group(row: Row) -> bool:
    """Whether the row's headings divide the table's own, as Small and Large do under Price."""
    return not any(map(rank_of, row.cells))


def _inherited(row: Row, header: list[str]) -> list[str]:
    """Returns the row as a header, with its gaps filled from the earlier header."""
    return [row.at(place) or heading for place, heading in enumerate(header)]
