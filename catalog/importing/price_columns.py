"""Finds the column of a plain table that holds what customers pay. Where two may, it asks."""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import permutations

from catalog.importing.advice import advised
from catalog.importing.headings import has_word, looks_private
from catalog.importing.offers import is_price
from catalog.importing.price_headings import rank_of, terms_in
from catalog.importing.prices import PriceReader, is_amount, says_no_price
from catalog.importing.schema import OPTION_PRICE, ROLES, BadValue, Options
from catalog.importing.tables import SAMPLE_ROWS, Table

MAX_COMPARED = 30  # columns


class Amounts:
    """The numbers in a table's first rows, by which its columns are compared."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self._cells = {name: [row[name] for row in table.rows[:SAMPLE_ROWS]] for name in table.places}
        self._numbers: dict[str, list[Decimal | None]] = {}
        self._derived: dict[str, list[tuple[str, str]]] = {}
        for name, cells in self._cells.items():
            reader = PriceReader(bare := [cell.removesuffix("%") for cell in cells], options)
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
        cells = [*filter(None, self._cells[name] + self._cells[price])]
        return all(re.search(r"\d[.,]\d\d(?![\d%])", cell) and is_amount(cell) for cell in cells)

    def are_lower(self, name: str, other: str) -> bool:
        """In most rows that have both."""
        pairs = self._together(name, other)
        return 2 * sum(low < high for low, high in pairs) > len(pairs)

    def derived_from(self, price: str) -> list[tuple[str, str]]:
        """Each column that is the price plus or less another column, with that other."""
        if price not in self._derived:
            self._derived[price] = list(self._derive(price))
        return self._derived[price]

    def _derive(self, price: str) -> Iterable[tuple[str, str]]:
        others = [name for name in self._numbers if name != price][:MAX_COMPARED]
        for result, change in permutations(others, 2):
            rows = [row for row in self._together(price, change, result) if row[1]]
            # One row of small whole numbers can add up by chance.
            is_telling = len({row[0] for row in rows}) > 1 or (rows and self.are_money(result))
            for sign, is_share in ((1, False), (-1, False), (1, True), (-1, True)) if is_telling else ():
                gaps = (base + sign * (by * base / 100 if is_share else by) - found for base, by, found in rows)
                if all(abs(gap) <= Decimal("0.01") for gap in gaps):
                    yield result, change

    def _together(self, *names: str) -> list[tuple[Decimal, ...]]:
        columns = [self._numbers.get(name, []) for name in names]
        rows = (tuple(each for each in row if each is not None) for row in zip(*columns, strict=False))
        return [row for row in rows if len(row) == len(names)]


def find_price(amounts: Amounts, free: list[str], known: dict[str, str]) -> str:
    """Of the `free` columns, or "". `known` are the other roles that the headings suggest, with their columns."""
    table = amounts.table
    ranks = {name: rank_of(table.heading(name)) for name in free}
    # "Amount" may be a weight.
    ranks |= {name: "" for name in free if ranks[name] == "weak" and not any(map(is_price, table.sample(name)))}
    best = next(
        (name for rank in ("paid", "sure", "usual", "weak") for name in _plainest_first(ranks, rank, table)), ""
    )
    if best and (rivals := [name for name in free if name != best and _is_a_rival(name, best, ranks, known, amounts)]):
        raise _which_of(table, best, rivals)
    if best and ranks[best] != "paid" and (rivals := _computed_rivals(amounts, best, free, known)):
        raise _which_of(table, best, rivals)
    if best:
        _refuse_trade_prices(table, best)
    return best


def _plainest_first(ranks: dict[str, str], rank: str, table: Table) -> list[str]:
    found = [name for name in ranks if ranks[name] == rank]
    return sorted(found, key=lambda name: (name != "price", bool(terms_in(table.heading(name)).note)))


def _is_a_rival(name: str, best: str, ranks: dict[str, str], known: dict[str, str], amounts: Amounts) -> bool:
    heading, rank, is_higher = amounts.table.heading(name), ranks[name], amounts.are_lower(best, name)
    if name == known.get("sale_price"):
        return is_higher  # Then "sale" means selling, and the other may be what the shop paid.
    if ranks[best] == "paid":
        return rank == "paid" or (rank == "sure" and name != known.get("former_price"))
    if rank == "possible" or (rank and has_word(heading, "tax") and not looks_private(heading)):
        return True
    if best == "price" or (looks_private(heading) and not rank):
        return False
    if ranks[best] == "weak" and rank:
        # "MRP" beside "List price" is one thing twice, but "Cost" beside either may be what the shop paid.
        return not {name, best} <= {"mrp", "list_price", "rrp", "msrp"}
    if rank:
        is_same = terms_in(heading).base == terms_in(amounts.table.heading(best)).base
        return is_same or (ranks[best] != "sure" and name not in (known.get("former_price"), "cost"))
    is_unsure = ranks[best] == "weak" or "per" in best.split("_")
    is_a_price = has_word(heading, "price") or (is_higher and amounts.are_money(name))
    return is_unsure and is_a_price and name not in known.values()


def _computed_rivals(amounts: Amounts, price: str, free: list[str], known: dict[str, str]) -> list[str]:
    """The price less a discount, or plus a profit, may be the real one, whatever its heading."""
    rivals, heading = [], amounts.table.heading
    for result, change in amounts.derived_from(price):
        is_marked_up = looks_private(heading(change)) and amounts.are_lower(price, result)
        is_explained = result in known.values() or has_word(heading(result), "public")
        # What is left after a deposit or a cost is no price. What is left after a discount may be.
        is_named = has_word(heading(change), "public") or looks_private(heading(change))
        is_a_part = is_named and not has_word(heading(change), "offer")
        if result in free and not looks_private(heading(result)) and (is_marked_up or not (is_explained or is_a_part)):
            rivals.append(result)
    return list(dict.fromkeys(rivals))


def _which_of(table: Table, best: str, rivals: list[str]) -> BadValue:
    named = [f"“{table.heading(name)}”" for name in (best, *rivals)]
    question = f"which column is the price that customers pay: {', '.join(named[:-1])} or {named[-1]}?"
    return BadValue(advised(question, "column", column=rivals[0], role="price", label=ROLES["price"]))


def _refuse_trade_prices(table: Table, column: str) -> None:
    """A heading over a group of columns stands above the first of them."""
    above = table.titles[-1][: table.places[column] + 1] if table.titles else []
    group = next(filter(None, reversed(above)), "")
    titles = [cell for row in table.titles[:-1] for cell in row if has_word(cell, "price")]
    if doubt := next((text for text in (group, *titles) if has_word(text, "private")), ""):
        question = (
            f"“{table.heading(column)}” stands under “{doubt[:80]}”. Which column is the price that customers pay?"
        )
        raise BadValue(advised(question, "column", column=column, role="price", label=ROLES["price"]))


def find_grid(amounts: Amounts, free: list[str]) -> list[str]:
    """The columns of a table with no price that are each the price of one option, such as Small and Large."""
    table = amounts.table
    found = [name for name in free if table.header[table.places[name]] and amounts.are_prices(name)]
    found = [name for name in found if not looks_private(table.heading(name))]
    money = [name for name in found if amounts.are_money(name)]
    if len(money) > 1 and not any(rank_of(table.heading(name)) for name in money):
        return money
    if len(found) > 1 and any(has_word(cell, "price") for row in table.titles for cell in row):
        return found
    if len(found) > 1:
        named = ", ".join(f"“{table.heading(name)}”" for name in found[:8])
        question = f"no column is headed Price. Is one of {named} the price, or is this a grid in which each is one?"
        raise BadValue(advised(question, "column", column=found[0], role=OPTION_PRICE, label=ROLES[OPTION_PRICE]))
    return []
