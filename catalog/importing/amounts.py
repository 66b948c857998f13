"""The numbers in a table's first rows, by which its columns are compared whatever their headings say."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations

from catalog.importing.headings import has_word
from catalog.importing.offers import amount_and_note, is_price
from catalog.importing.price_headings import read_price_heading
from catalog.importing.prices import PriceReader, is_amount, says_no_price
from catalog.importing.schema import Options
from catalog.importing.tables import SAMPLE_ROWS, Table

MAX_COMPARED = 30  # columns
_ROUNDING = Decimal("0.01")


class Amounts:
    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        rows = table.rows[:SAMPLE_ROWS]
        self._cells = {name: [amount_and_note(row[name])[0] for row in rows] for name in table.places}
        self._numbers: dict[str, list[Decimal | None]] = {}
        for name, cells in self._cells.items():
            bare = [cell.removesuffix("%") for cell in cells]
            reader = PriceReader(bare, options)
            numbers = [reader.amount_or_none(cell) for cell in bare]
            number_count = sum(number is not None for number in numbers)
            filled_count = sum(1 for cell in cells if cell)
            if 2 * number_count > filled_count:
                self._numbers[name] = numbers

    def are_prices(self, name: str) -> bool:
        cells = [cell for cell in self.table.sample(name) if not says_no_price(cell)]
        return bool(cells) and all(map(is_price, cells))

    def are_money(self, name: str) -> bool:
        """Whether a column holds money, going by its currency signs or its heading."""
        heading = self.table.heading(name)
        is_named = has_word(heading, "money") or bool(read_price_heading(heading).currency)
        has_signs = any(is_amount(cell, with_sign=True) for cell in self._cells[name])
        return has_signs or (is_named and name in self._numbers)

    def are_not_all_zero(self, name: str) -> bool:
        return any(self._numbers.get(name, ()))

    def are_lower(self, name: str, other: str) -> bool:
        """Whether a column is lower than the other in most of the rows that have both."""
        pairs = self._complete_rows(name, other)
        return 2 * sum(low < high for low, high in pairs) > len(pairs)

    def sums_with(self, price: str) -> Iterator[tuple[str, str]]:
        """Yields (total, added) wherever the column `total` is the price plus `added`, as an amount or a percentage."""
        others = [name for name in self._numbers if name != price][:MAX_COMPARED]
        for total, added in permutations(others, 2):
            rows = [row for row in self._complete_rows(price, added, total) if row[1]]
            if not rows:
                continue
            # One row of small whole numbers can add up by chance.
            has_several_prices = len({row[0] for row in rows}) > 1
            if (has_several_prices or self.are_money(total) or self._are_shares(added)) and _add_up(rows):
                yield total, added

    def _are_shares(self, name: str) -> bool:
        return any(cell.endswith("%") for cell in self._cells[name])

    def _complete_rows(self, *names: str) -> list[tuple[Decimal, ...]]:
        """Returns these columns' numbers, for each row that has a number in all of them."""
        columns = [self._numbers.get(name, []) for name in names]
        rows = []
        for row in zip(*columns, strict=False):
            numbers = tuple(number for number in row if number is not None)
            if len(numbers) == len(names):
                rows.append(numbers)
        return rows


def _add_up(rows: list[tuple[Decimal, ...]]) -> bool:
    """Whether in every row of (price, added, total) the total is the price plus an amount, a share or a margin."""
    is_an_amount = all(abs(price + added - total) <= _ROUNDING for price, added, total in rows)
    is_a_share = all(abs(price + added * price / 100 - total) <= _ROUNDING for price, added, total in rows)
    # A margin is a share of the total, and is often rounded to a whole percent.
    is_a_margin = all(total and abs(100 * (total - price) / total - added) < 1 for price, added, total in rows)
    return is_an_amount or is_a_share or is_a_margin
