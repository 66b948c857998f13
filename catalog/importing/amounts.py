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
            if 2 * sum(number is not None for number in numbers) > sum(map(bool, cells)):
                self._numbers[name] = numbers

    def are_prices(self, name: str) -> bool:
        cells = [cell for cell in self.table.sample(name) if not says_no_price(cell)]
        return bool(cells) and all(map(is_price, cells))

    def are_money(self, name: str) -> bool:
        """By their signs or their heading."""
        heading = self.table.heading(name)
        is_named = has_word(heading, "money") or bool(read_price_heading(heading).currency)
        has_signs = any(is_amount(cell, with_sign=True) for cell in self._cells[name])
        return has_signs or (is_named and name in self._numbers)

    def are_not_all_zero(self, name: str) -> bool:
        return any(self._numbers.get(name, ()))

    def are_lower(self, name: str, other: str) -> bool:
        """In most rows that have both."""
        pairs = self._together(name, other)
        return 2 * sum(low < high for low, high in pairs) > len(pairs)

    def sums_with(self, price: str) -> Iterator[tuple[str, str]]:
        """Each column that is the price plus another column, as an amount or a percentage, with that other."""
        others = [name for name in self._numbers if name != price][:MAX_COMPARED]
        for total, added in permutations(others, 2):
            rows = [row for row in self._together(price, added, total) if row[1]]
            # One row of small whole numbers can add up by chance.
            if len({row[0] for row in rows}) > 1 or (rows and (self.are_money(total) or self._are_shares(added))):
                is_an_amount = all(abs(base + by - found) <= _ROUNDING for base, by, found in rows)
                is_a_share = all(abs(base + by * base / 100 - found) <= _ROUNDING for base, by, found in rows)
                # A margin is a share of the total, and is often rounded to a whole percent.
                is_a_margin = all(found and abs(100 * (found - base) / found - by) < 1 for base, by, found in rows)
                if is_an_amount or is_a_share or is_a_margin:
                    yield total, added

    def _are_shares(self, name: str) -> bool:
        return any(cell.endswith("%") for cell in self._cells[name])

    def _together(self, *names: str) -> list[tuple[Decimal, ...]]:
        columns = [self._numbers.get(name, []) for name in names]
        rows = (tuple(each for each in row if each is not None) for row in zip(*columns, strict=False))
        return [row for row in rows if len(row) == len(names)]
