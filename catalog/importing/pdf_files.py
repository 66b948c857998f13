"""Turns a PDF into Markdown. Its tables are rebuilt from where their text stands, so an empty cell stays empty."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from catalog.importing import superscripts
from catalog.importing.schema import BadValue
from catalog.importing.to_markdown import as_markdown, may_be_heading
from catalog.models.entries import MAX_BODY_LENGTH

MAX_PAGES = 300
Grid = list[list[str]]
Box = tuple[float, float, float, float]  # Left, top, right and bottom.
_BULLET = re.compile(r"\W|\(?(?:\d+\.)*\w{1,2}[.)]|\d+\.\d")


@dataclass
class _Line:
    pieces: list[tuple[float, float, str]]  # The runs of text between wide gaps, each with its left and right edge.
    size: float  # The smallest.
    is_bold: bool
    top: float
    grid: Grid | None = None  # Set if this stands for a whole table that has rules.

    @property
    def text(self) -> str:
        return " ".join(text for _, _, text in self.pieces)


def from_pdf(data: bytes) -> str:
    by_page = _read(data)
    # Running heads and page numbers would break into a clause that crosses a page.
    edges = [_edge_lines(page) for page in by_page]
    counts = Counter(text for page_edges in edges for text in set(map(_without_numbers, page_edges)))
    running_heads = {text for text, count in counts.items() if count > 1 and 2 * count > len(by_page)}
    dropped = {id(line) for page_edges in edges for line in page_edges if _without_numbers(line) in running_heads}
    lines = [line for page in by_page for line in page if id(line) not in dropped]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    blocks: list[tuple[str, bool] | Grid] = []
    for run in _runs(lines):
        grid = run[0].grid
        if not grid and len(run) > 1:
            grid = _grid_of(run)
        if grid:
            _add_table(blocks, grid)
            continue
        for line in run:
            stands_out = line.size > 1.1 * body_size or line.is_bold
            blocks.append((line.text, stands_out and may_be_heading(line.text)))
    return as_markdown(blocks)


def _add_table(blocks: list[tuple[str, bool] | Grid], grid: Grid) -> None:
    """Appends a table, or joins it to the last block if it goes on from there and so needs that block's header."""
    last = blocks[-1] if blocks else None
    if not (isinstance(last, list) and len(last[0]) == len(grid[0]) and _goes_on(last, grid)):
        blocks.append(grid)
    elif grid[0] == last[0]:  # The header is repeated.
        last.extend(grid[1:])
    else:
        last.extend(grid)


def _read(data: bytes) -> list[list[_Line]]:
    import pdfplumber

    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            if len(document.pages) > MAX_PAGES:
                raise BadValue(f"it has {len(document.pages)} pages, and the limit is {MAX_PAGES}.")
            by_page = []
            for page in document.pages:
                by_page.append(_lines_of(page))
                if not by_page[-1] and page.images:
                    raise BadValue(
                        f"page {len(by_page)} is a scan with no text in it. Run it through text recognition first."
                    )
                page.close()
                # A page takes a while, so a text that cannot be stored is not read to its end.
                if sum(len(line.text) for lines in by_page for line in lines) > 1.1 * MAX_BODY_LENGTH:
                    raise BadValue(f"it has more than {MAX_BODY_LENGTH:,} characters, which is the limit.")
            return by_page
    except BadValue:
        raise
    except Exception as error:  # Besides its own errors, pdfminer raises plain ones on damaged files.
        raise BadValue(f"it is damaged or has a password ({error}).") from None


def _spell_out_superscripts(chars: list[dict[str, Any]]) -> None:
    """Rewrites raised digits in place. Digits are raised if they are small, and stand above the text before them."""
    for start in range(1, len(chars)):
        base = chars[start - 1]
        end = start
        while end < len(chars) and _is_raised(chars[end], base, chars[end - 1]):
            end += 1
        if end > start:
            before = "".join(char["text"] for char in chars[max(0, start - superscripts.CONTEXT) : start])
            raised = "".join(char["text"] for char in chars[start:end])
            after = "".join(char["text"] for char in chars[end : end + superscripts.CONTEXT])
            for char in chars[start:end]:
                char.update(text="", top=base["top"], doctop=base["doctop"], bottom=base["bottom"], size=base["size"])
            chars[start].update(text=superscripts.as_text(before, raised, after), x1=chars[end - 1]["x1"])
    chars[:] = [char for char in chars if char["text"]]


def _is_raised(char: dict[str, Any], base: dict[str, Any], previous: dict[str, Any]) -> bool:
    is_next = abs(char["x0"] - previous["x1"]) < base["size"] / 4
    is_above = base["size"] / 8 < base["bottom"] - char["bottom"] < base["size"]
    return bool(char["text"].isdecimal() and char["size"] < 0.9 * base["size"] and is_next and is_above)


