"""The numbers in a table's first rows, by which its columns are compared whatever their headings say."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations

from catalog.importing.headings import FORMATS, has_word
from catalog.importing.offers import amount_and_note, is_price
from catalog.importing.price_headings import terms_in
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
        self._sums: dict[str, list[tuple[str, str]]] = {}
        stock = FORMATS["items"].columns_for(table.places).get("stock")
        for name, cells in self._cells.items():
            # A quantity may have its unit, as in "40 bags".
            bare = [cell.partition(" ")[0] if name == stock else cell.removesuffix("%") for cell in cells]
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
        is_named = has_word(heading, "money") or bool(terms_in(heading).currency)
        has_signs = any(is_amount(cell, with_sign=True) for cell in self._cells[name])
        return has_signs or (is_named and name in self._numbers)

    def are_written_like(self, name: str, price: str) -> bool:
        """Both with cents, as in 4.10 beside 12.00."""
        cells = [*filter(None, self._cells[name] + self._cells.get(price, ["no price"]))]
        return all(re.search(r"\d[.,]\d\d(?![\d%])", cell) and is_amount(cell) for cell in cells)

    def are_fractions(self, name: str) -> bool:
        """Numbers with a decimal part or a percent sign, which count nothing."""
        return any(
            number and (number % 1 or cell.endswith("%"))
            for number, cell in zip(self._numbers.get(name, ()), self._cells[name], strict=False)
        )

    def are_not_all_zero(self, name: str) -> bool:
        return any(self._numbers.get(name, ()))

    def are_lower(self, name: str, other: str) -> bool:
        """In most rows that have both."""
        pairs = self._together(name, other)
        return 2 * sum(low < high for low, high in pairs) > len(pairs)

    def sums_with(self, price: str) -> list[tuple[str, str]]:
        """Each column that is the price plus or less another column, as an amount or a percentage, with that other."""
        if price not in self._sums:
            self._sums[price] = [
                (result, change)
                for result, change, rows in self._triples(price)
                for sign in (1, -1)
                if all(abs(base + sign * by - found) <= _ROUNDING for base, by, found in rows)
                or all(abs(base + sign * by * base / 100 - found) <= _ROUNDING for base, by, found in rows)
            ]
        return self._sums[price]

    def stock_values(self, price: str) -> list[str]:
        """The columns that are the price times another column."""
        return [
            result
            for result, _, rows in self._triples(price)
            if all(abs(base * count - found) <= _ROUNDING for base, count, found in rows)
            and any(row[1] != 1 for row in rows)
        ]

    def _triples(self, price: str) -> Iterator[tuple[str, str, list[tuple[Decimal, ...]]]]:
        others = [name for name in self._numbers if name != price][:MAX_COMPARED]
        for result, change in permutations(others, 2):
            rows = [row for row in self._together(price, change, result) if row[1]]
            # One row of small whole numbers can add up by chance.
            if len({row[0] for row in rows}) > 1 or (rows and self.are_money(result)):
                yield result, change, rows

    def _together(self, *names: str) -> list[tuple[Decimal, ...]]:
        columns = [self._numbers.get(name, []) for name in names]
        rows = (tuple(each for each in row if each is not None) for row in zip(*columns, strict=False))
        return [row for row in rows if len(row) == len(names)]
