"""Finds the column of a plain table that holds what customers pay. Where two may, it asks."""

from catalog.importing.advice import advised
from catalog.importing.amounts import Amounts
from catalog.importing.headings import FORMATS, has_word, looks_private, without_words
from catalog.importing.offers import is_price
from catalog.importing.price_headings import rank_of, speaks_of_tax, terms_in
from catalog.importing.schema import ROLES, BadValue
from catalog.importing.tables import Table


def find_price(amounts: Amounts, free: list[str], known: dict[str, str]) -> str:
    """Of the `free` columns, or "". `known` are the other roles that the headings suggest, with their columns."""
    table = amounts.table
    ranks = {name: rank_of(table.heading(name)) for name in free}
    # "Amount" may be a weight.
    ranks |= {name: "" for name in free if ranks[name] == "weak" and not any(map(is_price, table.sample(name)))}
    best = next(
        (name for rank in ("paid", "sure", "usual", "weak") for name in _plainest_first(ranks, rank, table)), ""
    )
    if not best:
        return ""
    rivals = [name for name in free if name != best and _is_a_rival(name, best, ranks, known, amounts)]
    if rivals and all(_differ_by_tax(table.heading(best), table.heading(name)) for name in rivals):
        # The same price with and without tax. The higher is what leaves the customer's account.
        best, rivals = next((name for name in rivals if amounts.are_lower(best, name)), best), []
        free = [name for name in free if not _differ_by_tax(table.heading(best), table.heading(name))]
    if rivals := rivals or (_computed_rivals(amounts, best, free, known) if ranks[best] != "paid" else []):
        raise _which(f"which column is the price that customers pay: {_listed(table, [best, *rivals], 'or')}?")
    if title := _private_title(table, best):
        raise _which(f"“{table.heading(best)}” stands under “{title[:80]}”.")
    if ranks[best] == "weak" and (values := amounts.stock_values(best)):
        raise _which(
            f"“{table.heading(values[0])}” values the stock at “{table.heading(best)}”, which may be its cost."
        )
    return best


def _differ_by_tax(first: str, second: str) -> bool:
    one, other = terms_in(first), terms_in(second)
    return (
        one.base == other.base
        and one.note != other.note
        and all(map(speaks_of_tax, filter(None, [one.note, other.note])))
    )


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
        return not all("former_price" in FORMATS["items"].columns_for([each]) for each in (name, best))
    if rank:
        is_same = terms_in(heading).base == terms_in(amounts.table.heading(best)).base
        return is_same or (ranks[best] != "sure" and name not in (known.get("former_price"), "cost"))
    is_unsure = ranks[best] == "weak" or "per" in best.split("_")
    is_a_price = has_word(heading, "price") or (
        is_higher and amounts.are_money(name) and not has_word(heading, "public")
    )
    return is_unsure and is_a_price and name not in known.values()


def _computed_rivals(amounts: Amounts, price: str, free: list[str], known: dict[str, str]) -> list[str]:
    """The price less a discount, or plus a profit, may be the real one, whatever its heading."""
    rivals, heading = [], amounts.table.heading
    for result, change in amounts.sums_with(price):
        is_marked_up = looks_private(heading(change)) and amounts.are_lower(price, result)
        is_known = result in known.values() or not without_words(heading(result), "tax")
        is_explained = is_known or (has_word(heading(result), "public") and not has_word(heading(change), "tax"))
        # What is left after a deposit or a cost is no price. What is left after a discount may be.
        is_named = has_word(heading(change), "public") or looks_private(heading(change))
        is_a_part = is_named and not has_word(heading(change), "offer")
        if result in free and not looks_private(heading(result)) and (is_marked_up or not (is_explained or is_a_part)):
            rivals.append(result)
    return list(dict.fromkeys(rivals))


def _private_title(table: Table, column: str) -> str:
    """A heading over a group of columns stands above the first of them."""
    above = table.titles[-1][: table.places[column] + 1] if table.titles else []
    group = next(filter(None, reversed(above)), "")
    titles = [cell for row in table.titles[:-1] for cell in row if has_word(cell, "price")]
    return next((text for text in (group, *titles) if has_word(text, "private")), "")


def find_grid(amounts: Amounts, free: list[str]) -> list[str]:
    """The columns of a table with no price that are each the price of one option, such as Small and Large.

    Two unknown columns of money are as likely a cost and a price, so the headings must show that they are options.
    """
    table = amounts.table
    found = [name for name in free if table.header[table.places[name]] and amounts.are_prices(name)]
    if len(found := [name for name in found if not looks_private(table.heading(name))]) < 2:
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
