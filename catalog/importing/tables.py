"""A table as people save it: any usual delimiter, with title rows above the header and empty rows anywhere."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from catalog.importing.encoding import ordinary
from catalog.importing.headings import column_name
from catalog.importing.schema import BadValue, Emphasised, Exact, Merged, Reading
from catalog.models.entries import MAX_BODY_LENGTH

MAX_ROWS = 500_000
MAX_COLUMNS = 500
ROWS_ABOVE_HEADER = 20
SAMPLE_ROWS = 50

csv.field_size_limit(5 * MAX_BODY_LENGTH)
IsHeader = Callable[[Sequence[str]], bool]


@dataclass(slots=True)
class Row:
    number: int
    cells: list[str]
    places: dict[str, int]
    section: str = ""  # The heading that it stands under.

    def __getitem__(self, column: str) -> str:
        return self.at(self.places.get(column, len(self.cells)))

    def at(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def given(self, fields: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """Takes fields grouped by column, and returns those whose column the table has.

        An update leaves the others alone.
        """
        present: dict[str, Any] = {}
        for column, column_fields in fields.items():
            if column in self.places:
                present |= column_fields
        return present


@dataclass
class Table:
    name: str
    header: list[str]
    places: dict[str, int]  # Of each column in a row. A column goes by its name or, after `by_role`, by its role.
    rows: list[Row]
    row_word: str = "row"
    delimiter: str = ""
    titles: list[list[str]] = field(default_factory=list)  # The rows above the header.
    notes: list[str] = field(default_factory=list)  # Lines of text among and below the rows.
    hidden: frozenset[int] = frozenset()  # The places of the columns that a spreadsheet hides.

    def __contains__(self, column: str) -> bool:
        return column in self.places

    def heading(self, column: str) -> str:
        """Returns a column's heading as it was written, or "" if there is no such column."""
        if column not in self:
            return ""
        return self.header[self.places[column]] or column

    def title_above(self, place: int) -> str:
        """Returns the title of the group of columns that a place is in, or "". It stands above the first of them."""
        if not self.titles:
            return ""
        for title in reversed(self.titles[-1][: place + 1]):
            if title:
                return title
        return ""

    def column(self, *columns: str) -> list[str]:
        return [row[column] for column in columns if column in self for row in self.rows]

    def sample(self, column: str) -> list[str]:
        """The first cells that are not empty."""
        return list(islice(filter(None, (row[column] for row in self.rows)), SAMPLE_ROWS))

    def example(self, column: str) -> str:
        return next(filter(None, (row[column] for row in self.rows)), "")[:80]

    def by_role(self, columns: dict[str, str]) -> "Table":
        """The same table, with its cells found by role. `columns` gives each role its column."""
        places = {role: self.places[name] for role, name in columns.items()}
        return replace(self, places=places, rows=[Row(row.number, row.cells, places, row.section) for row in self.rows])

    def under(self, header: list[str], rows: list[Row]) -> "Table":
        """Returns a table of these rows under this header. An empty column that has no heading is left out."""
        width = max(len(header), *(len(row.cells) for row in rows), 0)
        if width > MAX_COLUMNS:
            raise BadValue(f"it has {width} columns, and the limit is {MAX_COLUMNS}.")
        header = header + [""] * (width - len(header))
        places = {}
        seen: Counter[str] = Counter()
        for place, heading in enumerate(header):
            if heading or any(row.at(place) for row in rows):
                name = column_name(heading) or f"column_{place + 1}"
                seen[name] += 1
                if seen[name] > 1:
                    name = f"{name}_repeated_{seen[name]}"
                places[name] = place
        for row in rows:
            row.places = places
        return replace(self, header=header, places=places, rows=rows)

    def refuse_repeated(self, columns: Iterable[str]) -> None:
        if repeated := [name for name in columns if f"{name}_repeated_2" in self]:
            raise BadValue(f"the column “{self.heading(repeated[0])}” appears twice. Rename or remove one.")

    def where(self, row: Row) -> str:
        return f"{self.name}, {self.row_word} {row.number}"

    @contextmanager
    def reading(self, row: Row, reading: Reading) -> Iterator[None]:
        """Notes a bad value with its place and goes on, so that one run names every bad row."""
        try:
            yield
        except BadValue as error:
            reading.add_problem(self.where(row), error)


def refuse_past_row_limit(count: int) -> None:
    if count > MAX_ROWS:
        raise BadValue(f"it has more than {MAX_ROWS:,} rows, which is the limit.")


def read_delimited(name: str, text: str, is_header: IsHeader) -> Table | None:
    """Reads a CSV text with any usual delimiter. Returns None if none gives a header that `is_header` knows."""
    declared = re.match(r'"?sep=(.)"?\n', text, re.I)
    start = text[:200_000]
    if declared:
        delimiters = [declared[1]]
    else:
        first_line = start.partition("\n")[0]
        delimiters = sorted(",;\t|", key=lambda mark: -first_line.count(mark))
    for delimiter in delimiters:
        try:
            rows = list(islice(_rows(start, delimiter, strict=False), ROWS_ABOVE_HEADER))
        except BadValue:
            continue
        if any(is_header([column_name(cell) for cell in cells]) for cells in rows):
            if text.count("\n") > MAX_ROWS:
                filled_rows = sum(1 for cells in islice(_rows(text, delimiter), 2 * MAX_ROWS) if any(cells))
                refuse_past_row_limit(filled_rows - 1)
            return build_table(name, _rows(text, delimiter), is_header, delimiter)
    return None


def build_table(name: str, rows: Iterable[Sequence[str]], is_header: IsHeader, delimiter: str = "") -> Table | None:
    """Returns the table under the first row that `is_header` accepts, or None if none near the top is."""
    numbered = ((number, [_tidy(cell) for cell in cells]) for number, cells in enumerate(rows, 1))
    titles = []
    for _, header in islice(numbered, ROWS_ABOVE_HEADER):
        if is_header([column_name(cell) for cell in header]):
            break
        titles.append(header)
    else:
        return None
    body = []
    headings = _trimmed(header)
    for number, cells in numbered:
        if delimiter and any(cells[len(header) :]):
            raise BadValue(
                f"row {number} has {len(cells)} cells under {len(header)} headings. "
                "A value that holds the delimiter, such as 12,000, needs quotes round it, and every column a heading."
            )
        filled = _trimmed(cells)
        if filled and filled != headings:
            body.append(Row(number, cells[: max(len(filled), len(headings))], {}))
            refuse_past_row_limit(len(body))
    return Table(name, [], {}, [], delimiter=delimiter, titles=titles).under(headings, body)


def table_of_records(name: str, records: list[dict[str, str]], row_word: str) -> Table:
    """Returns a table with a column for each field of the records, for formats such as JSON that name their fields."""
    refuse_past_row_limit(len(records))
    headings = list(dict.fromkeys(chain.from_iterable(records)))
    rows = chain([headings], ([record.get(heading, "") for heading in headings] for record in records))
    table = build_table(name, rows, any) or Table(name, [], {}, [])
    for row in table.rows:
        row.number -= 1
    table.row_word = row_word
    return table


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _tidy(cell: str) -> str:
    if isinstance(cell, Exact):
        return cell
    text = ordinary(cell).strip()
    return type(cell)(text) if isinstance(cell, Emphasised | Merged) else text


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    number = 0
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=delimiter != "\t")
    try:
        for number, cells in enumerate(reader, 1):  # noqa: B007
            yield cells
    except csv.Error as error:
        raise BadValue(f"row {number + 1} is broken ({error}). Look for a quote that is never closed.") from None
