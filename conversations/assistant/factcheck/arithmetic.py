"""Recomputes what a draft works out: sums, differences, multiples and shares of money, and comparisons of items."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations, pairwise
from math import ceil, floor

from catalog.figures import Figure, Kind
from catalog.records import Record
from conversations.assistant.factcheck.draft import Sentence
from conversations.assistant.factcheck.passages import is_negated
from conversations.assistant.factcheck.verdict import Finding, Level
from conversations.assistant.retrieval.listing import rank

MAX_OPERANDS, MAX_FACTORS, MAX_TERMS = 10, 4, 5
_ORDERS = {"cheaper": "cheapest", "less expensive": "cheapest", "dearer": "dearest", "more expensive": "dearest"}
_ORDERS |= {"lighter": "lightest", "heavier": "heaviest", "shorter": "shortest", "longer": "longest"}
_COMPARISON = re.compile(rf" (?:is|are) (?:[\w\x00]+ ){{0,2}}?({'|'.join(_ORDERS)}) than (?:the )?")
_BOUND = re.compile(r"\b(?:(?P<upper>under|below|less than)|over|above|more than) (?:your )?$", re.I)


def results(amounts: Iterable[Decimal], quantities: Iterable[Decimal], percents: Iterable[Decimal]) -> set[Decimal]:
    """Every amount that one step of arithmetic gives, where one term of a sum may be a multiple."""
    operands, factors = _first(amounts, MAX_OPERANDS), _first(quantities, MAX_FACTORS)
    found = {abs(one - other) for one, other in combinations(operands, 2)}
    for terms in (terms for size in range(1, MAX_TERMS + 1) for terms in combinations(operands, size)):
        total = sum(terms, Decimal(0))
        found |= {total} if len(terms) > 1 else set()
        found |= {total + (factor - 1) * term for factor in factors for term in (*terms, total)}
    for share in (amount * percent / 100 for amount in operands for percent in _first(percents, MAX_FACTORS)):
        found |= {share, *(amount + sign * share for amount in operands for sign in (1, -1))}
    return {amount.quantize(Decimal("0.01"), ROUND_HALF_UP) for amount in found if 0 < amount < 10**15}


def reductions(items: Iterable[Record]) -> set[int]:
    """The whole percentages by which prices were cut, rounded either way."""
    offers = (offer for item in items for offer in item.all_offers)
    cuts = (
        1 - o.price.amount / o.former_price.amount
        for o in offers
        if o.price and o.former_price and o.former_price.amount
    )
    return {rounded(100 * cut) for cut in cuts for rounded in (floor, ceil)}


def _first(values: Iterable[Decimal], count: int) -> list[Decimal]:
    return list(dict.fromkeys(values))[:count]


def check_comparisons(sentence: Sentence, today: date) -> Iterator[Finding]:
    """Stops "A is cheaper than B" where it is not. Other wordings are left to the second opinion."""
    for one, other in pairwise(sentence.mentions):
        gap = sentence.masked[one.end : other.start]
        if not (one.is_sure and other.is_sure and len(one.items) == len(other.items) == 1):
            continue
        first, second = one.items[0], other.items[0]
        if other.is_code and not one.is_code and first.id != second.id and re.fullmatch(r" ?\((?:SKU:? )?", gap):
            yield Finding(Level.FALSE, Kind.CODE, other.start, other.end, f"That is the SKU of {second.title}.")
        if (match := _COMPARISON.fullmatch(gap)) and not is_negated(gap) and len(first.prices + second.prices) <= 2:
            mine, theirs = (rank(item, _ORDERS[match[1]], today) for item in (first, second))
            if mine is not None and theirs is not None and mine >= theirs:
                span = (one.end + match.start(1), one.end + match.end(1))
                yield Finding(Level.FALSE, "comparison", *span, f"{first.title} is not {match[1]} than {second.title}.")


def breaks_its_bound(sentence: Sentence, bound: Figure) -> bool:
    """Whether the sentence says that an item is under an amount, or over one, and no price of the item is."""
    match = _BOUND.search(sentence.text, max(sentence.start, bound.start - 20), bound.start)
    if not match or is_negated(sentence.masked[sentence.start : bound.start]):
        return False
    lead = sentence.masked[sentence.clause_at(bound.start)[0] : match.start()]
    is_of_the_item = re.fullmatch(r"\W*?(?:the )?(?:\x01+|it|they|both)(?:'s| is| are| costs?) (?:\w+ )?", lead, re.I)
    sign = 1 if match["upper"] else -1
    return bool(is_of_the_item) and any(
        item.prices and all(sign * (n - price.amount) < 0 for price in item.prices for n in bound.numbers)
        for item in sentence.owners(bound.start)
        if sign == 1 or "\x01" in lead  # "It is over your $70" may be said of a total.
    )
