"""Finds the column of a plain table that holds what customers pay. Where two may, it asks."""

from catalog.importing.advice import advised
from catalog.importing.amounts import Amounts
from catalog.importing.headings import has_word, is_known_public
from catalog.importing.offers import is_price
from catalog.importing.price_headings import rank_of, read_price_heading, speaks_of_tax
from catalog.importing.schema import ROLES, BadValue
from catalog.importing.tables import Table


def find_price(amounts: Amounts, free: list[str], known: dict[str, str]) -> str:
    """Of the `free` columns, or "". `known` are the other roles that the headings suggest, with their columns."""
    table = amounts.table
    ranks = {name: rank_of(table.heading(name)) for name in free}
    # "Amount" may be a weight.
    ranks |= {name: "" for name in free if ranks[name] == "vague" and not any(map(is_price, table.sample(name)))}
    best = next(
        (name for rank in ("paid", "sure", "usual", "weak", "vague") for name in _plainest_first(ranks, rank, table)),
        "",
    )
    if not best:
        return ""
    rivals = [name for name in free if name != best and _is_a_rival(name, best, ranks, known, amounts)]
    if rivals and all(_differ_by_tax(table.heading(best), table.heading(name)) for name in rivals):
        # The same price with and without tax. The higher is what leaves the customer's account.
        best, rivals = next((name for name in rivals if amounts.are_lower(best, name)), best), []
        free = [name for name in free if not _differ_by_tax(table.heading(best), table.heading(name))]
    if not rivals and ranks[best] != "paid":
        rivals = _marked_up(amounts, best, free, known)
    if rivals:
        raise _which(f"which column is the price that customers pay: {_listed(table, [best, *rivals], 'or')}?")
    if title := _trade_title(table, best):
        raise _which(f"“{table.heading(best)}” stands under “{title[:80]}”.")
    if ranks[best] == "vague" and _may_be_a_cost(table, best, free, known):
        raise _which(f"“{table.heading(best)}” may be what the shop pays.")
    return best


def _may_be_a_cost(table: Table, column: str, free: list[str], known: dict[str, str]) -> bool:
    """A rate or an amount is a price only in a list for customers: one with no stock and no unknown column."""
    terms = read_price_heading(table.heading(column))
    if terms.base == "cost" or "stock" in known:
        return True
    others = [name for name in free if name != column and name not in known.values()]
    unknown = [name for name in others if not is_known_public(table.heading(name))]
    return len(unknown) > (0 if "name" in known else 1)  # One may hold the names.


def _differ_by_tax(first: str, second: str) -> bool:
    one, other = read_price_heading(first), read_price_heading(second)
    return (
        one.base == other.base
        and one.note != other.note
        and all(map(speaks_of_tax, filter(None, [one.note, other.note])))
    )


def _plainest_first(ranks: dict[str, str], rank: str, table: Table) -> list[str]:
    found = [name for name in ranks if ranks[name] == rank]
    return sorted(found, key=lambda name: (name != "price", bool(read_price_heading(table.heading(name)).note)))


def _is_a_rival(name: str, best: str, ranks: dict[str, str], known: dict[str, str], amounts: Amounts) -> bool:
    heading, rank, is_higher = amounts.table.heading(name), ranks[name], amounts.are_lower(best, name)
    if name == known.get("sale_price"):
        return is_higher  # Then "sale" means selling, and the other may be what the shop paid.
    if ranks[best] == "paid":
        return rank == "paid" or (rank == "sure" and name != known.get("former_price"))
    is_a_cost = read_price_heading(heading).base == "cost"
    if rank == "possible" or (rank and has_word(heading, "tax") and not is_a_cost):
        return True
    if best == "price" or (has_word(heading, "trade") and not rank):
        return False
    is_weak = ranks[best] in ("weak", "vague")
    if is_weak and rank:
        # "MRP" beside "List price" is one thing twice, but "Cost" beside either may be what the shop paid.
        return "vague" in (rank, ranks[best])
    if rank:
        is_same = read_price_heading(heading).base == read_price_heading(amounts.table.heading(best)).base
        return is_same or (ranks[best] != "sure" and name != known.get("former_price") and not is_a_cost)
    is_a_price = has_word(heading, "price") or (is_higher and amounts.are_money(name) and not is_known_public(heading))
    return (is_weak or "per" in best.split("_")) and is_a_price and name not in known.values()


def _marked_up(amounts: Amounts, price: str, free: list[str], known: dict[str, str]) -> list[str]:
    """The columns that are the price plus an unknown column. If that is a profit, the price is what the shop paid."""
    heading = amounts.table.heading
    return [
        total
        for total, added in amounts.sums_with(price)
        if total in free and not (is_known_public(heading(added)) or added in known.values())
    ]


def _trade_title(table: Table, column: str) -> str:
    """A heading over a group of columns stands above the first of them."""
    above = table.titles[-1][: table.places[column] + 1] if table.titles else []
    group = next(filter(None, reversed(above)), "")
    titles = [cell for row in table.titles[:-1] for cell in row if has_word(cell, "price")]
    return next((text for text in (group, *titles) if has_word(text, "trade")), "")


def find_grid(amounts: Amounts, free: list[str]) -> list[str]:
    """The columns of a table with no price that are each the price of one option, such as Small and Large.

    Two unknown columns of money are as likely a cost and a price, so the headings must show that they are options.
    """
    table = amounts.table
    found = [name for name in free if table.header[table.places[name]] and amounts.are_prices(name)]
    if len(found := [name for name in found if not has_word(table.heading(name), "trade")]) < 2:
        return []
    options = [name for name in found if has_word(table.heading(name), "option")]
    titles = [cell for row in table.titles for cell in row]
    are_money = all(map(amounts.are_money, options)) or any(has_word(cell, "price") or rank_of(cell) for cell in titles)
    if len(options) > 1 and are_money and not any(amounts.are_money(name) for name in found if name not in options):
        return options
    named = _listed(table, found[:8], "and")
    question = f"no column is headed Price. Is one of {named} the price, or is this a grid of prices?"
    raise BadValue(advised(question, "grid"))


def _listed(table: Table, names: list[str], word: str) -> str:
    headings = [f"“{table.heading(name)}”" for name in names]
    return f"{', '.join(headings[:-1])} {word} {headings[-1]}"


def _which(doubt: str) -> BadValue:
    """The advice names no column, or it would be followed blindly."""
    question = doubt if doubt.endswith("?") else f"{doubt} Which column is the price that customers pay?"
    return BadValue(advised(question, "column", role="price", label=ROLES["price"]))
