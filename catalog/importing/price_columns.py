"""Finds the column of a plain table that holds what customers pay. Where two may, it asks."""

from catalog.importing.advice import advised
from catalog.importing.amounts import Amounts
from catalog.importing.headings import has_word, is_known_public
from catalog.importing.offers import is_price
from catalog.importing.price_headings import rank_of, read_price_heading, speaks_of_tax
from catalog.importing.schema import ROLES, BadValue
from catalog.importing.tables import Table


def find_price(amounts: Amounts, free: list[str], roles: dict[str, str]) -> str:
    """Returns which of the `free` columns is the price, or "". Raises BadValue if the owner has to say.

    `roles` are the other roles that the headings suggest, with their columns.
    """
    table = amounts.table
    ranks = {name: rank_of(table.heading(name)) for name in free}
    # "Amount" may be a weight.
    for name in free:
        if ranks[name] == "vague" and not any(map(is_price, table.sample(name))):
            ranks[name] = ""
    best = _best_ranked(ranks, table)
    if not best:
        return ""
    rivals = [name for name in free if name != best and _is_a_rival(name, best, ranks, roles, amounts)]
    if rivals and all(_differ_by_tax(table.heading(best), table.heading(name)) for name in rivals):
        # The same price with and without tax. The higher is what leaves the customer's account.
        higher = [name for name in rivals if amounts.are_lower(best, name)]
        if higher:
            best = higher[0]
        rivals = []
        free = [name for name in free if not _differ_by_tax(table.heading(best), table.heading(name))]
    if not rivals and ranks[best] != "paid":
        rivals = _marked_up(amounts, best, free, roles)
    if rivals:
        raise _which(f"which column is the price that customers pay: {_listed(table, [best, *rivals], 'or')}?")
    if title := _trade_title(table, best):
        raise _which(f"“{table.heading(best)}” stands under “{title[:80]}”.")
    if ranks[best] == "vague" and _may_be_a_cost(table, best, free, roles):
        raise _which(f"“{table.heading(best)}” may be what the shop pays.")
    return best


def _may_be_a_cost(table: Table, column: str, free: list[str], roles: dict[str, str]) -> bool:
    """Whether a vague heading, such as Rate or Amount, may stand for what the shop pays.

    It is a price only in a list for customers: one with no stock and no unknown column.
    """
    price_heading = read_price_heading(table.heading(column))
    if price_heading.base == "cost" or "stock" in roles:
        return True
    others = [name for name in free if name != column and name not in roles.values()]
    unknown = [name for name in others if not is_known_public(table.heading(name))]
    allowed = 0 if "name" in roles else 1  # One may hold the names.
    return len(unknown) > allowed


def _differ_by_tax(first: str, second: str) -> bool:
    one = read_price_heading(first)
    other = read_price_heading(second)
    return (
        one.base == other.base
        and one.note != other.note
        and all(map(speaks_of_tax, filter(None, [one.note, other.note])))
    )


def _best_ranked(ranks: dict[str, str], table: Table) -> str:
    """Returns the column of the best rank, or "". Among equals, "price" wins, and then a heading with no note."""
    for rank in ("paid", "sure", "usual", "weak", "vague"):
        names = [name for name in ranks if ranks[name] == rank]
        if names:
            return min(names, key=lambda name: (name != "price", bool(read_price_heading(table.heading(name)).note)))
    return ""


def _is_a_rival(name: str, best: str, ranks: dict[str, str], roles: dict[str, str], amounts: Amounts) -> bool:
    """Whether a column may be what customers pay, in place of the best one."""
    heading = amounts.table.heading(name)
    rank = ranks[name]
    is_higher = amounts.are_lower(best, name)
    if name == roles.get("sale_price"):
        return is_higher  # Then "sale" means selling, and the other may be what the shop paid.
    if ranks[best] == "paid":
        return rank == "paid" or (rank == "sure" and name != roles.get("former_price"))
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
        return is_same or (ranks[best] != "sure" and name != roles.get("former_price") and not is_a_cost)
    is_a_price = has_word(heading, "price") or (is_higher and amounts.are_money(name) and not is_known_public(heading))
    return (is_weak or "per" in best.split("_")) and is_a_price and name not in roles.values()


def _marked_up(amounts: Amounts, price: str, free: list[str], roles: dict[str, str]) -> list[str]:
    """The columns that are the price plus an unknown column. If that is a profit, the price is what the shop paid."""
    heading = amounts.table.heading
    return [
        total
        for total, added in amounts.sums_with(price)
        if total in free and not (is_known_public(heading(added)) or added in roles.values())
    ]


def _trade_title(table: Table, column: str) -> str:
    """Returns a title above the column that speaks of trade prices, or ""."""
    group = table.title_above(table.places[column])
    titles = [cell for row in table.titles[:-1] for cell in row if has_word(cell, "price")]
    for text in (group, *titles):
        if has_word(text, "trade"):
            return text
    return ""


def find_grid(amounts: Amounts, free: list[str]) -> list[str]:
    """The columns of a table with no price that are each the price of one option, such as Small and Large.

    Two unknown columns of money are as likely a cost and a price, so the headings must show that they are options.
    """
    table = amounts.table
    priced = [name for name in free if table.header[table.places[name]] and amounts.are_prices(name)]
    priced = [name for name in priced if not has_word(table.heading(name), "trade")]
    if len(priced) < 2:
        return []
    options = [name for name in priced if has_word(table.heading(name), "option")]
    titles = [cell for row in table.titles for cell in row]
    are_money = all(map(amounts.are_money, options)) or any(has_word(cell, "price") or rank_of(cell) for cell in titles)
    if len(options) > 1 and are_money and not any(amounts.are_money(name) for name in priced if name not in options):
        return options
    headings = _listed(table, priced[:8], "and")
    question = f"no column is headed Price. Is one of {headings} the price, or is this a grid of prices?"
    raise BadValue(advised(question, "grid"))


def _listed(table: Table, names: list[str], word: str) -> str:
    headings = [f"“{table.heading(name)}”" for name in names]
    return f"{', '.join(headings[:-1])} {word} {headings[-1]}"


def _which(doubt: str) -> BadValue:
    """Returns the error that asks which column is the price. Its advice names none, or it would be followed blindly."""
    question = doubt if doubt.endswith("?") else f"{doubt} Which column is the price that customers pay?"
    return BadValue(advised(question, "column", role="price", label=ROLES["price"]))
