"""A table as people save it: any usual delimiter, with title rows above the header and empty rows anywhere."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from catalog.importing.encoding import ordinary
from catalog.importing.schema import BadValue, Exact, Reading
from catalog.models.entries import MAX_BODY_LENGTH

MAX_ROWS = 500_000
MAX_COLUMNS = 500
ROWS_ABOVE_HEADER = 20

csv.field_size_limit(5 * MAX_BODY_LENGTH)
IsHeader = Callable[[Sequence[str]], bool]


def column_name(heading: str) -> str:
    """One name for "Starts on", "starts_on", "startsOn" and "STARTS-ON"."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", heading).casefold()).strip("_")


@dataclass(slots=True)
class Row:
    number: int
    cells: list[str]
    places: dict[str, int]

    def __getitem__(self, column: str) -> str:
        place = self.places.get(column, len(self.cells))
        return self.cells[place] if place < len(self.cells) else ""


@dataclass
class Table:
    name: str
    headings: dict[str, str]  # Column name to the heading as it was written.
    rows: list[Row]
    row_word: str = "row"
    is_delimited: bool = False
    titles: list[list[str]] = field(default_factory=list)  # The rows above the header.

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def first_of(self, *columns: str) -> str:
        return next((column for column in columns if column in self), "")

    def column(self, *columns: str) -> list[str]:
        return [row[column] for column in columns if column in self for row in self.rows]

    def where(self, row: Row) -> str:
        return f"{self.name}, {self.row_word} {row.number}"

    @contextmanager
    def reading(self, row: Row, reading: Reading) -> Iterator[None]:
        """Notes a bad value with its place and goes on, so that one run names every bad row."""
        try:
            yield
        except BadValue as error:
            reading.problems.append(f"{self.where(row)}: {error}")


def refuse_past_row_limit(count: int) -> None:
    if count > MAX_ROWS:
        raise BadValue(f"it has more than {MAX_ROWS:,} rows, which is the limit.")


def read_delimited(name: str, text: str, is_header: IsHeader) -> Table | None:
    """None if no delimiter gives a header that `is_header` knows."""
    declared = re.match(r'"?sep=(.)"?\n', text, re.I)
    start = text[:200_000]
    for delimiter in (
        [declared[1]] if declared else sorted(",;\t|", key=lambda mark: -start.partition("\n")[0].count(mark))
    ):
        try:
            rows = list(islice(_rows(start, delimiter, strict=False), ROWS_ABOVE_HEADER))
        except BadValue:
            continue
        if any(is_header([column_name(cell) for cell in cells]) for cells in rows):
            if text.count("\n") > MAX_ROWS:
                refuse_past_row_limit(sum(map(any, islice(_rows(text, delimiter), 2 * MAX_ROWS))) - 1)
            table = build_table(name, _rows(text, delimiter), is_header)
            return table and replace(table, is_delimited=True)
    return None


def build_table(name: str, rows: Iterable[Sequence[str]], is_header: IsHeader) -> Table | None:
    numbered = ((number, [_tidy(cell) for cell in cells]) for number, cells in enumerate(rows, 1))
    titles = []
    for _, header in islice(numbered, ROWS_ABOVE_HEADER):
        if is_header([column_name(cell) for cell in header]):
            break
        titles.append(header)
    else:
        return None
    while not header[-1]:
        header.pop()
    names = [column_name(heading) for heading in header]
    if len(names) > MAX_COLUMNS:
        raise BadValue(f"it has {len(names)} columns, and the limit is {MAX_COLUMNS}.")
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BadValue(f"the column “{repeated[0]}” appears twice. Rename or remove one.")
    places = {name: place for place, name in enumerate(names) if name}
    table = Table(name, {name: header[place] for name, place in places.items()}, [], titles=titles)
    for number, cells in numbered:
        if any(cells[len(header) :]):
            raise BadValue(
                f"row {number} has {len(cells)} cells under {len(header)} headings. "
                "A value that holds the delimiter, such as 12,000, needs quotes round it, and every column a heading."
            )
        if any(cells) and cells[: len(header)] != header:
            table.rows.append(Row(number, cells, places))
            refuse_past_row_limit(len(table.rows))
    return table


def table_of_records(name: str, records: list[dict[str, str]], row_word: str) -> Table:
    """For formats whose entries name their own fields."""
    refuse_past_row_limit(len(records))
    headings = list(dict.fromkeys(chain.from_iterable(records)))
    rows = chain([headings], ([record.get(heading, "") for heading in headings] for record in records))
    table = build_table(name, rows, any) or Table(name, {}, [])
    for row in table.rows:
        row.number -= 1
    table.row_word = row_word
    return table


def _tidy(cell: str) -> str:
    return cell if isinstance(cell, Exact) else ordinary(cell).strip()


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    number = 0
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=delimiter != "\t")
    try:
        for number, cells in enumerate(reader, 1):  # noqa: B007
            yield cells
    except csv.Error as error:
        raise BadValue(f"row {number + 1} is broken ({error}). Look for a quote that is never closed.") from None
