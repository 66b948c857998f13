"""Changes a page so that its figures mean the same in plain text as they do in a browser."""

import re
from collections.abc import Iterable
from copy import copy
from itertools import islice

from bs4 import NavigableString, Tag

from catalog.importing import superscripts
from catalog.importing.schema import BadValue

MAX_SPAN = 1000
MAX_COPIES = 100_000
_BLOCKS = ("p", "li", "td", "th", "div", "dd", "dt", "br", "tr", "h1", "h2", "h3", "h4", "h5", "h6")
_RAISED = "sup, [style*=vertical-align i][style*=super i]"
_SET_APART = (
    "small, sub, [class*=cents i], [class*=pence i], [class*=decimal i], [class*=fraction i], [class*=sup i], "
    "[class*=small i]"
)


def spell_out_superscripts(content: Tag) -> None:
    raised = content.select(_RAISED)
    # A note starts with the same mark as the figure that it belongs to.
    notes = {tag.get_text().strip() for tag in raised if not _text_before(tag).strip()}
    for tag in raised:
        text = tag.get_text()
        if len(text) <= superscripts.CONTEXT:
            is_a_note = text.strip() in notes or tag.find("a") is not None
            tag.string = superscripts.as_text(_text_before(tag), text, _text_after(tag), is_a_note)
    for tag in content.select(_SET_APART):
        if not tag.string:
            continue
        if cents := superscripts.as_cents(_text_before(tag), tag.string, _text_after(tag)):
            tag.string = cents


def _text_before(tag: Tag) -> str:
    """Returns the text just before a tag, on the same line."""
    parts = _until_a_block(tag.previous_elements, tag)
    return "".join(reversed(parts))[-superscripts.CONTEXT :]


def _text_after(tag: Tag) -> str:
    outside = (element for element in tag.next_elements if not any(parent is tag for parent in element.parents))
    return "".join(_until_a_block(outside, tag))[: superscripts.CONTEXT]


def _until_a_block(elements: Iterable[object], tag: Tag) -> list[str]:
    """Returns the texts of the first few elements, as far as they are in the same block as the tag."""
    block = tag.find_parent(_BLOCKS)
    parts = []
    for element in islice(elements, 12):
        if isinstance(element, Tag) and element.name in _BLOCKS:
            break
        if type(element) is NavigableString:
            if element.find_parent(_BLOCKS) is not block:
                break
            parts.append(str(element))
    return parts


def fill_spanned_cells(content: Tag) -> None:
    """Repeats a cell in each row and column that it spans, so that no value moves under another heading."""
    copies = 0
    for table in content.select("table:has([rowspan], [colspan])"):
        rows = [row for row in table.select("tr") if row.find_parent("table") is table]
        grid: list[dict[int, Tag]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            cells = row.find_all(["td", "th"], recursive=False)
            place = 0
            for cell in cells:
                while place in grid[number]:
                    place += 1
                # A row's only cell is a title or a note, and is said once.
                width = 1 if len(cells) == 1 and not grid[number] else _span(cell, "colspan")
                # As in a browser, a cell does not reach from the header into the body.
                reached = range(number, min(len(rows), number + _span(cell, "rowspan")))
                below = [grid[index] for index in reached if rows[index].parent is row.parent]
                weight = 1 + len(cell.get_text()) // 20  # A long cell counts as several.
                copies += (width * len(below) - 1) * weight
                if copies > MAX_COPIES:
                    raise BadValue(
                        f"its tables' merged cells cover more than {MAX_COPIES:,} cells, which is the limit."
                    )
                for spanned in below:
                    spanned.update(dict.fromkeys(range(place, place + width), cell))
        _rewrite(rows, grid)


def _span(cell: Tag, attribute: str) -> int:
    match = re.match(r"\s*([0-9]{1,6})", str(cell.get(attribute, "")))
    if not match:
        return 1
    span = int(match[1])
    if attribute == "rowspan" and span == 0:  # To the last row.
        return MAX_SPAN
    return max(1, min(span, MAX_SPAN))


def _rewrite(rows: list[Tag], grid: list[dict[int, Tag]]) -> None:
    """Refills the rows with the grid's cells, and joins a header of several rows into one."""
    width = max((max(cells, default=0) + 1 for cells in grid), default=0)
    while len(rows) > 2 and len(grid[0]) == 1 and width > 1:  # A title above the header.
        table = rows[0].find_parent("table")
        assert table is not None
        title = Tag(name="p")
        title.string = rows[0].extract().get_text(" ", strip=True)
        table.insert_before(title)
        rows = rows[1:]
        grid = grid[1:]
    depth = _header_depth(grid)
    for number, (row, cells) in enumerate(zip(rows, grid, strict=True)):
        places = range(max(cells, default=-1) + 1)
        if number == 0 and depth > 1:
            filled = [_joined_heading(grid[:depth], place) for place in range(width)]
        else:
            filled = [copy(cells[place]) if place in cells else Tag(name="td") for place in places]
        row.clear()
        for cell in filled:
            cell.attrs = {}
            row.append(cell)
        if 0 < number < depth:
            row.extract()


def _header_depth(grid: list[dict[int, Tag]]) -> int:
    """How many rows the header has: Express under Price makes two. A row of one cell is a section's title."""
    depth = 0
    while depth < len(grid) - 1 and len(grid[depth]) > 1 and all(map(_is_a_heading, grid[depth].values())):
        depth += 1
    return depth


def _is_a_heading(cell: Tag) -> bool:
    return cell.name == "th" or cell.find_parent("thead") is not None or not cell.get_text(strip=True)


def _joined_heading(header_rows: list[dict[int, Tag]], place: int) -> Tag:
    cells = [row.get(place) for row in header_rows]
    texts = [cell.get_text(" ", strip=True) for cell in cells if cell]
    heading = Tag(name="th")
    heading.string = " ".join(dict.fromkeys(texts)).strip()
    return heading