def _lines_of(page: Any) -> list[_Line]:
    """Returns a page's lines in the order in which they were written, which keeps two columns of text apart."""
    _spell_out_superscripts(page.chars)
    tables = {}
    for table in page.find_tables():
        grid = _cells_of(table)
        if len(grid) > 1 and len(grid[0]) > 1:
            tables[table.bbox] = grid
    lines: list[_Line] = []
    placed = set()
    for word in page.extract_words(use_text_flow=True, return_chars=True, x_tolerance_ratio=0.15):
        left = word["x0"]
        right = word["x1"]
        top = word["top"]
        text = re.sub(r"\(cid:\d+\)", "•", word["text"])
        size = round(min(char["size"] for char in word["chars"]), 1)
        is_bold = all("bold" in str(char["fontname"]).lower() for char in word["chars"])
        middle = (top + word["bottom"]) / 2
        line = lines[-1] if lines else None
        if box := _box_around(left, middle, tables):
            if box not in placed:
                lines.append(_Line([], size, False, top, tables[box]))
                placed.add(box)
        elif not line or line.grid or abs(top - line.top) > size / 2 or left < line.pieces[-1][0]:
            lines.append(_Line([(left, right, text)], size, is_bold, top))
        else:
            start, end, before = line.pieces[-1]
            # A bullet or a clause's number stands apart from its text without being a column.
            if left - end < size or (len(line.pieces) == 1 and _BULLET.fullmatch(before)):
                line.pieces[-1] = (start, right, f"{before} {text}")
            else:
                line.pieces.append((left, right, text))
            line.size = min(line.size, size)
            line.is_bold = line.is_bold and is_bold
    return lines


def _box_around(x: float, y: float, boxes: Iterable[Box]) -> Box | None:
    for box in boxes:
        left, top, right, bottom = box
        if left <= x < right and top <= y <= bottom:
            return box
    return None


def _cells_of(table: Any) -> Grid:
    """Returns a table's texts, repeating that of a merged cell in the parts for which pdfplumber gives None."""
    grid: Grid = []
    for cells, row in zip(table.extract(), table.rows, strict=True):
        grid.append([])
        for place, cell in enumerate(cells):
            left = next((box for box in reversed(row.cells[:place]) if box), None)
            is_from_the_left = left and left[2] > table.columns[place].bbox[0] + 1
            if cell is not None:
                text = " ".join(cell.split())
            elif is_from_the_left:
                text = grid[-1][-1]
            elif len(grid) > 1:
                text = grid[-2][place]
            else:
                text = ""
            grid[-1].append(text)
    return grid


def _runs(lines: list[_Line]) -> list[list[_Line]]:
    """Groups consecutive lines with gaps in them, which may be a table without rules. Any other line stands alone."""
    runs: list[list[_Line]] = []
    for has_gaps, group in groupby(range(len(lines)), lambda index: _is_in_a_table(lines, index)):
        run = [lines[index] for index in group]
        if has_gaps:
            runs.append(run)
        else:
            runs.extend([line] for line in run)
    return runs


def _is_in_a_table(lines: list[_Line], at: int) -> bool:
    """Whether a line is a table's row: it has gaps, or stands between such lines and keeps to one of their columns."""
    line = lines[at]
    if len(line.pieces) != 1 or not 0 < at < len(lines) - 1:
        return len(line.pieces) > 1
    before = lines[at - 1]
    after = lines[at + 1]
    start, end, _ = line.pieces[0]
    columns_touched = sum(left < end and right > start for left, right, _ in before.pieces)
    return (
        len(before.pieces) > 1
        and len(after.pieces) > 1
        and columns_touched < 2
        and line.size == after.size
        and not line.is_bold
    )


def _grid_of(lines: list[_Line]) -> Grid | None:
    """Returns the lines as a table, whose columns are the strips that text covers in some row. None if they are not."""
    strips: list[list[float]] = []
    for left, right, _ in sorted(piece for line in lines for piece in line.pieces):
        if strips and left < strips[-1][1]:
            strips[-1][1] = max(strips[-1][1], right)
        else:
            strips.append([left, right])
    if len(strips) < 2:
        return None
    grid = []
    for line in lines:
        row = []
        for low, high in strips:
            row.append(" ".join(text for left, _, text in line.pieces if low <= left <= high))
        grid.append(row)
    # With two columns and a figure in the first row, it is a list of values and has no header.
    return None if len(strips) == 2 and re.search(r"\d", grid[0][1]) else grid


def _goes_on(table: Grid, part: Grid) -> bool:
    """Whether `part` continues the table: it repeats the header, or starts with figures in place of one."""
    return part[0] == table[0] or any(re.search(r"\d", cell) for cell in part[0][1:])


def _edge_lines(page: list[_Line]) -> list[_Line]:
    """Returns a page's first and last line, unless they are rows of a table."""
    if not page:
        return []
    if len(page) == 1:
        with_neighbours = [(page[0], page[0])]
    else:
        with_neighbours = [(page[0], page[1]), (page[-1], page[-2])]
    edges = []
    for line, neighbour in with_neighbours:
        stands_apart = abs(line.top - neighbour.top) > 3 * line.size
        if len(line.pieces) == 1 or (line.pieces and stands_apart):
            edges.append(line)
    return edges


def _without_numbers(line: _Line) -> str:
    return re.sub(r"\d+", "", line.text)
