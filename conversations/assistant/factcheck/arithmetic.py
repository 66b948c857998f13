"""Recomputes the sums, differences and multiples that a draft states."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from catalog.evidence import Money, Record
from catalog.text.figures import Figure, Kind
from conversations.assistant.factcheck.claims import Claim
from conversations.assistant.factcheck.facts import TEXT, as_figure, facts_of
from conversations.assistant.factcheck.verdict import Mark, Violation

_COMPUTABLE = (Kind.MONEY, Kind.DURATION, Kind.PERCENT, Kind.QUANTITY)
_TOTAL = re.compile(
    r"\b(?:together|total|combined|altogether|in all|sum|comes? to|adds? up|for (?:both|the two))\b", re.I
)
_GAP_AFTER = re.compile(
    r" ?(?:more|less|cheaper|dearer|higher|lower|extra|longer|shorter|off|apart|saving|diff\w+)\b", re.I
)
_GAP_BEFORE = re.compile(
    r"\b(?:(?:difference|gap|sav(?:e|es|ing|ings))\b[^.;]{0,60}|(?:by|an extra|an additional) )$", re.I
)
_EACH = re.compile(r" ?(?:each|per|apiece)\b", re.I)


def recomputed(claim: Claim, figure: Figure) -> Mark | Violation | None:
    """A figure that is worded as a difference or a total must be one, even if it is also somebody's price."""
    if figure.kind not in _COMPUTABLE or not (items := _items_weighed(claim)):
        return None
    is_difference = bool(_GAP_AFTER.match(claim.after) or _GAP_BEFORE.search(claim.before))
    is_total = (
        bool(_TOTAL.search(f"{claim.before} {claim.after} {claim.statement.cell_titles}")) or "=" in claim.before[-3:]
    )
    results = list(_differences(items, figure.kind) if is_difference else _totals(claim, items, figure.kind, is_total))
    name = "difference" if is_difference else "total"
    if any(map(figure.is_stated_by, results)):
        return Mark(figure.start, figure.end, items[0].id, name)
    if not (is_difference or (results and is_total)):
        return None
    # "20% off" may be a policy's own figure.
    stated = claim.best_facts(figure.kind, claim.owners[0] if claim.owners else None)
    if any(fact.attribute == TEXT and figure.is_stated_by(fact.figure) for fact in stated):
        return None
    amounts = [str(Money(result.numbers[0], min(result.units))) for result in results if result.kind is Kind.MONEY]
    says = f"The {name} is {' or '.join(amounts[:4])}." if amounts else f"It has no such {name}."
    return Violation("arithmetic", figure.start, figure.end, says)


def _items_weighed(claim: Claim) -> list[Record]:
    """Those that the sentence names, else the question's."""
    named = {item.id: item for item in (*claim.owners, *(mention.item for mention in claim.statement.mentions))}
    subjects = {item.id: item for item in claim.grounds.items if item.id in claim.grounds.subjects}
    return [item for item in (named if len(named) > 1 else subjects | named).values() if item.is_available]


def _differences(items: list[Record], kind: Kind) -> Iterator[Figure]:
    """Between two items, between an item's two prices, and of a reduction."""
    values = [_values(item, kind) for item in items]
    pairs = [
        pair
        for mine, theirs in combinations(values, 2)
        if len(mine) == len(theirs)
        for pair in zip(mine, theirs, strict=True)
    ]
    pairs += [(each[0], each[1]) for each in values if len(each) == 2 and kind is Kind.MONEY]
    for first, second in pairs:
        if first.units == second.units:
            yield replace(first, numbers=(abs(first.numbers[0] - second.numbers[0]),))
    for offer in (offer for item in items for offer in item.offers):
        if offer.price and offer.former_price:
            saved = offer.former_price.amount - offer.price.amount
            yield as_figure(Money(saved, offer.price.currency))
            yield Figure(Kind.PERCENT, 0, 0, (round(100 * saved / offer.former_price.amount, 0),))


def _totals(claim: Claim, items: list[Record], kind: Kind, is_total: bool) -> Iterator[Figure]:
    counts, is_of_one = _multipliers(claim), len(claim.owners) == 1
    if is_of_one and not _EACH.match(claim.after) and "=" not in claim.after:
        yield from _sums(claim.owners, kind, counts)
    if len(items) > 1 and (is_total or (not is_of_one and re.search(r"\bboth\b", claim.sentence, re.I))):
        yield from _sums(claim.owners if len(claim.owners) > 1 else items, kind, counts | {Decimal(1)})


def _multipliers(claim: Claim) -> set[Decimal]:
    """The small whole numbers of the sentence, and how many the customer asked for."""
    written = {n for figure in claim.statement.figures if figure.kind is Kind.NUMBER for n in figure.numbers}
    counts = {Decimal(count) for count in claim.grounds.counts}
    # With several items, "the two together" counts them and multiplies nothing.
    numbers = written | counts if len(claim.grounds.subjects) == 1 else written - counts
    return {number for number in numbers if 1 < number < 1000 and number % 1 == 0}


def _sums(items: list[Record], kind: Kind, counts: set[Decimal]) -> Iterator[Figure]:
    values = [_values(item, kind) for item in items]
    if all(len(each) == 1 and each[0].units == values[0][0].units for each in values):
        once = sum(each[0].numbers[0] for each in values)
        yield from (replace(values[0][0], numbers=(once * count,)) for count in sorted(counts))


def _values(item: Record, kind: Kind) -> list[Figure]:
    if kind is Kind.MONEY:
        return [as_figure(price) for price in item.prices]
    details = {detail.name for detail in item.details}
    return [f.figure for f in facts_of(item) if f.attribute in details and f.figure.kind is kind and f.figure.numbers]
