"""Takes a sheet apart into its tables, which may stand side by side or one under another."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from catalog.importing.item_rows import has_a_price, is_a_sentence, is_one_text, stands_out
from catalog.importing.offers import is_price
from catalog.importing.price_headings import PriceHeading, rank_of, read_price_heading
from catalog.importing.prices import says_no_price
from catalog.importing.tables import Row, Table


def tables_in(table: Table) -> Iterator[Table]:
    """Each part that has a header of its own."""
    # A footnote holds for every part.
    below = takewhile(is_one_text, reversed(table.rows))
    footnotes = [text for row in below if is_a_sentence(text := next(filter(None, row.cells)))]
    for block in _side_by_side(_with_units(replace(table, notes=footnotes))):
        yield from (_with_groups(part) for part in _stacked(block) if part.rows)


def _with_units(table: Table) -> Table:
    """A row under the header may give the columns' units, as "(pence)" does under Price."""
    units = table.rows[0]
    said = [
        read_price_heading(f"Price {units.at(place)}") for place, heading in enumerate(table.header) if rank_of(heading)
    ]
    has_units = any(each.base == "price" and each != PriceHeading("price") for each in said)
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
            end = index - bool(before and index > start and is_one_text(before))
            yield part.under(header, table.rows[start:end])
            above = [each.cells for each in table.rows[end:index]]
            part = replace(table, titles=[*table.titles, *([table.header] * _is_a_group(row, table)), *above])
            header, start = _inherited(row, table.header), index + 1
    yield part.under(header, table.rows[start:]) if start else table


def _is_a_header(row: Row, following: Row, is_set_off: bool) -> bool:
    """Text over the next row's amounts: a price's heading, or several headings in a row that stands out."""
    if has_a_price(row):
        return False
    over = [
        cell
        for place, cell in enumerate(row.cells)
        if place and is_price(following.at(place)) and not says_no_price(cell)
    ]
    is_marked = is_set_off or stands_out(row.at(0), following.at(0))
    return any(map(rank_of, over)) or (len(over) > 1 and is_marked)


def _is_a_group(row: Row, table: Table) -> bool:
    """Whether the row's headings divide the table's own, as Small and Large do under Price."""
    return not any(map(rank_of, row.cells))


def _inherited(row: Row, header: list[str]) -> list[str]:
    return [row.at(place) or heading for place, heading in enumerate(header)]
